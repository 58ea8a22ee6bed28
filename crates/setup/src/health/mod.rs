//! Notices when capture has stopped. The checks read only small files, so the hook can run them,
//! and they still work when a database does not. What needs the index is found by sweeps and left in a file.

mod activity;

use std::time::SystemTime;

use activity::Activity;
use recall_config::{Config, DataFolder, Language, Locations, private};
use recall_model::{HOUR, MINUTE, text::size};
use recall_store::spool::Spool;

use crate::{
    install::Installed,
    state::{Findings, LastRun, StateFile},
};

pub use activity::note_activity;

pub use crate::problem::{Code, Problem};

const LOW_DISK_BYTES: u64 = 200_000_000;
/// In a row. A laptop is often offline for one or two.
const FAILED_SYNCS: u32 = 3;
const BACKLOG_PROMPTS: usize = 25;

/// Hours in which prompts were typed, so time asleep does not count.
const HOURS_WITHOUT_SWEEPER: usize = 4;
const HOURS_WITHOUT_SWEEP: usize = 12;

/// Every problem that can be seen from files.
pub fn problems(locations: &Locations) -> Vec<Problem> {
    let folder = &locations.data;
    let (installed, findings, activity) = (
        Installed::find(locations),
        Findings::load(folder).unwrap_or_default(),
        Activity::load(folder).unwrap_or_default(),
    );
    let mut problems = Vec::from_iter(
        Config::load(locations).map_err(recall_store::Error::from).err().as_ref().map(Problem::of_error),
    );
    problems.extend(low_disk(folder));
    problems.extend(spool_problems(folder));
    problems.extend(installed.iter().flat_map(|installed| installed.problems(locations)));
    let last_run = LastRun::load(folder).unwrap_or_default();
    if let Some(cause) = last_run.error {
        problems.push(Problem::new(Code::SweeperFailing, [("cause", cause)]));
    } else if installed.is_some_and(|installed| installed.has_sweeper())
        && activity.hours_since(last_run.started_at) >= HOURS_WITHOUT_SWEEPER
    {
        problems.push(Problem::new(Code::SweeperStopped, []));
    } else if activity.hours_since(findings.swept_at) >= HOURS_WITHOUT_SWEEP {
        problems.push(Problem::new(Code::IndexStale, []));
    }
    let sync = recall_sync::Status::load(folder);
    problems.extend(
        sync.cause
            .filter(|_| sync.failures >= FAILED_SYNCS)
            .map(|cause| Problem::new(Code::SyncFailing, [("cause", cause)])),
    );
    problems.extend(findings.problems);
    problems.extend(damaged_archive(folder, &recall_archive::recorded_damage(folder)));
    problems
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
    let (waiting, unreadable) = (spool.waiting().unwrap_or_default(), spool.unreadable().unwrap_or_default());
    let times = || waiting.iter().filter_map(|file| file.at());
    let has_lasted =
        waiting.len() >= 3 && times().max().zip(times().min()).is_some_and(|(last, first)| last - first > 10 * MINUTE);
    let found = [
        (Code::SpoolBacklog, waiting.len(), has_lasted || waiting.len() >= BACKLOG_PROMPTS),
        (Code::SpoolUnreadable, unreadable.len(), !unreadable.is_empty()),
    ];
    let problem = |(code, count, _): (Code, usize, bool)| {
        Problem::new(code, [("count", count.to_string()), ("path", folder.join("spool").display().to_string())])
    };
    found.into_iter().filter(|(.., is_found)| *is_found).map(problem).collect()
}

/// The language that the person reads, as a tag.
pub fn language(config: &Config) -> &'static str {
    let from_environment = || {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))?;
        (locale.split(['_', '.', '-']).next() == Some("ko")).then_some(Language::Ko)
    };
    match config.language.or_else(from_environment) {
        Some(Language::Ko) => "ko",
        Some(Language::En) | None => "en",
    }
}

/// What to tell the person now, at most once an hour. `failure` is what the hook itself just met.
pub fn warning(locations: &Locations, config: &Config, failure: Option<Problem>) -> Option<String> {
    // The time is the file's own, which can be set even on a full disk. If the folder itself is
    // unusable, the temporary one has to do.
    let name =
        format!("recall-warned-{}", &blake3::hash(locations.data.path().as_os_str().as_encoded_bytes()).to_hex()[..16]);
    let marks = [locations.data.state("warned"), std::env::temp_dir().join(name)];
    let age = |mark: &std::path::PathBuf| mark.symlink_metadata().ok()?.modified().ok()?.elapsed().ok();
    if marks.iter().filter_map(age).any(|age| age.as_millis() < HOUR as u128) {
        return None;
    }
    let found: Vec<_> = failure.into_iter().chain(problems(locations)).collect();
    let (first, language) = (found.first()?, language(config));
    if private::open(&marks[0]).and_then(|mark| mark.file().set_modified(SystemTime::now())).is_err() {
        let _ = private::write(&marks[1], b"");
    }
    let more = if found.len() > 1 {
        let others = (found.len() - 1).to_string();
        crate::words::words_in(language).text("warning.more", &[("count", &others)])
    } else {
        "".into()
    };
    Some(format!("Recall: {} {} {more}", first.message(language), first.fix(language)).trim_end().to_owned())
}
