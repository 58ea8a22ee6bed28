//! `recall exclude`: never keep a project, and offer to erase what is kept of it.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::Config;
use recall_service::{ForgetRequest, Service, Subject, set_exclusion};
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, count},
};

#[derive(Args)]
pub struct Exclude {
    /// The project's folder; a * stands for any one name
    folder: PathBuf,
    /// Keep it again
    #[arg(long)]
    remove: bool,
}

impl Exclude {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let locations = &context.locations;
        let folder = set_exclusion(locations, &self.folder, !self.remove)?;
        let name = locations.abbreviate(&folder);

        let is_pattern = name.contains(['*', '?']);
        if !self.remove && !folder.exists() && !is_pattern {
            ui::note(&format!("Warning: there is no {name} now, so check its spelling."));
        }
        if locations.data.library().exists() {
            context.service().await?.prune_vectors().await?;
        }
        if context.json {
            return ui::json(&json!({ "exclude": Config::load(locations)?.exclude }));
        }

        let code = if self.remove {
            ui::say(&format!("{name} is kept again, from the next sweep on."))
        } else {
            ui::say(&format!("Nothing of {name} is kept from now on."))
        };
        if locations.data.library().exists() {
            offer_to_erase(context, context.swept_service().await?).await?;
        }
        code
    }
}

pub fn reminder(kept: usize) -> Option<String> {
    if kept == 0 {
        return None;
    }
    let turns = count(kept, "turn");
    Some(format!(
        "Recall still holds {turns} of excluded projects, and shows none. `recall forget --excluded` erases them."
    ))
}

pub async fn offer_to_erase(context: &Context, service: &Service) -> Result<()> {
    let kept = service.count_excluded().await?;
    let Some(reminder) = reminder(kept) else { return Ok(()) };
    let question = format!(
        "Recall already holds {} of excluded projects. Erase them from this machine for good?",
        count(kept, "turn")
    );
    if context.json || ui::confirm(&question)? != Some(true) {
        ui::note(&reminder);
        return Ok(());
    }

    let request = ForgetRequest { subject: Some(Subject::Excluded), ..ForgetRequest::default() };
    let plan = service.plan_forget(request).await?;
    service.erase(&plan).await?;
    ui::note("Erased.");
    Ok(())
}
