//! What every page shows of the history as a whole: its counts, its groups and its problems.

use recall_history::roots::{Root, roots, roots_in_use};
use recall_ingest::Progress;
use recall_model::Filter;
use recall_setup::install::Installed;
use recall_store::Result;

use super::{Request, failures};
use crate::{
    data::{Failure, Overview, SourceFolder},
    page_data::{settings::Capture, status::Groups},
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
            is_known: true,
            prompts: projects.iter().map(|project| project.prompts as usize).sum(),
            sessions,
            bookmarks,
            deleted,
            projects,
            tags,
            machines,
            agents: visit.service().store().reader().index.agents().await?,
            excluded_turns: excluded_turns.len(),
            older_tools: self.older_tools(),
            importing: progress.map(percent_done),
            problems: self.problems(),
            sources: self.sources(),
            agents_captured: self.capture().agents.len(),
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

    fn older_tools(&self) -> Vec<String> {
        if self.backend.is_demo {
            return Vec::new();
        }
        let waiting = recall_ingest::older::waiting(&self.visit().locations);
        waiting.iter().map(|found| found.tool.title().to_owned()).collect()
    }

    pub(super) fn problems(&self) -> Vec<Failure> {
        let activity = self.backend.activity.borrow();
        activity.problems.iter().map(|problem| failures::of_problem(problem, self.language)).collect()
    }

    /// With no agent here, it is every place where one was looked for.
    pub(super) fn sources(&self) -> Vec<SourceFolder> {
        let visit = self.visit();
        let mut shown = roots_in_use(&visit.locations, visit.config());
        if shown.is_empty() {
            shown = roots(&visit.locations, visit.config());
        }
        shown.iter().map(source_folder).collect()
    }

    pub(super) fn capture(&self) -> Capture {
        let locations = &self.visit().locations;
        let Some(installed) = Installed::find(locations) else { return Capture::default() };
        Capture {
            is_installed: true,
            agents: installed.capturing(locations).iter().map(|agent| agent.title().to_owned()).collect(),
            has_hourly_sweep: installed.has_sweeper(),
            to_do: installed.to_do(locations),
        }
    }
}

pub fn source_folder(root: &Root) -> SourceFolder {
    SourceFolder {
        agent: root.agent.title().to_owned(),
        path: root.path.display().to_string(),
        exists: root.path.is_dir(),
    }
}

/// It stops at 99, because the sweep is still running.
fn percent_done(progress: Progress) -> u8 {
    let percent = 100 * progress.bytes_done / progress.bytes.max(1);
    percent.min(99) as u8
}
