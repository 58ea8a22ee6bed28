use std::time::{Duration, Instant};

use recall_config::Config;
use recall_ingest::Sweep;
use recall_store::Store;

use super::ui;

/// How long a command that reads may spend on catching up.
const SWEEP_TIME: Duration = Duration::from_secs(1);

/// A short sweep. An answer is worth more than being current, so whatever stops it is only a note.
pub async fn catch_up(store: &Store, config: &Config) {
    let sweep = Sweep { deadline: Some(Instant::now() + SWEEP_TIME), ..Sweep::default() };
    match sweep.run_if_idle(store, config).await {
        Ok(Some(report)) if report.is_behind => {
            ui::note("This answer may lack some of your history. `recall import` takes in the rest.")
        }
        Ok(Some(report)) => {
            report.problems.iter().for_each(ui::problem);
            let _ = recall_service::record_sweep(store, &report).await;
        }
        Ok(None) => ui::note("A sweep is running, so this answer may lack the newest turns."),
        Err(error) => ui::note(&format!("This answer may lack the newest turns, since the sweep failed: {error}")),
    }
}
