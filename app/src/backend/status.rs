//! The history as a whole: its counts, its sizes and its health.

use recall_history::roots::roots;
use recall_model::{
    Filter,
    text::{grouped, size},
};
use recall_store::{Result, library::SnapshotFile};

use super::{Request, time};
use crate::data::{Failure, Groups, Overview, SourceFolder, Status};

impl Request {
    pub async fn overview(&self) -> Result<Overview> {
        let (store, projects) = (self.store(), self.store().projects().await?);
        let progress = self.backend.activity.borrow().progress;
        Ok(Overview {
            turns: projects.iter().map(|project| project.turns as usize).sum(),
            sessions: store.count_sessions(&Filter::default()).await?,
            bookmarks: store.count_turns(&Filter { bookmarked: true, ..Filter::default() }).await?,
            deleted: store.count_turns(&Filter { deleted: true, ..Filter::default() }).await?,
            projects,
            tags: store.tags().await?,
            machines: store.machines().await?,
            excluded_turns: store.turns_of(&store.hidden_by(store.exclusions()).await?).await?.len(),
            older_tools: recall_ingest::older::waiting(&store.locations)
                .iter()
                .filter(|_| !self.backend.is_demo)
                .map(|found| found.tool.title().to_owned())
                .collect(),
            importing: progress.map(|progress| (100 * progress.bytes_done / progress.bytes.max(1)).min(99) as u8),
            problems: self.problems(),
            sources: self.sources(),
            is_demo: self.backend.is_demo,
        })
    }

    pub async fn groups(&self) -> Result<Groups> {
        let store = self.store();
        Ok(Groups { projects: store.projects().await?, merges: store.merges().await?, tags: store.tags().await? })
    }

    pub async fn status(&self) -> Result<Status> {
        let (stats, language) = (self.store().stats().await?, self.language);
        let [archived, source] = [stats.archive_bytes, stats.source_bytes].map(|bytes| size(bytes as u64));
        let [unknown, damaged] =
            [stats.lines.unknown, stats.lines.damaged + stats.lines.oversized].map(|lines| grouped(lines as i64));
        let facts = [
            ("nav.prompts", grouped(stats.turns as i64)),
            ("nav.sessions", grouped(stats.sessions as i64)),
            (
                "status.archive",
                language.with(
                    "status.archive_size",
                    &[("size", &archived), ("source", &source), ("files", &grouped(stats.archived_files))],
                ),
            ),
            ("status.index", size(stats.index_bytes)),
            ("status.library", size(stats.library_bytes)),
            ("status.lines", language.with("status.line_counts", &[("unknown", &unknown), ("damaged", &damaged)])),
            ("status.folder", self.store().folder().path().display().to_string()),
        ];
        let backup = |file: SnapshotFile| {
            [
                file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                time::full(file.at, language),
                size(file.size),
            ]
        };
        Ok(Status {
            facts: facts.into_iter().map(|(key, value)| (language.t(key), value)).collect(),
            problems: self.problems(),
            sources: self.sources(),
            backups: SnapshotFile::list(self.store().folder())?.into_iter().map(backup).collect(),
            is_sweeping: self.backend.activity.borrow().progress.is_some(),
        })
    }

    fn problems(&self) -> Vec<Failure> {
        let tag = self.language.tag();
        self.backend
            .activity
            .borrow()
            .problems
            .iter()
            .map(|problem| Failure { message: problem.message(tag), hint: problem.fix(tag) })
            .collect()
    }

    fn sources(&self) -> Vec<SourceFolder> {
        let roots = roots(&self.store().locations, self.store().config()).into_iter();
        roots
            .map(|root| SourceFolder {
                agent: root.agent.title().to_owned(),
                exists: root.path.is_dir(),
                path: root.path.display().to_string(),
            })
            .collect()
    }
}
