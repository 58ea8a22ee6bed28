use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_archive::Reach;
use recall_config::Config;
use recall_ingest::forget::{Doomed, Erasure};
use recall_store::{Error, Exclusions, Store};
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
            offer_to_erase(context, &context.complete_store().await?).await?;
        }
        code
    }
}

/// How many turns were kept of projects before they were excluded.
pub async fn count_kept(store: &Store) -> recall_store::Result<usize> {
    let hidden = store.hidden_by(&Exclusions::load(&store.locations)).await?;
    store.count_hidden(&hidden).await
}

pub fn reminder(kept: usize) -> Option<String> {
    let turns = count(kept, "turn");
    (kept > 0).then(|| {
        format!(
            "Recall still holds {turns} of excluded projects, and shows none. `recall forget --excluded` erases them."
        )
    })
}

pub async fn offer_to_erase(context: &Context, store: &Store) -> Result<()> {
    let kept = count_kept(store).await?;
    let Some(reminder) = reminder(kept) else { return Ok(()) };
    let question = format!(
        "Recall already holds {} of excluded projects. Erase them from this machine for good?",
        count(kept, "turn")
    );
    if context.json || ui::confirm(&question)? != Some(true) {
        ui::note(&reminder);
        return Ok(());
    }
    let history = store.verbatim().with_excluded();
    let doomed = Doomed::excluded(&history, &Exclusions::load(&store.locations)).await?;
    let erasure = Erasure::of_turns(&history, &doomed).await?.reaching(Reach::Here);
    erasure.carry_out(store, context.config()?).await?.iter().for_each(ui::problem);
    ui::note("Erased.");
    Ok(())
}
