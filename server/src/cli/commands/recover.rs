use std::process::ExitCode;

use anyhow::Result;
use recall_ingest::SWEEP_LOCK;
use recall_store::{Error, library::Library};

use crate::cli::{Context, ui};

pub async fn run(context: &Context) -> Result<ExitCode> {
    let folder = &context.locations.data;
    if folder.running_server()?.is_some() {
        return Err(Error::refused("the app has the library open", "Stop `recall serve`, then run this again.").into());
    }
    let _no_sweep = folder.wait_for_lock(SWEEP_LOCK).await?;
    let Some(recovery) = Library::recover(folder).await? else {
        return ui::say("The library is sound. Nothing was changed.");
    };
    let source = match recovery.snapshot {
        Some(snapshot) => format!("the snapshot of {}, and what could still be read", ui::time(snapshot.at)),
        None => "what could still be read, as there is no snapshot".to_owned(),
    };
    ui::say(&format!("The damaged library is now {}.\nThe new one holds {source}.", recovery.set_aside.display()))
}
