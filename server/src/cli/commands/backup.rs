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
        let copied = backup::backup(context.swept_service().await?.store(), &self.folder).await?;
        copied.problems.iter().for_each(ui::problem);
        let (files, folder) = (count(copied.files, "archived file"), self.folder.display());
        if context.json {
            ui::json(&copied)?;
        } else {
            ui::say(&format!(
                "{folder} holds the library and {files}; {} was new.\nTo take it back: recall recover --from {folder}",
                size(copied.bytes_copied)
            ))?;
        }
        Ok(if copied.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Recover {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        if let Some(from) = self.from.as_ref().filter(|from| !from.exists()) {
            return Err(Error::refused(
                format!("{} is not there", from.display()),
                "Name a backup folder, or a file in backups/.",
            )
            .into());
        }
        self.from.iter().try_for_each(|from| backup::adopt_identity(&context.locations.data, from))?;
        let mended = mend_library(context).await?;
        let restored = if let Some(from) = &self.from { Some(restore(context, from).await?) } else { None };
        let done: Vec<_> = mended.into_iter().chain(restored).collect();
        match done.is_empty() {
            _ if context.json => ui::json(&json!({ "done": done })),
            true => ui::say("The library is sound. Nothing was changed."),
            false => ui::say(&done.join("\n")),
        }
    }
}

async fn mend_library(context: &Context) -> Result<Option<String>> {
    let folder = &context.locations.data;
    let no_mcp = folder.try_lock(crate::mcp::LOCK)?;
    if folder.running_server()?.is_some() || no_mcp.is_none() {
        let is_sound = folder.library().exists()
            && async { anyhow::Ok(context.service().await?.store().library.verify().await?) }.await.is_ok();
        return if is_sound {
            Ok(None)
        } else {
            Err(Error::refused(
                "the app or an agent has the library open",
                "Stop `recall serve` and close your agents, then run this again.",
            )
            .into())
        };
    }
    let _no_sweep = folder.wait_for_lock(SWEEP_LOCK).await?;
    let Some(recovery) = Library::recover(folder).await? else { return Ok(None) };
    let source = match recovery.snapshot {
        Some(snapshot) => format!("the snapshot of {}, and what could still be read", ui::time(snapshot.at)),
        None => "what could still be read, as there is no snapshot".to_owned(),
    };
    let old = recovery.set_aside.map_or("The library was missing.".to_owned(), |path| {
        format!("The damaged library is now {}.", path.display())
    });
    Ok(Some(format!("{old}\nThe new one holds {source}.")))
}

async fn restore(context: &Context, from: &Path) -> Result<String> {
    let store = context.service().await?.store();
    if from.is_dir() {
        let copied = backup::restore_backup(store, from).await?;
        copied.problems.iter().for_each(ui::problem);
        for entry in &copied.exclusions_added {
            ui::note(&format!("The backup excludes {entry}, so that is now excluded here too."));
        }
        return Ok(format!(
            "Took back the library and {}; {} more were already here.",
            count(copied.files_copied, "archived file"),
            copied.files - copied.files_copied
        ));
    }
    backup::restore_snapshot(store, from).await?;
    Ok("Bookmarks, tags, notes, edits, names and the trash are as they were then. A new snapshot holds how they were just now.".to_owned())
}
