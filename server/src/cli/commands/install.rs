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
        let to_do = match self.check {
            true => installer.check()?,
            false => {
                context.introduce();
                let mut to_do = installer.install(Services { sweep: !self.no_service, serve: self.serve }).await?;
                self.set_up_memory(context)?;
                self.keep_what_is_there(context).await?;
                to_do.extend(self.offer_second_brain(context)?);
                to_do.extend(self.offer_retention(&installer)?);
                to_do.extend(self.offer_to_retire(&installer)?);
                to_do
            }
        };
        let memory = Config::load(&context.locations)?.memory;
        if let Some(brain) = SecondBrain::find(&context.locations, &memory)
            .filter(|_| memory.enabled && !self.dry_run && (self.check || self.second_brain))
        {
            ui::note(&brain.check().await.map_err(|failure| {
                Error::refused(failure, "Run `recall install --second-brain` to set its URL and token again.")
            })?);
        }
        if context.json {
            return ui::json(&serde_json::json!({ "to_do": to_do }));
        }
        let verdict = if self.dry_run { "Nothing was changed." } else { "Recall is installed." };
        let heading = if to_do.is_empty() { "" } else { " Left for you:" };
        ui::say(&to_do.iter().fold(format!("{verdict}{heading}"), |text, item| format!("{text}\n- {item}")))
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
        Ok(is_unused.then(|| {
            "Second Brain is set up here, and Recall does not use it. `recall install --second-brain` starts that."
                .to_owned()
        }))
    }

    fn set_up_memory(&self, context: &Context) -> Result<()> {
        let is_wanted = self.memory || self.second_brain;
        if (is_wanted || self.no_memory) && context.config()?.memory.enabled != is_wanted {
            (!self.dry_run).then(|| Config::set(&context.locations, "memory", "enabled", is_wanted)).transpose()?;
            ui::note(&format!(
                "{}: turn memory {}",
                if self.dry_run { "Would" } else { "Done" },
                if is_wanted { "on" } else { "off" }
            ));
        }
        if self.no_memory && !self.dry_run && context.config()?.memory.second_brain {
            Config::set(&context.locations, "memory", "second_brain", false)?;
        }
        if self.second_brain && !self.dry_run {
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
        let missing =
            || Error::refused("there is no terminal to ask on", "Set SECOND_BRAIN_URL and SECOND_BRAIN_TOKEN.");
        let given = |name: &str, ask: &dyn Fn() -> Result<Option<String>>| match std::env::var(name) {
            Ok(value) => anyhow::Ok(value),
            Err(_) => Ok(ask()?.ok_or_else(missing)?),
        };
        let url = given("SECOND_BRAIN_URL", &|| ui::ask("Second Brain's URL: "))?;
        let token = given("SECOND_BRAIN_TOKEN", &|| ui::ask_hidden("Its token: "))?;
        ui::note(&format!(
            "Done: write {}",
            second_brain::save(&context.locations, url.trim(), token.trim())?.display()
        ));
        Ok(())
    }

    fn confirm(&self, question: &str) -> Result<Option<bool>> {
        if self.dry_run { Ok(None) } else { ui::confirm(question) }
    }

    fn offer_retention(&self, installer: &Installer<'_>) -> Result<Vec<String>> {
        let mut to_do = Vec::new();
        for short in installer.short_retentions()? {
            let agent = short.agent.title();
            let Retention { key, usual_days } = short.retention;
            let question = format!(
                "{agent} deletes its transcripts after {usual_days} days. Recall can restore them, but shall it also \
                 keep them {RETENTION_DAYS} days?"
            );
            match self.confirm(&question)? {
                Some(true) => installer.raise_retention(&short)?,
                Some(false) => {}
                None => to_do.push(format!(
                    "To have {agent} itself keep sessions longer, set \"{key}\": {RETENTION_DAYS} in {}.",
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
        let mut to_do = Vec::from_iter(
            (!waiting.is_empty()).then(|| format!("Run `recall migrate` to take over from {}.", waiting.join(" and "))),
        );
        let old = installer.old_tools(false)?.join(", ");
        if !old.is_empty() {
            match if self.retire_old {
                Some(true)
            } else {
                self.confirm(&format!("Retire {old}, so that nothing is logged or injected twice?"))?
            } {
                Some(true) => drop(installer.old_tools(true)?),
                Some(false) => {}
                None => to_do.push(format!("Run `recall install --retire-old` to remove {old}.")),
            }
        }
        Ok(to_do.into_iter().chain(installer.old_service_advice()).collect())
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
