//! `recall-sweep`: one thorough sweep, as the service manager runs it every hour.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use recall_config::{Config, DataFolder, HOME_FLAG, Locations, dates, private};
use recall_ingest::{Report, Sweep, open_or_archive};
use recall_model::text::printable;
use recall_setup::state::{LastRun, StateFile};
use recall_store::Result;

/// The log is this long at most, and one earlier log is kept.
const MAX_LOG_BYTES: u64 = 256_000;
const LOGGED_PROBLEMS: usize = 20;

pub fn main(arguments: &[OsString]) -> ExitCode {
    if !matches!(arguments, [] | [_, _]) || arguments.first().is_some_and(|flag| flag != HOME_FLAG) {
        eprintln!(
            "recall-sweep {}: one low-priority sweep.\nUsage: recall-sweep [{HOME_FLAG} FOLDER]",
            env!("CARGO_PKG_VERSION")
        );
        return ExitCode::from(if arguments[0] == "--help" || arguments[0] == "--version" { 0 } else { 2 });
    }
    // The units ask for this too, but cron does not. Threads that start later inherit it.
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(None, 10);
    match Locations::from_environment(arguments.get(1).map(PathBuf::from))
        .map_err(recall_store::Error::from)
        .and_then(|locations| run(&locations))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(
                io::stderr(),
                "recall-sweep: {}",
                printable(&format!("{error}\n{}", error.hint().unwrap_or_default()))
            );
            ExitCode::FAILURE
        }
    }
}

fn run(locations: &Locations) -> Result<()> {
    let folder = &locations.data;
    let Some(_only_sweeper) = folder.try_lock("sweeper")? else { return Ok(()) };
    let run = LastRun { started_at: dates::now(), is_running: true, ..LastRun::load(folder).unwrap_or_default() };
    run.save(folder)?;
    let outcome = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(sweep(locations));
    let lines = match &outcome {
        Ok(report) => {
            let summary = format!(
                "{} files changed, {} bytes archived, {} turns written",
                report.files_changed, report.bytes_archived, report.turns_written
            );
            let problems = report
                .problems
                .iter()
                .take(LOGGED_PROBLEMS)
                .map(|problem| format!("{}: {}", problem.path, problem.message));
            [summary].into_iter().chain(problems).collect()
        }
        Err(error) => vec![format!("failed: {error}")],
    };
    let recorded =
        LastRun { is_running: false, error: outcome.as_ref().err().map(ToString::to_string), ..run }.save(folder);
    let logged = log(folder, &lines);
    outcome?;
    Ok(recorded.and(logged)?)
}

async fn sweep(locations: &Locations) -> Result<Report> {
    // A typo in the settings is reported by the health checks, and must not stop the archiving.
    let config = Config::load_leniently(locations);
    let store = open_or_archive(locations, &config).await?;
    let report = Sweep { thorough: true, ..Sweep::default() }.run(&store, &config).await?;
    recall_service::record_sweep(&store, &report).await?;
    store.library.routine_snapshots().await?;
    // Being offline is no fault of the sweep. Sync keeps its own account, for the health checks.
    let _ = recall_sync::Exchange::default().run(&store, &config).await;
    Ok(report)
}

fn log(folder: &DataFolder, lines: &[String]) -> io::Result<()> {
    let (path, now) = (folder.join("logs").join("sweep.log"), dates::rfc3339(dates::now()));
    let entry: String =
        lines.iter().map(|line| format!("{now} {}\n", printable(&recall_model::text::one_line(line, 1000)))).collect();
    if path.metadata().is_ok_and(|log| log.len() + entry.len() as u64 > MAX_LOG_BYTES) {
        fs_err::rename(&path, path.with_extension("log.1"))?;
    }
    let mut log = private::open(&path)?;
    io::Seek::seek(&mut log, io::SeekFrom::End(0))?;
    log.write_all(entry.as_bytes())
}
