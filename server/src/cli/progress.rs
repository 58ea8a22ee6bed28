use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use recall_config::Config;
use recall_ingest::{Progress, Report, Sweep};
use recall_store::Store;

/// Runs a sweep to its end, with a bar if there is a terminal.
pub async fn sweep(sweep: Sweep<'_>, store: &Store, config: &Config) -> Result<Report> {
    let style = ProgressStyle::with_template("{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style);
    let show = |progress: Progress| {
        bar.set_length(progress.bytes);
        bar.set_position(progress.bytes_done);
    };
    let report = Sweep { on_progress: Some(&show), ..sweep }.run(store, config).await;
    bar.finish_and_clear();
    Ok(report?)
}
