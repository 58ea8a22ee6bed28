use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::Config;
use recall_service::{ForgetRequest, Service, Subject};
use recall_store::{Error, Exclusions};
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
        let folder = PathBuf::from(
            recall_config::Folder::named(&std::path::absolute(locations.expand(&self.folder))?.to_string_lossy())
                .shown(),
        );
        let name = locations.abbreviate(&folder);
        let before = context.config()?.exclude.len();
        let config = Config::set_excluded(locations, &folder, !self.remove)?;
        if self.remove && config.exclude.len() == before {
            return Err(Error::refused(format!("{name} is not excluded"), "`recall config` lists what is.").into());
        }
        Exclusions::load(locations).remember(locations)?;
        if !self.remove && !folder.exists() && !name.contains(['*', '?']) {
            ui::note(&format!("Warning: there is no {name} now, so check its spelling."));
        }
        if context.json {
            return ui::json(&json!({ "exclude": config.exclude }));
        }
        let code = match self.remove {
            true => ui::say(&format!("{name} is kept again, from the next sweep on.")),
            false => ui::say(&format!("Nothing of {name} is kept from now on.")),
        };
        if locations.data.library().exists() {
            offer_to_erase(context, context.swept_service().await?).await?;
        }
        code
    }
}

pub fn reminder(kept: usize) -> Option<String> {
    let turns = count(kept, "turn");
    (kept > 0).then(|| {
        format!(
            "Recall still holds {turns} of excluded projects, and shows none. `recall forget --excluded` erases them."
        )
    })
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
    service.erase(&service.plan_forget(request).await?).await?;
    ui::note("Erased.");
    Ok(())
}
