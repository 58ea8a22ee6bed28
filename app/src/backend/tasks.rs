//! What each long task does, and what it says when it has ended.

use std::sync::Arc;

use recall_config::dates;
use recall_model::{
    Filter,
    text::{grouped, size},
};
use recall_service::{ForgetRequest, MeaningStep, ReadRequest, Service, Subject, SweepDepth, checkup};
use recall_store::Result;

use super::{Backend, status::archived_path, time};
use crate::{
    Language,
    change::{Job, JobState, Task},
};

pub struct Worker {
    pub backend: Arc<Backend>,
    pub language: Language,
}

impl Worker {
    /// Returns what came of it, a sentence to a line.
    pub async fn carry_out(&self, task: &Task) -> Result<Vec<String>> {
        match task {
            Task::Sweep => self.sweep(SweepDepth::Everything).await,
            Task::Rebuild => self.sweep(SweepDepth::Rebuild).await,
            Task::Check => Ok(self.check().await),
            Task::Install { has_hourly_sweep } => {
                let to_do = self.service().install(*has_hourly_sweep).await?;
                Ok([vec![self.language.t("job.installed")], to_do].concat())
            }
            Task::Memory { is_on } => self.service().set_memory(*is_on).await,
            Task::Meaning { is_on: true } => self.turn_meaning_on().await.map(|()| Vec::new()),
            Task::Meaning { is_on: false } => self.service().turn_meaning_off().await.map(|()| Vec::new()),
            Task::JoinSync { url, passphrase } => {
                self.service().join_sync(url.trim(), passphrase).await?;
                self.sync().await
            }
            Task::Sync => self.sync().await,
            Task::LeaveSync => self.service().leave_sync().await.map(|()| vec![self.language.t("job.left_sync")]),
            Task::EraseSecret { id, cleans_sources } => self.erase(Subject::Secret(id.clone()), *cleans_sources).await,
            Task::EraseExcluded => self.erase(Subject::Excluded, false).await,
        }
    }

    fn service(&self) -> &Service {
        &self.backend.service
    }

    /// The text of `key`, which has the time of day in it besides `values`.
    fn ended(&self, key: &str, values: &[(&str, &str)]) -> String {
        let now = time::full(dates::now(), self.language);
        self.language.with(key, &[values, &[("time", &now)]].concat())
    }

    async fn sweep(&self, depth: SweepDepth) -> Result<Vec<String>> {
        let report = self.service().sweep(depth).await?;
        let summary = if depth == SweepDepth::Rebuild {
            let visit = self.service().visit(&ReadRequest::from_browser(false)).await?;
            let prompts = visit.count_turns(&visit.listing_filter(Filter::default())).await?;
            self.ended("job.rebuilt", &[("prompts", &self.language.count("week.prompts", prompts))])
        } else {
            let found = grouped(report.files_found as i64);
            let changed = grouped(report.files_changed as i64);
            self.ended("job.swept", &[("found", &found), ("changed", &changed)])
        };

        let mut lines = vec![summary];
        if !report.rescued.is_empty() {
            lines.push(self.language.count("job.rescued", report.rescued.len()));
        }
        lines.extend(report.problems.iter().map(problem_line));
        Ok(lines)
    }

    async fn check(&self) -> Vec<String> {
        let found = checkup(self.service().locations()).await;
        if found.problems.is_empty() {
            return vec![self.ended("job.checked", &[])];
        }
        let tag = self.language.tag();
        let mut lines = vec![self.ended("job.check_failed", &[])];
        lines.extend(found.problems.iter().map(|problem| format!("{} {}", problem.message(tag), problem.fix(tag))));
        let damaged = found.inventory.map(|inventory| inventory.damaged_files).unwrap_or_default();
        lines.extend(damaged.iter().map(|key| format!("`{}`", archived_path(self.service().locations(), key))));
        lines
    }

    async fn turn_meaning_on(&self) -> Result<()> {
        // The download is over in a moment, so only the turns count.
        let show = |step: MeaningStep| {
            if let MeaningStep::Vectors { done, total } = step {
                let percent = Some((100 * done / total.max(1)) as u8);
                self.backend.report(Job::Meaning, JobState::Running { percent });
            }
        };
        self.service().turn_meaning_on(None, &show).await
    }

    async fn sync(&self) -> Result<Vec<String>> {
        let Some(report) = self.service().sync().await? else { return Ok(Vec::new()) };
        let sent = size(report.bytes_sent);
        let received = size(report.bytes_received);
        let summary = self.ended("job.synced", &[("sent", &sent), ("received", &received)]);
        Ok([vec![summary], report.problems].concat())
    }

    async fn erase(&self, subject: Subject, cleans_sources: bool) -> Result<Vec<String>> {
        let service = self.service();
        service.sweep(SweepDepth::Changes).await?;
        let request = ForgetRequest { subject: Some(subject), cleans_sources, ..ForgetRequest::default() };
        let forgotten = service.forget(&service.plan_forget(request).await?).await?;

        let mut lines = vec![self.ended("job.erased", &[])];
        let sources_key = if cleans_sources { "job.sources_cleaned" } else { "job.sources_holding" };
        for (key, paths) in [(sources_key, &forgotten.sources), ("job.databases_holding", &forgotten.databases)] {
            if !paths.is_empty() {
                lines.push(self.language.count(key, paths.len()));
            }
        }
        lines.extend(forgotten.databases.iter().map(|path| format!("`{}`", path.display())));
        lines.extend(forgotten.problems.iter().map(problem_line));
        Ok(lines)
    }
}

fn problem_line(problem: &recall_ingest::Problem) -> String {
    format!("`{}` {}", problem.path, problem.message)
}
