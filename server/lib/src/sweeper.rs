//! `recall-sweep`: one thorough sweep, as the service manager runs it every hour.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use recall_config::{HOME_FLAG, Locations, dates};
use recall_model::text::printable;
use recall_service::{BadSettings, Listener, Notice, Service, SweepDepth};
use recall_setup::state::{LastRun, StateFile};
use recall_store::Result;

const MAX_LOGGED_NOTICES: usize = 20;
const USAGE_ERROR: u8 = 2;
#[cfg(unix)]
const NICENESS: i32 = 10;

pub fn main(arguments: &[OsString]) -> ExitCode {
    let data_folder = match arguments {
        [] => None,
        [flag, folder] if flag == HOME_FLAG => Some(PathBuf::from(folder)),
        [first, ..] => return explain(first),
    };

    // The service units lower the priority too, but cron does not. Threads that start later inherit it.
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(None, NICENESS);

    let Err(error) = run(data_folder) else { return ExitCode::SUCCESS };
    let message = format!("{error}\n{}", error.hint().unwrap_or_default());
    let _ = writeln!(io::stderr(), "recall-sweep: {}", printable(&message));
    ExitCode::FAILURE
}

fn explain(first_argument: &OsString) -> ExitCode {
    let version = env!("CARGO_PKG_VERSION");
    eprintln!("recall-sweep {version}: one low-priority sweep.\nUsage: recall-sweep [{HOME_FLAG} FOLDER]");
    let was_asked = first_argument == "--help" || first_argument == "--version";
    if was_asked { ExitCode::SUCCESS } else { ExitCode::from(USAGE_ERROR) }
}

/// Records how it went, for the health checks.
fn run(data_folder: Option<PathBuf>) -> Result<()> {
    let locations = Locations::from_environment(data_folder)?;
    let folder = &locations.data;
    let Some(_only_sweeper) = folder.try_lock("sweeper")? else { return Ok(()) };
    recall_config::log::start(folder, "sweep");

    let run = LastRun { started_at: dates::now(), is_running: true, ..LastRun::load(folder).unwrap_or_default() };
    run.save(folder)?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(sweep(&locations));

    let error = outcome.as_ref().err().map(ToString::to_string);
    if let Some(error) = &error {
        tracing::error!("failed: {error}");
    }
    let recorded = LastRun { is_running: false, error, ..run }.save(folder);
    outcome?;
    Ok(recorded?)
}

async fn sweep(locations: &Locations) -> Result<()> {
    let service = Service::open_to_keep(locations, BadSettings::UseLastGood, Arc::new(Log::default())).await?;
    let report = service.sweep_and_sync(SweepDepth::Everything).await?;
    tracing::info!(
        "{} files changed, {} bytes archived, {} turns written",
        report.files_changed,
        report.bytes_archived,
        report.turns_written
    );
    service.keep_up_meaning(&|_| {}).await;
    Ok(())
}

#[derive(Default)]
struct Log {
    notices: AtomicUsize,
}

impl Listener for Log {
    fn hear(&self, notice: Notice<'_>) {
        match self.notices.fetch_add(1, Ordering::Relaxed) {
            ..MAX_LOGGED_NOTICES => tracing::warn!("{notice}"),
            MAX_LOGGED_NOTICES => tracing::warn!("There are more warnings. `recall import` prints them all."),
            _ => {}
        }
    }
}
