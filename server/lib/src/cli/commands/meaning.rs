//! `recall meaning`: search by meaning, on or off.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use recall_service::{MeaningStatus, MeaningStep};

use crate::cli::{Context, ui};

const DOWNLOAD_BAR: &str = "Getting the model {wide_bar} {decimal_bytes} of {decimal_total_bytes}";
const VECTORS_BAR: &str = "Reading turns {wide_bar} {human_pos} of {human_len}, {eta} left";

#[derive(Args)]
pub struct Meaning {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Download a model of 23 MB, and give every turn its vector. If it is stopped, run it again to go on
    On {
        /// Take the model from this folder, and download nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
    },
    /// Search by words alone, and remove the vectors
    Off,
    /// Say whether it is on, and how many turns still wait
    Status,
}

impl Meaning {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let service = context.service().await?;
        match &self.action {
            Some(Action::On { from }) => {
                let service = context.swept_service().await?;
                service.turn_meaning_on(from.as_deref(), &progress_bar()).await?;
            }
            Some(Action::Off) => service.turn_meaning_off().await?,
            Some(Action::Status) | None => {}
        }

        let status = service.meaning_status().await?;
        if context.json { ui::json(&status) } else { ui::say(&describe(&status)) }
    }
}

/// It shows only on a terminal, and goes when it is dropped.
pub fn progress_bar() -> impl Fn(MeaningStep) + Sync {
    let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
    move |step| {
        let (template, done, total) = match step {
            MeaningStep::Download { bytes, total } => (DOWNLOAD_BAR, bytes, total),
            MeaningStep::Vectors { done, total } => (VECTORS_BAR, done, total),
        };
        if bar.length() != Some(total) {
            bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
            bar.set_length(total);
            bar.set_position(done);
            bar.reset_eta();
        }
        bar.set_position(done);
    }
}

fn describe(status: &MeaningStatus) -> String {
    if !status.on {
        return "Search by meaning is off. `recall meaning on` turns it on.".to_owned();
    }
    if !status.model_is_sound {
        return "Search by meaning is on, but its model is missing or damaged. `recall meaning on` gets it again."
            .to_owned();
    }
    match status.vectors_missing {
        0 => format!("Search by meaning is on, with {}. Every turn has its vector.", status.model),
        missing => format!(
            "Search by meaning is on, with {}. Still to come: {}. `recall meaning on` makes them now.",
            status.model,
            ui::count(missing, "vector")
        ),
    }
}
