//! The history as a whole: its counts, its sizes and its health.

use recall_history::roots::roots;
use recall_ingest::Progress;
use recall_model::{
    Filter,
    text::{grouped, size},
};
use recall_store::{Result, Stats, library::SnapshotFile};

use super::{Request, display::figure, time};
use crate::{
    Language,
    data::{Backup, Failure, Figure, Groups, Overview, SourceFolder, Status},
};

impl Request {
    pub async fn overview(&self) -> Result<Overview> {
        let visit = self.visit();
        let projects = visit.projects().await?;
        let progress = self.backend.activity.borrow().progress;
        let sessions = visit.count_sessions(&Filter::default()).await?;
        let bookmarks = visit.count_turns(&Filter { bookmarked: true, ..Filter::default() }).await?;
        let deleted = visit.count_turns(&Filter { deleted: true, ..Filter::default() }).await?;
        let tags = visit.tags().await?;
        let machines = visit.machines().await?;
        let excluded = visit.hidden_by(visit.exclusions()).await?;
        let excluded_turns = visit.turns_of(&excluded).await?;

        Ok(Overview {
            turns: projects.iter().map(|project| project.turns as usize).sum(),
            sessions,
            bookmarks,
            deleted,
            projects,
            tags,
            machines,
            excluded_turns: excluded_turns.len(),
            older_tools: self.older_tools(),
            importing: progress.map(percent_done),
            problems: self.problems(),
            sources: self.sources(),
            is_demo: self.backend.is_demo,
        })
    }

    pub async fn groups(&self) -> Result<Groups> {
        let visit = self.visit();
        let projects = visit.projects().await?;
        let merges = visit.merges().await?;
        let tags = visit.tags().await?;
        let clones = visit.likely_clones().await?;
        Ok(Groups { projects, merges, clones, tags })
    }

    pub async fn status(&self) -> Result<Status> {
        let stats = self.visit().stats().await?;
        let snapshots = SnapshotFile::list(self.visit().folder())?;
        Ok(Status {
            facts: self.status_facts(&stats),
            problems: self.problems(),
            sources: self.sources(),
            backups: snapshots.iter().map(|snapshot| backup(snapshot, self.language)).collect(),
            is_sweeping: self.backend.activity.borrow().progress.is_some(),
        })
    }

    fn status_facts(&self, stats: &Stats) -> Vec<Figure> {
        let language = self.language;
        let folder = self.visit().folder().path().display().to_string();
        vec![
            figure("nav.prompts", grouped(stats.turns as i64), language),
            figure("nav.sessions", grouped(stats.sessions as i64), language),
            figure("status.archive", archive_size(stats, language), language),
            figure("status.index", size(stats.index_bytes), language),
            figure("status.library", size(stats.library_bytes), language),
            figure("status.lines", unread_lines(stats, language), language),
            figure("status.folder", folder, language),
        ]
    }

    fn older_tools(&self) -> Vec<String> {
        if self.backend.is_demo {
            return Vec::new();
        }
        let waiting = recall_ingest::older::waiting(&self.visit().locations);
        waiting.iter().map(|found| found.tool.title().to_owned()).collect()
    }

    fn problems(&self) -> Vec<Failure> {
        let tag = self.language.tag();
        let activity = self.backend.activity.borrow();
        activity
            .problems
            .iter()
            .map(|problem| Failure { message: problem.message(tag), hint: problem.fix(tag) })
            .collect()
    }

    fn sources(&self) -> Vec<SourceFolder> {
        let mut folders = Vec::new();
        for root in roots(&self.visit().locations, self.visit().config()) {
            folders.push(SourceFolder {
                agent: root.agent.title().to_owned(),
                path: root.path.display().to_string(),
                exists: root.path.is_dir(),
            });
        }
        folders
    }
}

/// It stops at 99, because the sweep is still running.
fn percent_done(progress: Progress) -> u8 {
    let percent = 100 * progress.bytes_done / progress.bytes.max(1);
    percent.min(99) as u8
}

fn archive_size(stats: &Stats, language: Language) -> String {
    let archived = size(stats.archive_bytes as u64);
    let source = size(stats.source_bytes as u64);
    let files = grouped(stats.archived_files);
    language.with("status.archive_size", &[("size", &archived), ("source", &source), ("files", &files)])
}

fn unread_lines(stats: &Stats, language: Language) -> String {
    let unknown = grouped(stats.lines.unknown as i64);
    let damaged = grouped((stats.lines.damaged + stats.lines.oversized) as i64);
    language.with("status.line_counts", &[("unknown", &unknown), ("damaged", &damaged)])
}

fn backup(snapshot: &SnapshotFile, language: Language) -> Backup {
    let name = snapshot.path.file_name().unwrap_or_default();
    Backup {
        name: name.to_string_lossy().into_owned(),
        when: time::full(snapshot.at, language),
        size: size(snapshot.size),
    }
}
