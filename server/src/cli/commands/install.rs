use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_hooks::install::{Installer, RETENTION_DAYS, Services};

use crate::cli::{Context, ui};

#[derive(Args)]
pub struct Install {
    /// Register the hooks, but no hourly sweep
    #[arg(long)]
    no_service: bool,

    /// Also keep the app running from login
    #[arg(long, conflicts_with = "no_service")]
    serve: bool,

    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Run what is installed, and fail if any of it does not work
    #[arg(long, conflicts_with_all = ["no_service", "serve", "dry_run"])]
    check: bool,
}

#[derive(Args)]
pub struct Uninstall {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let installer = Installer { locations: &context.locations, is_dry_run: self.dry_run, report: &ui::note };
        let mut to_do = match self.check {
            true => installer.check()?,
            false => installer.install(Services { sweep: !self.no_service, serve: self.serve }).await?,
        };
        for settings in installer.short_retentions()?.iter().filter(|_| !self.check) {
            let question = format!(
                "Claude Code deletes its own transcripts, and cannot resume them after that. Have it keep them {RETENTION_DAYS} days?"
            );
            match if self.dry_run { None } else { ui::confirm(&question)? } {
                Some(true) => installer.raise_retention(settings)?,
                Some(false) => {}
                None => to_do.push(format!(
                    "To resume older Claude Code sessions, set \"cleanupPeriodDays\": {RETENTION_DAYS} in {}.",
                    settings.display()
                )),
            }
        }
        if context.json {
            return ui::json(&serde_json::json!({ "to_do": to_do }));
        }
        let verdict = if self.dry_run { "Nothing was changed." } else { "Recall is installed." };
        let heading = if to_do.is_empty() { "" } else { " Left for you:" };
        ui::say(&to_do.iter().fold(format!("{verdict}{heading}"), |text, item| format!("{text}\n- {item}")))
    }
}

impl Uninstall {
    pub fn run(&self, context: &Context) -> Result<ExitCode> {
        Installer { locations: &context.locations, is_dry_run: self.dry_run, report: &ui::note }.uninstall()?;
        match self.dry_run {
            true => ui::say("Nothing was changed."),
            false => ui::say(&format!(
                "Recall is uninstalled. Your history is still in {}.",
                context.locations.data.path().display()
            )),
        }
    }
}
