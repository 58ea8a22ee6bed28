//! What the service has to say goes to stderr, with a bar during a long sweep if there is a terminal.

use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use recall_ingest::Progress;
use recall_service::{Listener, Notice};

use super::ui;

const BAR: &str = "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left";

#[derive(Default)]
pub struct Terminal {
    bar: Mutex<Option<ProgressBar>>,
}

impl Listener for Terminal {
    fn hear(&self, notice: Notice<'_>) {
        ui::note(&notice.to_string());
    }

    fn progress(&self, progress: Option<Progress>) {
        let mut bar = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(progress) = progress {
            let bar = bar.get_or_insert_with(new_bar);
            bar.set_length(progress.bytes);
            bar.set_position(progress.bytes_done);
        } else if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style)
}
