//! `recall install` and `recall uninstall`, and the questions that installing asks.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_agents::Retention;
use recall_config::Config;
use recall_ingest::older;
use recall_memory::second_brain::{self, SecondBrain};
use recall_service::SweepDepth;
use recall_setup::install::{Installer, RETENTION_DAYS, Services};
use recall_store::Error;

use crate::cli::{Context, ui};

#[derive(Args)]
pub struct Install {
    /// Also hand the agents leads from the past, unasked
    #[arg(long)]
    memory: bool,
    /// Turn that off again
    #[arg(long, conflicts_with_all = ["memory", "second_brain"])]
    no_memory: bool,
    /// Turn memory on, and set up a Second Brain service; asks for its URL and token, or reads SECOND_BRAIN_URL and SECOND_BRAIN_TOKEN
    #[arg(long)]
    second_brain: bool,
    /// Remove the hooks of the tools that Recall replaces, without asking
    #[arg(long)]
    retire_old: bool,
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
    #[arg(long, conflicts_with_all = ["no_service", "serve", "dry_run", "memory", "no_memory", "second_brain", "retire_old"])]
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
        let to_do = if self.check { installer.check()? } else { self.install(context, &installer).await? };
        self.check_second_brain(context).await?;
        if context.json {
            return ui::json(&serde_json::json!({ "to_do": to_do }));
        }

