//! Where a session is, and what it may be told.

use std::{collections::HashSet, path::Path};

use recall_config::{Folder, MemorySettings};
use recall_history::Redacted;
use recall_model::{Document, SessionKey, TurnSummary};
use recall_store::{Reader, Result, library::Kind, repository::project_of};

pub struct Scope<'a> {
    pub history: &'a Redacted,
    pub settings: &'a MemorySettings,
    /// `None` for a preview.
    pub session: Option<&'a SessionKey>,
    pub project: String,
    /// The session is in the home folder, or at the root.
    pub is_outside_project: bool,
    muted: HashSet<String>,
    /// The sources that this session has been told of already, and the words that it was told.
    told: HashSet<String>,
    told_texts: HashSet<String>,
}

/// The project that a session started in `cwd` belongs to.
pub async fn project_at(reader: &Reader, cwd: &str) -> Result<String> {
    let folder = match project_of(cwd.as_ref(), &reader.locations.home) {
        Some(repository) => repository.to_string_lossy().into_owned(),
        None => cwd.to_owned(),
    };
    reader.project_at(&folder).await
}

/// The same, but `None` in the home folder or at the root.
pub async fn own_project(reader: &Reader, cwd: &Path) -> Result<Option<String>> {
    let cwd = cwd.to_string_lossy();
    if is_outside_project(&cwd, &reader.locations.home) {
        return Ok(None);
    }
    project_at(reader, &cwd).await.map(Some)
}

pub fn is_outside_project(cwd: &str, home: &Path) -> bool {
    Folder::at(cwd).is(&Folder::at(home)) || Path::new(cwd).parent().is_none()
}

impl<'a> Scope<'a> {
    pub async fn new(
        history: &'a Redacted,
        settings: &'a MemorySettings,
        session: Option<&'a SessionKey>,
        cwd: &str,
    ) -> Result<Self> {
        let muted = history.library.facts(Kind::Muted).await?.into_iter().map(|fact| fact.subject).collect();
        let mut told = HashSet::new();
        let mut told_texts = HashSet::new();
        if session.is_some() {
            let log = history.library.recalls(session, 0).await?;
            for injection in log.into_iter().filter(|recall| recall.kind.is_injection()) {
                told.extend(injection.sources);
                told_texts.insert(injection.text);
            }
        }

        let is_outside_project = is_outside_project(cwd, &history.locations.home);
        let project = project_at(history, cwd).await?;
        Ok(Self { history, settings, session, project, is_outside_project, muted, told, told_texts })
    }

    /// For after compaction, when the agent no longer knows of them, and for saying something new of them.
    pub fn allow_told_sources(&mut self) {
        self.told.clear();
    }

    pub fn was_told(&self, text: &str) -> bool {
        self.told_texts.contains(text)
    }

    pub fn is_muted(&self, source: &str) -> bool {
        self.muted.contains(source)
    }

    pub fn allows_turn(&self, turn: &TurnSummary) -> bool {
        let is_in_place = !turn.is_typed_elsewhere || self.settings.all_projects;
        !turn.rewound
            && is_in_place
            && self.allows_session(&turn.session(), &turn.project)
            && self.allows(turn.id.as_str())
    }

    pub fn allows_session(&self, session: &SessionKey, project: &str) -> bool {
        // The first release muted a session by its id alone.
        let names = [&session.to_string(), &session.session_id, project];
        Some(session) != self.session
            && names.iter().all(|name| self.allows(name))
            && !self.history.exclusions().hold(project)
    }

    pub fn allows_document(&self, document: &Document) -> bool {
        self.allows(&document.id) && self.allows(&document.project)
    }

    fn allows(&self, name: &str) -> bool {
        let is_excluded = |exclusion: &String| self.is_excluded_by(name, exclusion);
        !self.muted.contains(name) && !self.told.contains(name) && !self.settings.exclude.iter().any(is_excluded)
    }

    /// An exclusion is a folder that holds `name`, or any part of `name`.
    fn is_excluded_by(&self, name: &str, exclusion: &str) -> bool {
        let exclusion = self.history.locations.expand(exclusion.as_ref());
        if exclusion.is_absolute() && Folder::at(&exclusion).contains(&Folder::named(name)) {
            return true;
        }
        let part = exclusion.to_string_lossy();
        !part.is_empty() && name.contains(&*part)
    }
}
