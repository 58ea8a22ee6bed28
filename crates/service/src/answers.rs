//! Answers that go beyond a turn. Each is held to the caller's project, and an agent's questions are logged.

use std::path::Path;

use recall_answers::{Command, Decided, Fix, Lesson};
use recall_insight::{
    blame::find_file,
    versions::{TurnVersions, Version, versions},
};
use recall_memory::Handoff;
use recall_model::{Filter, SessionKey};
use recall_store::{Error, Page, Resolved, Result};
use serde::Deserialize;

use crate::{Listed, Visit};

const ONLY_TO_COUNT: Page = Page { offset: 0, limit: 0 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Before,
    After,
}

pub struct FileVersions {
    pub path: String,
    /// Oldest first. Their bytes leave only through [`Visit::bytes_of`].
    pub turns: Vec<TurnVersions>,
    /// How many turns changed it, with those that were not asked for.
    pub total: usize,
}

impl Visit {
    pub async fn fix(&self, error: &str, filter: Filter, page: Page) -> Result<Listed<Fix>> {
        let find = |filter: Filter, page: Page| async move { recall_answers::fix(self, error, &filter, page).await };
        let listed = self.list_answers(filter, page, find).await?;
        self.log_search(error, listed.items.iter().map(|fix| fix.turn.id.to_string()).collect()).await;
        Ok(listed)
    }

    pub async fn commands(&self, words: &str, filter: Filter, page: Page) -> Result<Listed<Command>> {
        let find =
            |filter: Filter, page: Page| async move { recall_answers::commands(self, words, &filter, page).await };
        let listed = self.list_answers(filter, page, find).await?;
        self.log_search(words, listed.items.iter().map(|command| command.turn_id.to_string()).collect()).await;
        Ok(listed)
    }

    pub async fn decisions(&self, words: &str, filter: Filter, page: Page) -> Result<Listed<Decided>> {
        let find = |filter: Filter, page: Page| async move {
            let all = recall_answers::decisions(self, words, &filter).await?;
            let total = all.len();
            Ok((all.into_iter().skip(page.offset).take(page.limit).collect(), total))
        };
        let listed: Listed<Decided> = self.list_answers(filter, page, find).await?;
        self.log_search(words, listed.items.iter().map(|decided| decided.turn_id.to_string()).collect()).await;
        Ok(listed)
    }

    /// Asks in the caller's project, and counts in the others. `find` gives one page, and how many there are on all.
    async fn list_answers<T, Found>(
        &self,
        filter: Filter,
        page: Page,
        find: impl Fn(Filter, Page) -> Found,
    ) -> Result<Listed<T>>
    where
        Found: Future<Output = Result<(Vec<T>, usize)>>,
    {
        let filter = filter.scoped(self.own_project());
        let other_projects = filter.elsewhere();
        let (items, total) = find(filter, page).await?;
        let (_, elsewhere) = match other_projects {
            Some(filter) => find(filter, ONLY_TO_COUNT).await?,
            None => (Vec::new(), 0),
        };
        Ok(Listed { items, total, elsewhere })
    }

    pub async fn lessons(&self, filter: Filter) -> Result<Vec<Lesson>> {
        recall_answers::lessons(self, &filter.scoped(self.own_project())).await
    }

    /// It is meant for an agent, so it is always redacted.
    pub async fn handoff(&self, session: &SessionKey) -> Result<Handoff> {
        let filter = self.part_of_session(session).await?;
        self.log_reading(&session.session_id, &session.session_id).await;
        recall_memory::handoff(&self.redacted()?, &filter).await
    }

    /// The same for the latest session of a project that was named.
    pub async fn latest_handoff_in(&self, project: &str) -> Result<Handoff> {
        let in_project = Filter { project: Some(project.to_owned()), ..Filter::default() }.scoped(None);
        let Some(latest) = self.sessions(&in_project, Page::new(0, 1)).await?.pop() else {
            return Err(Error::refused("that project has no session", "`recall projects` lists the projects."));
        };
        self.log_reading(&latest.session_id, &latest.session_id).await;
        recall_memory::handoff(&self.redacted()?, &Filter { session: Some(latest.key()), ..in_project }).await
    }

    /// `typed` is a path from `cwd`, or the end of one. It gives those of the `latest` turns.
    pub async fn file_versions(&self, cwd: &Path, typed: &str, latest: usize) -> Result<FileVersions> {
        let place = find_file(self, cwd, typed, &self.scope()).await?;
        let (mut turns, total) = versions(self, &place, latest).await?;
        for own in &mut turns {
            let veil = self.source(&own.turn.id).await?.veil;
            for edit in &mut own.edits {
                veil.apply_to_change(&mut edit.change);
            }
        }
        self.log_search(typed, turns.iter().map(|own| own.turn.id.to_string()).collect()).await;
        Ok(FileVersions { path: place.path.to_string_lossy().into_owned(), turns, total })
    }

    /// The turn that `id` names. For a session, its first that changed the file, or its last.
    pub async fn turn_among<'a>(&self, file: &'a FileVersions, id: &str, side: Side) -> Result<&'a TurnVersions> {
        let resolved = self.resolve(id).await?;
        let whole_id = match &resolved {
            Resolved::Turn(id) => Some(self.turn(id).await?.id),
            Resolved::Session(_) => None,
        };
        let mut named = file.turns.iter().filter(|own| match &resolved {
            Resolved::Turn(_) => Some(&own.turn.id) == whole_id.as_ref(),
            Resolved::Session(session) => own.turn.session() == *session,
        });
        let found = if side == Side::Before { named.next() } else { named.next_back() };
        found.ok_or_else(|| {
            Error::refused(format!("{id} did not change {}", file.path), "Without an id, it lists the turns that did.")
        })
    }

    /// `None` if the history cannot prove that version. One with a secret in it is refused unless the visit is raw,
    /// since redacting it would give another file.
    pub async fn bytes_of<'a>(&self, own: &'a TurnVersions, side: Side) -> Result<Option<&'a [u8]>> {
        let version = side.of(own);
        if *version == Version::Missing {
            let problem = if side == Side::Before {
                "the file did not exist before that turn"
            } else {
                "that turn deleted the file"
            };
            return Err(Error::refused(problem, "Without an id, it lists the versions."));
        }
        let Some(bytes) = version.bytes() else { return Ok(None) };

        let text = String::from_utf8_lossy(bytes);
        if self.source(&own.turn.id).await?.veil.shown(text.to_string()) != text {
            return Err(Error::refused(
                "that version holds what looks like a secret",
                "Add --raw to get it as it was.",
            ));
        }
        Ok(Some(bytes))
    }
}

impl Side {
    pub fn of(self, own: &TurnVersions) -> &Version {
        match self {
            Self::Before => &own.before,
            Self::After => &own.after,
        }
    }
}
