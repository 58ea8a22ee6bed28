//! Where `tracing`'s events go: a file in `logs/`, which is made when there is first something to say.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use recall_model::text::{one_line, printable};
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt};

use crate::{DataFolder, dates, private};

/// A log is this long at most, and one earlier log is kept.
const MAX_LOG_BYTES: u64 = 256_000;
const MAX_LINE_CHARS: usize = 1000;

/// Sends Recall's own events to `logs/NAME.log`, for the rest of this process.
pub fn start(folder: &DataFolder, name: &str) {
    let path = folder.join("logs").join(format!("{name}.log"));
    let subscriber = tracing_subscriber::fmt()
        .without_time()
        .with_level(false)
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(move || LogFile(path.clone()))
        .finish()
        .with(Targets::new().with_target("recall", Level::INFO));
    // It fails only if a log has been started already.
    let _ = tracing::subscriber::set_global_default(subscriber);
}

/// Each write is one event. Several processes share the file, so it is opened anew for each.
struct LogFile(PathBuf);

impl Write for LogFile {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let message = one_line(&String::from_utf8_lossy(event), MAX_LINE_CHARS);
        let line = format!("{} {}\n", dates::rfc3339(dates::now()), printable(&message));

        let length = self.0.metadata().map_or(0, |log| log.len());
        if length + line.len() as u64 > MAX_LOG_BYTES {
            fs_err::rename(&self.0, self.0.with_extension("log.1"))?;
        }

        let mut log = private::open_to_append(&self.0)?;
        log.write_all(line.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