        let verdict = if self.dry_run { "Nothing was changed." } else { "Recall is installed." };
        let mut text = verdict.to_owned();
        if !to_do.is_empty() {
            text.push_str(" Left for you:");
        }
        for item in &to_do {
            text.push_str("\n- ");
            text.push_str(item);
        }
        ui::say(&text)
    }

    /// Returns what is left for the user to do.
    async fn install(&self, context: &Context, installer: &Installer<'_>) -> Result<Vec<String>> {
        context.introduce();
        let has_memory = self.memory || self.second_brain || (context.config()?.memory.enabled && !self.no_memory);
        let mut to_do = installer.install(Services { sweep: !self.no_service, serve: self.serve }, has_memory).await?;
        self.set_up_memory(context)?;
        self.keep_what_is_there(context).await?;

        to_do.extend(self.offer_second_brain(context)?);
        to_do.extend(self.offer_retention(installer)?);
        to_do.extend(self.offer_to_retire(installer)?);
        Ok(to_do)
    }

    async fn check_second_brain(&self, context: &Context) -> Result<()> {
        let memory = Config::load(&context.locations)?.memory;
        let Some(brain) = SecondBrain::find(&context.locations, &memory) else { return Ok(()) };
        let was_asked = self.check || self.second_brain;
        if memory.enabled && was_asked && !self.dry_run {
            let hint = "Run `recall install --second-brain` to set its URL and token again.";
            let verdict = brain.check().await.map_err(|failure| Error::refused(failure, hint))?;
            ui::note(&verdict);
        }
        Ok(())
    }

    /// An agent may delete its old transcripts before any service has run.
    async fn keep_what_is_there(&self, context: &Context) -> Result<()> {
        if self.dry_run {
            ui::note("Would: archive the history that is already here");
            return Ok(());
        }
        let report = context.service().await?.sweep(SweepDepth::Changes).await?;
        if report.files_changed > 0 {
            ui::note(&format!("Done: archive {} that the agents already had", ui::count(report.files_changed, "file")));
        }
        Ok(())
    }

    fn offer_second_brain(&self, context: &Context) -> Result<Option<String>> {
        let memory = Config::load(&context.locations)?.memory;
        let is_unused =
            memory.enabled && !memory.second_brain && !self.second_brain && second_brain::is_set_up(&context.locations);
        let advice =
            "Second Brain is set up here, and Recall does not use it. `recall install --second-brain` starts that.";
        Ok(is_unused.then(|| advice.to_owned()))
    }

    fn set_up_memory(&self, context: &Context) -> Result<()> {
        let is_wanted = self.memory || self.second_brain;
        if (is_wanted || self.no_memory) && context.config()?.memory.enabled != is_wanted {
            let state = if is_wanted { "on" } else { "off" };
            if self.dry_run {
                ui::note(&format!("Would: turn memory {state}"));
            } else {
                Config::set(&context.locations, "memory", "enabled", is_wanted)?;
                ui::note(&format!("Done: turn memory {state}"));
            }
        }
        if self.dry_run {
            return Ok(());
        }

        if self.no_memory && context.config()?.memory.second_brain {
            Config::set(&context.locations, "memory", "second_brain", false)?;
        }
        if self.second_brain {
            self.set_up_second_brain(context)?;
            Config::set(&context.locations, "memory", "second_brain", true)?;
        }
        Ok(())
    }

    fn set_up_second_brain(&self, context: &Context) -> Result<()> {
        let has_new_settings = std::env::var_os("SECOND_BRAIN_URL").is_some() || ui::has_terminal();
        if !has_new_settings && second_brain::is_set_up(&context.locations) {
            return Ok(());
        }

        let url = second_brain_setting("SECOND_BRAIN_URL", || ui::ask("Second Brain's URL: "))?;
        let token = second_brain_setting("SECOND_BRAIN_TOKEN", || ui::ask_hidden("Its token: "))?;
        let file = second_brain::save(&context.locations, url.trim(), token.trim())?;
        ui::note(&format!("Done: write {}", file.display()));
        Ok(())
    }

    /// `None` if nobody was asked.
    fn confirm(&self, question: &str) -> Result<Option<bool>> {
        if self.dry_run { Ok(None) } else { ui::confirm(question) }
    }

    fn offer_retention(&self, installer: &Installer<'_>) -> Result<Vec<String>> {
        let mut to_do = Vec::new();
        for short in installer.short_retentions()? {
            let agent = short.agent.title();
            let Retention { key, value_for, .. } = short.retention;
            let days = short.days;
            let question = format!(
                "{agent} deletes its transcripts after {days} days. Recall can restore them, but shall it also \
                 keep them {RETENTION_DAYS} days?"
            );
            match self.confirm(&question)? {
                Some(true) => installer.raise_retention(&short)?,
                Some(false) => {}
                None => to_do.push(format!(
                    "To have {agent} itself keep sessions longer, set \"{key}\": {} in {}.",
                    value_for(RETENTION_DAYS),
                    short.settings.display()
                )),
            }
        }
        Ok(to_do)
    }

    fn offer_to_retire(&self, installer: &Installer<'_>) -> Result<Vec<String>> {
        let waiting: Vec<_> = older::waiting(installer.locations)
            .iter()
            .map(|found| format!("{} ({})", found.tool.title(), found.path.display()))
            .collect();
        let mut to_do = Vec::new();
        if !waiting.is_empty() {
            to_do.push(format!("Run `recall migrate` to take over from {}.", waiting.join(" and ")));
        }

        let old = installer.old_tools()?.join(", ");
        if !old.is_empty() {
            let question = format!("Retire {old}, so that nothing is logged or injected twice?");
            let answer = if self.retire_old { Some(true) } else { self.confirm(&question)? };
            match answer {
                Some(true) => installer.retire_old_tools()?,
                Some(false) => {}
                None => to_do.push(format!("Run `recall install --retire-old` to remove {old}.")),
            }
        }

        to_do.extend(installer.old_service_advice());
        Ok(to_do)
    }
}

/// From the environment, else from the user.
fn second_brain_setting(variable: &str, ask: impl FnOnce() -> Result<Option<String>>) -> Result<String> {
    if let Ok(value) = std::env::var(variable) {
        return Ok(value);
    }
    let hint = "Set SECOND_BRAIN_URL and SECOND_BRAIN_TOKEN.";
    ask()?.ok_or_else(|| Error::refused("there is no terminal to ask on", hint).into())
}

impl Uninstall {
    pub fn run(&self, context: &Context) -> Result<ExitCode> {
        let installer = Installer { locations: &context.locations, is_dry_run: self.dry_run, report: &ui::note };
        installer.uninstall()?;
        if self.dry_run {
            return ui::say("Nothing was changed.");
        }
        let folder = context.locations.data.path();
        ui::say(&format!("Recall is uninstalled. Your history is still in {}.", folder.display()))
    }
}
