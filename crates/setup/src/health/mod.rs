//! Notices when capture has stopped. The checks read only small files, so the hook can run them,
//! and they still work when a database does not. What needs the index is found by sweeps and left in a file.

mod activity;

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use activity::Activity;
use recall_config::{Config, DataFolder, Language, Locations, private};
use recall_model::{HOUR, MINUTE, Millis, text::size};
use recall_store::spool::{Spool, Spooled};

use crate::{
    install::Installed,
    state::{Findings, LastRun, StateFile},
    words::words_in,
};

pub use activity::note_activity;

pub use crate::problem::{Code, Problem};

const LOW_DISK_BYTES: u64 = 200_000_000;
/// In a row. A laptop is often offline for one or two.
const FAILED_SYNCS: u32 = 3;
const BACKLOG_PROMPTS: usize = 25;
/// This many are a backlog too, if they were typed over more than [`LASTING_BACKLOG_SPAN`].
const LASTING_BACKLOG_PROMPTS: usize = 3;
const LASTING_BACKLOG_SPAN: Millis = 10 * MINUTE;

/// Hours in which prompts were typed, so time asleep does not count.
const HOURS_WITHOUT_SWEEPER: usize = 4;
const HOURS_WITHOUT_SWEEP: usize = 12;

/// Every problem that can be seen from files.
pub fn problems(locations: &Locations) -> Vec<Problem> {
    let folder = &locations.data;
    let installed = Installed::find(locations);
    let findings = Findings::load(folder).unwrap_or_default();

    let mut problems = Vec::new();
    if let Err(error) = Config::load(locations) {
        problems.push(Problem::of_error(&recall_store::Error::from(error)));
    }
    problems.extend(low_disk(folder));
    problems.extend(spool_problems(folder));
    if let Some(installed) = &installed {
        problems.extend(installed.problems(locations));
    }
    problems.extend(sweep_problem(folder, installed.as_ref(), findings.swept_at));
    problems.extend(failing_sync(folder));
    problems.extend(findings.problems);
    problems.extend(damaged_archive(folder, &recall_archive::recorded_damage(folder)));
    problems
}

fn sweep_problem(folder: &DataFolder, installed: Option<&Installed>, swept_at: Millis) -> Option<Problem> {
    let last_run = LastRun::load(folder).unwrap_or_default();
    if let Some(cause) = last_run.error {
        return Some(Problem::new(Code::SweeperFailing, [("cause", cause)]));
    }

    let activity = Activity::load(folder).unwrap_or_default();
    let has_sweeper = installed.is_some_and(Installed::has_sweeper);
    if has_sweeper && activity.hours_since(last_run.started_at) >= HOURS_WITHOUT_SWEEPER {
        return Some(Problem::new(Code::SweeperStopped, []));
    }
    if activity.hours_since(swept_at) >= HOURS_WITHOUT_SWEEP {
        return Some(Problem::new(Code::IndexStale, []));
    }
    None
}

fn failing_sync(folder: &DataFolder) -> Option<Problem> {
    let sync = recall_sync::Status::load(folder);
    if sync.failures < FAILED_SYNCS {
        return None;
    }
    Some(Problem::new(Code::SyncFailing, [("cause", sync.cause?)]))
}

/// `files` are the keys of archived files that are damaged or missing.
pub fn damaged_archive(folder: &DataFolder, files: &[String]) -> Option<Problem> {
    let first = folder.join("archive").join(format!("{}.gz", files.first()?));
    Some(Problem::new(
        Code::ArchiveDamaged,
        [("count", files.len().to_string()), ("path", first.display().to_string())],
    ))
}

fn low_disk(folder: &DataFolder) -> Option<Problem> {
    let free = fs4::available_space(folder.path()).ok().filter(|free| *free < LOW_DISK_BYTES)?;
    Some(Problem::new(Code::DiskLow, [("free", size(free))]))
}

/// One prompt left waiting is normal. Prompts that keep arriving and never leave are not.
fn spool_problems(folder: &DataFolder) -> Vec<Problem> {
    let spool = Spool::new(folder);
    // The hook itself reports a spool that it cannot save to.
    let waiting = spool.waiting().unwrap_or_default();
    let unreadable = spool.unreadable().unwrap_or_default();
    let problem = |code: Code, count: usize| {
        let path = folder.join("spool").display().to_string();
        Problem::new(code, [("count", count.to_string()), ("path", path)])
    };

    let mut problems = Vec::new();
    if is_backlog(&waiting) {
        problems.push(problem(Code::SpoolBacklog, waiting.len()));
    }
    if !unreadable.is_empty() {
        problems.push(problem(Code::SpoolUnreadable, unreadable.len()));
    }
    problems
}

fn is_backlog(waiting: &[Spooled]) -> bool {
    if waiting.len() >= BACKLOG_PROMPTS {
        return true;
    }
    let Some(first) = waiting.iter().filter_map(Spooled::at).min() else { return false };
    let Some(last) = waiting.iter().filter_map(Spooled::at).max() else { return false };
    waiting.len() >= LASTING_BACKLOG_PROMPTS && last - first > LASTING_BACKLOG_SPAN
}

/// The language that the person reads, as a tag.
pub fn language(config: &Config) -> &'static str {
    match config.language.unwrap_or_else(language_of_environment) {
        Language::Ko => "ko",
        Language::En => "en",
    }
}

fn language_of_environment() -> Language {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable).unwrap_or_default();
    match locale.split(['_', '.', '-']).next() {
        Some("ko") => Language::Ko,
        _ => Language::En,
    }
}

/// What to tell the person now, at most once an hour. `failure` is what the hook itself just met.
pub fn warning(locations: &Locations, config: &Config, failure: Option<Problem>) -> Option<String> {
    let mark = WarningMark::of(&locations.data);
    if mark.is_recent() {
        return None;
    }

    let found: Vec<_> = failure.into_iter().chain(problems(locations)).collect();
    let (first, others) = found.split_first()?;
    mark.renew();

    let language = language(config);
    let mut warning = format!("Recall: {} {}", first.message(language), first.fix(language));
    if !others.is_empty() {
        let count = others.len().to_string();
        let more = words_in(language).text("warning.more", &[("count", &count)]);
        warning = format!("{warning} {more}");
    }
    Some(warning.trim_end().to_owned())
}

/// Says when the person was last warned. The time is the file's own, which can be set even on a full disk.
struct WarningMark {
    usual: PathBuf,
    /// In the temporary folder, for when the data folder itself is unusable.
    fallback: PathBuf,
}

impl WarningMark {
    fn of(folder: &DataFolder) -> Self {
        let folder_hash = blake3::hash(folder.path().as_os_str().as_encoded_bytes()).to_hex();
        let name = format!("recall-warned-{}", &folder_hash[..16]);
        Self { usual: folder.state("warned"), fallback: std::env::temp_dir().join(name) }
    }

    fn is_recent(&self) -> bool {
        was_changed_within_an_hour(&self.usual) || was_changed_within_an_hour(&self.fallback)
    }

    fn renew(&self) {
        let renewed = private::open(&self.usual).and_then(|mark| mark.file().set_modified(SystemTime::now()));
        if renewed.is_err() {
            // With no mark at all, the warning only comes more often.
            let _ = private::write(&self.fallback, b"");
        }
    }
}

fn was_changed_within_an_hour(path: &Path) -> bool {
    let Ok(changed) = path.symlink_metadata().and_then(|file| file.modified()) else { return false };
    changed.elapsed().is_ok_and(|age| age.as_millis() < HOUR as u128)
}
