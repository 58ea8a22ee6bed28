//! `recall sync`: joining a shared store, exchanging history with it, and leaving it.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use recall_config::dates;
use recall_model::text::{one_line, size};
use recall_store::{
    Error,
    library::{Fact, Kind},
};
use recall_sync::{Exchange, Joining, Membership, Progress, Report, Status};
use serde_json::{Value, json};

use crate::cli::{
    Context,
    ui::{self, Out, count},
};

const BAR: &str = "{msg} {wide_bar} {pos} of {len}";
const MAX_MACHINE_NAME_CHARS: usize = 60;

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
        match &self.action {
            None => self.sync(context).await,
            Some(Action::Init { url, push_only, name }) => {
                join(context, url, *push_only, name.as_deref()).await?;
                self.sync(context).await
            }
            Some(Action::Status) => status(context).await,
            Some(Action::PushKey) => push_key(context),
            Some(Action::Leave) => leave(context).await,
        }
    }

    async fn sync(&self, context: &Context) -> Result<ExitCode> {
        let store = context.swept_service().await?.store();
        let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(BAR)?);
        let show = |Progress { is_sending, done, total }| {
            bar.set_message(if is_sending { "Sending" } else { "Receiving" });
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let exchange = Exchange { repair: self.repair, on_progress: Some(&show) };
        let outcome = exchange.run(store, context.config()?).await;
        bar.finish_and_clear();

        let report = outcome?.ok_or_else(not_joined)?;
        self.warn(&report);
        if context.json { ui::json(&report) } else { self.print(&report) }
    }

    fn warn(&self, report: &Report) {
        for problem in &report.problems {
            ui::note(&format!("Warning: skipped: {problem}"));
        }
        if !report.problems.is_empty() {
            let advice = if self.repair {
                "This machine does not have them. A machine that does puts them back when it syncs. \
                 They are still looked for, without this warning."
            } else {
                "They are tried again next time, and a machine that has them puts them back when it syncs. \
                 If they stay, run `recall sync --repair` on each machine."
            };
            ui::note(advice);
        }
        if report.rules_received > 0 {
            ui::note(
                "Something was forgotten on another machine, and is erased here too. \
                 `recall forget --sources` cleans the agents' own files.",
            );
        }
    }

    fn print(&self, report: &Report) -> Result<ExitCode> {
        if self.repair {
            ui::note(&format!("Checked every object, and put back {}.", report.objects_replaced));
        } else if report.objects_replaced > 0 {
            let replaced = count(report.objects_replaced, "object");
            ui::note(&format!("Replaced {replaced} that the store had lost, or that held something forgotten."));
        }

        let sent = format!("{} ({})", count(report.objects_sent, "object"), size(report.bytes_sent));
        let received = format!("{} ({})", count(report.objects_received, "object"), size(report.bytes_received));
        ui::say(&format!("Sent {sent}, and received {received}."))
    }
}

fn not_joined() -> Error {
    Error::refused("this machine does not sync", "Run `recall sync init URL` first.")
}

fn push_key(context: &Context) -> Result<ExitCode> {
    let membership = Membership::load(&context.locations.data)?.ok_or_else(not_joined)?;
    let key = membership.push_key();
    if context.json { ui::json(&json!({ "push_key": key })) } else { ui::say(&key) }
}

async fn leave(context: &Context) -> Result<ExitCode> {
    let folder = &context.locations.data;
    let _no_sync = folder.wait_for_lock(recall_sync::SYNC_LOCK).await?;
    Membership::leave(folder)?;
    ui::say("This machine no longer syncs. Its history and the shared store are as they were.")
}

async fn join(context: &Context, url: &str, is_push_only: bool, name: Option<&str>) -> Result<()> {
    let folder = &context.locations.data;
    let joining = Joining::look(&context.locations, url).await?;
    if joining.has_temporary_credentials() {
        ui::note(
            "Warning: these AWS credentials are temporary, so the hourly sweep cannot sync. \
             Run `recall sync` where they are set.",
        );
    }
    if is_push_only {
        let key = read_secret("RECALL_SYNC_PUSH_KEY", "Push key: ", Typing::Once)?;
        return Ok(joining.with_push_key(folder, &key).await?);
    }

    let typing = if joining.chooses_passphrase() { Typing::Twice } else { Typing::Once };
    let passphrase = read_secret("RECALL_SYNC_PASSPHRASE", "Passphrase: ", typing)?;
    let is_first = joining.is_first();
    joining.with_passphrase(folder, &passphrase).await?;
    if let Some(name) = name {
        name_this_machine(context, name).await?;
    }

    if is_first {
        ui::note("Started a new store. Keep the passphrase safe: nothing else can open it.");
    } else {
        ui::note("Joined the store.");
    }
    Ok(())
}

/// A new passphrase is typed twice, because a slip would lock the store for good.
#[derive(Clone, Copy, PartialEq)]
enum Typing {
    Once,
    Twice,
}

/// From the environment, else from the user.
fn read_secret(variable: &str, question: &str, typing: Typing) -> Result<String> {
    if let Ok(secret) = std::env::var(variable)
        && !secret.is_empty()
    {
        return Ok(secret);
    }

    let Some(typed) = ui::ask_hidden(question)? else {
        return Err(Error::refused("there is no terminal to ask on", format!("Set {variable}.")).into());
    };
    if typing == Typing::Twice && ui::ask_hidden("Once more: ")?.as_ref() != Some(&typed) {
        return Err(Error::refused("the two passphrases differ", "Try again. Nothing was written.").into());
    }
    Ok(typed)
}

async fn name_this_machine(context: &Context, name: &str) -> Result<()> {
    let store = context.service().await?.store();
    let name = one_line(name, MAX_MACHINE_NAME_CHARS);
    let fact = Fact::new(Kind::Machine, store.archive.machine(), "", Some(&name));
    store.library.record(&[fact]).await?;
    Ok(())
}

async fn status(context: &Context) -> Result<ExitCode> {
    let store = context.service().await?.store();
    let membership = Membership::load(&context.locations.data)?;
    let status = Status::load(&context.locations.data);
    let machines = store.library.facts(Kind::Machine).await?;
    let this_machine = store.archive.machine();
    if context.json {
        return ui::json(&status_json(membership.as_ref(), &status, this_machine, &machines));
    }
    let Some(membership) = membership else {
        return ui::say("This machine does not sync. `recall sync init URL` starts that.");
    };

    let mode = if membership.is_push_only() { " (push only)" } else { "" };
    let mut rows = vec![
        ("Store", format!("{}{mode}", membership.url)),
        ("Synced", status.succeeded_at.map_or("never".to_owned(), ui::time)),
    ];
    if let Some(cause) = status.cause {
        rows.push(("Failing", cause));
    }
    for machine in &machines {
        let name = machine.value.as_deref().unwrap_or_default();
        let here = if machine.subject == this_machine { " (this one)" } else { "" };
        rows.push(("Machine", format!("{}  {name}{here}", machine.subject)));
    }

    let mut out = Out::new();
    out.table(&rows)?;
    out.finish()
}

fn status_json(membership: Option<&Membership>, status: &Status, this_machine: &str, machines: &[Fact]) -> Value {
    let machines: Vec<_> = machines.iter().map(|fact| json!({ "id": fact.subject, "name": fact.value })).collect();
    json!({
        "url": membership.map(|membership| &membership.url),
        "push_only": membership.is_some_and(Membership::is_push_only),
        "machine": this_machine,
        "succeeded_at": status.succeeded_at.map(dates::rfc3339),
        "failures": status.failures,
        "cause": status.cause,
        "machines": machines,
    })
}
