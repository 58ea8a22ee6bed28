//! `recall blame`: the turns behind a file, a line or a commit.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_insight::blame::Target;
use recall_service::Freshness;

use crate::{
    cli::{
        Context,
        ui::{self, Out, QUIET},
    },
    json,
};

#[derive(Args)]
pub struct Blame {
    /// FILE, FILE:LINE, or a commit's id. The end of a file's path will do
    target: String,
    /// How many to show; 0 means all
    #[arg(short = 'n', long, default_value_t = 0, value_name = "N")]
    limit: usize,
}

impl Blame {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let cwd = std::env::current_dir()?;
        let target = Target::parse(&visit, &cwd, &self.target, &visit.scope()).await?;
        let mut blamed = target.blame(&visit, &cwd).await?;

        let total = blamed.len();
        blamed.truncate(recall_store::Page::new(0, self.limit).limit);
        ui::note_cut(blamed.len(), total);
        visit.log_search(&self.target, blamed.iter().map(|found| found.turn.id.to_string()).collect()).await;
        if blamed.is_empty() {
            ui::note(target.absence());
        }

        if context.json {
            return ui::json_list(&blamed, |found| {
                let mut turn = json::turn(&found.turn);
                turn["confidence"] = serde_json::json!(found.confidence);
                turn
            });
        }

        let mut out = Out::paged();
        for found in &blamed {
            out.turn(&found.turn)?;
            if !matches!(target, Target::File(_)) {
                out.line(&[(QUIET, &format!("  ({})", found.confidence.reason()))])?;
            }
        }
        out.finish()
    }
}
