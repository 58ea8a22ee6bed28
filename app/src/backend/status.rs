//! The status page: an account of all that is kept, as `recall doctor` gives it.

use std::sync::atomic::Ordering;

use recall_archive::recorded_damage;
use recall_config::Locations;
use recall_model::{
    Account,
    text::{grouped, printable, size},
};
use recall_service::{Inventory, take_inventory};
use recall_setup::state::{LastRun, StateFile};
use recall_store::{Result, Stats, library::SnapshotFile};

use super::{Request, display::figure, time};
use crate::{
    Language,
    page_data::{
        Figure,
        status::{Backup, Status},
    },
};

impl Request {
    pub async fn status(&self) -> Result<Status> {
        let visit = self.visit();
        let inventory = take_inventory(visit).await?;
        let snapshots = SnapshotFile::list(visit.folder())?;
        let damaged = recorded_damage(visit.folder());
        Ok(Status {
            problems: self.problems(),
            damaged_files: damaged.iter().map(|key| archived_path(&visit.locations, key)).collect(),
            capture: self.capture(),
            sweeps: self.last_sweeps(),
            account: account(&inventory, self.language),
            sizes: self.sizes(&inventory.stats),
            sources: self.sources(),
            backups: snapshots.iter().map(|snapshot| backup(snapshot, self.language)).collect(),
            jobs: self.backend.jobs.states(),
        })
    }

    fn last_sweeps(&self) -> Vec<Figure> {
        let language = self.language;
        let when = |at: i64| if at > 0 { time::full(at, language) } else { language.t("status.not_yet") };
        let mut sweeps =
            vec![figure("status.last_sweep", when(self.backend.swept_at.load(Ordering::Relaxed)), language)];
        if let Some(hourly) = LastRun::load(self.visit().folder()) {
            sweeps.push(figure("status.last_hourly_sweep", when(hourly.started_at), language));
        }
        sweeps
    }

    fn sizes(&self, stats: &Stats) -> Vec<Figure> {
        let language = self.language;
        vec![
            figure("status.archive", archive_size(stats, language), language),
            figure("status.index", size(stats.index_bytes), language),
            figure("status.library", size(stats.library_bytes), language),
            figure("status.folder", self.visit().folder().path().display().to_string(), language),
        ]
    }
}

pub fn archived_path(locations: &Locations, key: &str) -> String {
    locations.data.join("archive").join(format!("{key}.gz")).display().to_string()
}

fn account(inventory: &Inventory, language: Language) -> Vec<Figure> {
    let stats = &inventory.stats;
    // The text of `status.{name}_count`, with each count in its place.
    let row = |name: &str, counts: &[(&str, i64)]| {
        let written: Vec<(&str, String)> = counts.iter().map(|(gap, count)| (*gap, grouped(*count))).collect();
        let values: Vec<(&str, &str)> = written.iter().map(|(gap, count)| (*gap, count.as_str())).collect();
        figure(&format!("status.{name}"), language.with(&format!("status.{name}_count"), &values), language)
    };
    let transcripts = [
        ("kept", inventory.transcripts_kept as i64),
        ("archived", inventory.transcripts_archived as i64),
        ("found", inventory.transcripts_found as i64),
    ];
    let mut rows = vec![
        row("transcripts", &transcripts),
        row("prompts", &[("n", stats.turns as i64), ("alone", stats.turns_without_transcript)]),
        figure("status.sessions", grouped(stats.sessions as i64), language),
        figure("status.projects", grouped(stats.projects as i64), language),
        row(
            "other_turns",
            &[
                ("unprompted", stats.turns_without_prompt as i64),
                ("deleted", stats.deleted_turns as i64),
                ("excluded", inventory.excluded_turns as i64),
            ],
        ),
        row("hook_prompts", &[("n", stats.hook_prompts), ("joined", stats.hook_prompts_joined)]),
        row("history_lines", &[("n", stats.history_prompts), ("joined", stats.history_prompts_joined)]),
        row("lines", &line_counts(&stats.lines)),
    ];

    let kinds: Vec<String> =
        stats.lines.unknown_types.iter().map(|(kind, count)| format!("{kind} ({count})")).collect();
    if !kinds.is_empty() {
        rows.push(figure("status.unknown_kinds", printable(&kinds.join(", ")).into_owned(), language));
    }
    rows
}

fn line_counts(lines: &Account) -> [(&'static str, i64); 5] {
    let counts = [
        ("used", lines.used),
        ("ignored", lines.ignored),
        ("unknown", lines.unknown),
        ("damaged", lines.damaged),
        ("oversized", lines.oversized),
    ];
    counts.map(|(fate, count)| (fate, count as i64))
}

fn archive_size(stats: &Stats, language: Language) -> String {
    let archived = size(stats.archive_bytes as u64);
    let source = size(stats.source_bytes as u64);
    let files = grouped(stats.archived_files);
    language.with("status.archive_size", &[("size", &archived), ("source", &source), ("files", &files)])
}

fn backup(snapshot: &SnapshotFile, language: Language) -> Backup {
    let name = snapshot.path.file_name().unwrap_or_default();
    Backup {
        name: name.to_string_lossy().into_owned(),
        when: time::full(snapshot.at, language),
        size: size(snapshot.size),
    }
}
