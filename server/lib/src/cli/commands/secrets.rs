//! `recall secrets`: the likely credentials in the history, masked.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::{Credential, credentials};
use recall_service::Freshness;
use serde_json::{Value, json};

use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, ID, Out, PLAIN, QUIET, count},
};

#[derive(Args)]
pub struct Secrets {
    #[command(flatten)]
    filter: FilterArgs,
}

impl Secrets {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Complete).await?;
        let found = credentials(&visit, &self.filter.filter()?).await?;
        if context.json {
            return ui::json_list(&found, as_json);
        }

        let mut out = Out::paged();
        for secret in &found {
            let places = match secret.turns.first() {
                Some(last) => format!("  in {}, last {last}", count(secret.turns.len(), "turn")),
                None => "  in a side file, a history line or a note".to_owned(),
            };
            out.line(&[
                (ID, &secret.id()),
                (PLAIN, &format!("  {}  {}", secret.kind, secret.masked())),
                (QUIET, &places),
            ])?;
        }
        let code = out.finish()?;

        if found.is_empty() {
            ui::note("No likely credentials were found.");
        } else {
            ui::note("Revoke what is real. `recall forget --secret ID` then erases it.");
        }
        Ok(code)
    }
}

fn as_json(secret: &Credential) -> Value {
    json!({ "id": secret.id(), "kind": secret.kind, "masked": secret.masked(), "turns": secret.turns })
}
