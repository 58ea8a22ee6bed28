use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use recall_config::dates;
use recall_model::text::size;
use recall_store::{
    Error,
    library::{Fact, Kind},
};
use recall_sync::{Exchange, Joining, Membership, Progress, Status};
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, Out, count},
};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct SyncArgs {
    #[command(subcommand)]
    action: Option<Action>,
    /// Read every object, even those that seem unchanged, and put back what this machine has of the damaged ones
    #[arg(long)]
    repair: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Start a shared store, or join one; the passphrase is asked for, or read from RECALL_SYNC_PASSPHRASE
    Init {
        /// s3://BUCKET/PREFIX, with the usual AWS variables or profile; or a folder that something else syncs
        url: String,
        /// Only send transcripts, with the key in RECALL_SYNC_PUSH_KEY
        #[arg(long)]
        push_only: bool,
        /// What to call this machine [default: its host name]
        #[arg(long, conflicts_with = "push_only")]
        name: Option<String>,
    },
    /// Say where this machine syncs, and how that has gone
    Status,
    /// Print the key for containers and CI, which can add transcripts and nothing else
    PushKey,
    /// Stop syncing; the history here and the shared store both stay
    Leave,
}

impl SyncArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let folder = &context.locations.data;
        let not_joined = || Error::refused("this machine does not sync", "Run `recall sync init URL` first.");
        match &self.action {
            Some(Action::Init { url, push_only, name }) => join(context, url, *push_only, name.as_deref()).await?,
            Some(Action::Status) => return status(context).await,
            Some(Action::PushKey) => {
                let key = Membership::load(folder)?.ok_or_else(not_joined)?.push_key();
                return if context.json { ui::json(&json!({ "push_key": key })) } else { ui::say(&key) };
            }
            Some(Action::Leave) => {
                let _no_sync = folder.wait_for_lock("sync").await?;
                Membership::leave(folder)?;
                return ui::say("This machine no longer syncs. Its history and the shared store are as they were.");
            }
            None => {}
        }
        let store = context.swept_service().await?.store();
        let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template("{msg} {wide_bar} {pos} of {len}")?);
        let show = |Progress { is_sending, done, total }| {
            bar.set_message(if is_sending { "Sending" } else { "Receiving" });
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let report = Exchange { repair: self.repair, on_progress: Some(&show) }.run(store, context.config()?).await;
        bar.finish_and_clear();
        let report = report?.ok_or_else(not_joined)?;
        report.problems.iter().for_each(|problem| ui::note(&format!("Warning: skipped: {problem}")));
        if !report.problems.is_empty() {
            ui::note(if self.repair {
                "This machine does not have them. A machine that does puts them back when it syncs. They are still looked for, without this warning."
            } else {
                "They are tried again next time, and a machine that has them puts them back when it syncs. If they stay, run `recall sync --repair` on each machine."
            });
        }
        if report.rules_received > 0 {
            ui::note(
                "Something was forgotten on another machine, and is erased here too. `recall forget --sources` cleans the agents' own files.",
            );
        }
        if context.json {
            return ui::json(&report);
        }
        if self.repair {
            ui::note(&format!("Checked every object, and put back {}.", report.objects_replaced));
        } else if report.objects_replaced > 0 {
            let replaced = count(report.objects_replaced, "object");
            ui::note(&format!("Replaced {replaced} that the store had lost, or that held something forgotten."));
        }
        let (sent, received) = (count(report.objects_sent, "object"), count(report.objects_received, "object"));
        ui::say(&format!(
            "Sent {sent} ({}), and received {received} ({}).",
            size(report.bytes_sent),
            size(report.bytes_received)
        ))
    }
}

async fn join(context: &Context, url: &str, is_push_only: bool, name: Option<&str>) -> Result<()> {
    let (joining, folder) = (Joining::look(&context.locations, url).await?, &context.locations.data);
    if joining.has_temporary_credentials() {
        ui::note(
            "Warning: these AWS credentials are temporary, so the hourly sweep cannot sync. Run `recall sync` where they are set.",
        );
    }
    let (variable, question) =
        if is_push_only { ("RECALL_SYNC_PUSH_KEY", "Push key: ") } else { ("RECALL_SYNC_PASSPHRASE", "Passphrase: ") };
    let secret = match std::env::var(variable).ok().filter(|secret| !secret.is_empty()) {
        Some(secret) => secret,
        None => {
            let typed = ui::ask_hidden(question)?
                .ok_or_else(|| Error::refused("there is no terminal to ask on", format!("Set {variable}.")))?;
            if joining.chooses_passphrase() && !is_push_only && ui::ask_hidden("Once more: ")?.as_ref() != Some(&typed)
            {
                return Err(Error::refused("the two passphrases differ", "Try again. Nothing was written.").into());
            }
            typed
        }
    };
    if is_push_only {
        return Ok(joining.with_push_key(folder, &secret).await?);
    }
    let is_first = joining.is_first();
    joining.with_passphrase(folder, &secret).await?;
    if let Some(name) = name {
        let store = context.service().await?.store();
        store
            .library
            .record(&[Fact::new(
                Kind::Machine,
                store.archive.machine(),
                "",
                Some(&recall_model::text::one_line(name, 60)),
            )])
            .await?;
    }
    ui::note(if is_first {
        "Started a new store. Keep the passphrase safe: nothing else can open it."
    } else {
        "Joined the store."
    });
    Ok(())
}

async fn status(context: &Context) -> Result<ExitCode> {
    let (store, folder) = (context.service().await?.store(), &context.locations.data);
    let (membership, status, machines) =
        (Membership::load(folder)?, Status::load(folder), store.library.facts(Kind::Machine).await?);
    let is_push_only = membership.as_ref().is_some_and(Membership::is_push_only);
    if context.json {
        return ui::json(&json!({
            "url": membership.map(|membership| membership.url), "push_only": is_push_only, "machine": store.archive.machine(),
            "succeeded_at": status.succeeded_at.map(dates::rfc3339), "failures": status.failures, "cause": status.cause,
            "machines": machines.iter().map(|fact| json!({ "id": fact.subject, "name": fact.value })).collect::<Vec<_>>(),
        }));
    }
    let Some(membership) = membership else {
        return ui::say("This machine does not sync. `recall sync init URL` starts that.");
    };
    let mut rows = vec![
        ("Store", membership.url + if is_push_only { " (push only)" } else { "" }),
        ("Synced", status.succeeded_at.map_or("never".to_owned(), ui::time)),
    ];
    rows.extend(status.cause.map(|cause| ("Failing", cause)));
    let here = |fact: &Fact| if fact.subject == store.archive.machine() { " (this one)" } else { "" };
    rows.extend(machines.iter().map(|fact| {
        ("Machine", format!("{}  {}{}", fact.subject, fact.value.as_deref().unwrap_or_default(), here(fact)))
    }));
    let mut out = Out::new();
    out.table(&rows)?;
    out.finish()
}
