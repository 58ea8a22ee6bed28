//! `recall backup` and `recall recover`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_ingest::{SWEEP_LOCK, backup};
use recall_model::text::size;
use recall_store::{Error, library::Library};
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, count},
};

#[derive(Args)]
pub struct Backup {
    /// A new or empty folder, or an earlier backup to bring up to date
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

#[derive(Args)]
pub struct Recover {
    /// A folder that `recall backup` wrote, or a snapshot from backups/
    #[arg(long, value_name = "PATH")]
    from: Option<PathBuf>,
}

impl Backup {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let store = context.swept_service().await?.store();
        let copied = backup::backup(store, &self.folder).await?;
        copied.problems.iter().for_each(ui::problem);

        if context.json {
            ui::json(&copied)?;
        } else {
            let folder = self.folder.display();
            let files = count(copied.files, "archived file");
            let new = size(copied.bytes_copied);
            ui::say(&format!(
                "{folder} holds the library and {files}; {new} was new.\n\
                 To take it back: recall recover --from {folder}"
            ))?;
        }
        Ok(ui::exit_code(copied.problems.is_empty()))
    }
}

impl Recover {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        if let Some(from) = &self.from {
            if !from.exists() {
                let problem = format!("{} is not there", from.display());
                return Err(Error::refused(problem, "Name a backup folder, or a file in backups/.").into());
            }
            backup::adopt_identity(&context.locations.data, from)?;
        }

        let mut done = Vec::new();
        done.extend(mend_library(context).await?);
        if let Some(from) = &self.from {
            done.push(restore(context, from).await?);
        }

        if context.json {
            ui::json(&json!({ "done": done }))
        } else if done.is_empty() {
            ui::say("The library is sound. Nothing was changed.")
        } else {
            ui::say(&done.join("\n"))
        }
    }
}

/// Returns what was done, or `None` if the library is sound.
async fn mend_library(context: &Context) -> Result<Option<String>> {
    let folder = &context.locations.data;
    let no_mcp = folder.try_lock(crate::mcp::LOCK)?;
    let is_in_use = folder.running_server()?.is_some() || no_mcp.is_none();
    if is_in_use {
        if is_library_sound(context).await {
            return Ok(None);
        }
        let hint = "Stop `recall serve` and close your agents, then run this again.";
        return Err(Error::refused("the app or an agent has the library open", hint).into());
    }

    let _no_sweep = folder.wait_for_lock(SWEEP_LOCK).await?;
    let Some(recovery) = Library::recover(folder).await? else { return Ok(None) };
    let source = match recovery.snapshot {
        Some(snapshot) => format!("the snapshot of {}, and what could still be read", ui::time(snapshot.at)),
        None => "what could still be read, as there is no snapshot".to_owned(),
    };
    let old = match recovery.set_aside {
        Some(path) => format!("The damaged library is now {}.", path.display()),
        None => "The library was missing.".to_owned(),
    };
    Ok(Some(format!("{old}\nThe new one holds {source}.")))
}

/// A library that cannot be opened is not sound.
async fn is_library_sound(context: &Context) -> bool {
    if !context.locations.data.library().exists() {
        return false;
    }
    let Ok(service) = context.service().await else { return false };
    service.store().library.verify().await.is_ok()
}

/// Returns what was done.
async fn restore(context: &Context, from: &Path) -> Result<String> {
    let store = context.service().await?.store();
    if !from.is_dir() {
        backup::restore_snapshot(store, from).await?;
        let done = "Bookmarks, tags, notes, edits, names and the trash are as they were then. \
                    A new snapshot holds how they were just now.";
        return Ok(done.to_owned());
    }

    let copied = backup::restore_backup(store, from).await?;
    copied.problems.iter().for_each(ui::problem);
    for entry in &copied.exclusions_added {
        ui::note(&format!("The backup excludes {entry}, so that is now excluded here too."));
    }

    let taken = count(copied.files_copied, "archived file");
    let already_here = copied.files - copied.files_copied;
    Ok(format!("Took back the library and {taken}; {already_here} more were already here."))
}
