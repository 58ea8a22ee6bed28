//! One caller's look at the history: how current it is, what it hides, and which project it is held to.

use std::{
    ops::Deref,
    path::{Path, PathBuf},
};

use futures::future::BoxFuture;
use recall_config::Config;
use recall_history::{History, OpenTurn, Redacted, Results, Search, Verbatim};
use recall_memory::answers::Asker;
use recall_model::{Filter, SessionKey, SessionSummary, TurnId, TurnSummary};
use recall_store::{Error, Page, Result, repository::project_of};

use crate::Service;

#[derive(Clone, Debug)]
pub struct ReadRequest {
    pub caller: Caller,
    pub freshness: Freshness,
    /// Unless this is set, the answer is from the index as it is.
    pub may_sweep: bool,
    /// Secrets are shown, and not redacted.
    pub is_raw: bool,
}

#[derive(Clone, Debug)]
pub enum Caller {
    /// The command line, with no sign of an agent.
    Terminal,
    /// The app, or a script over HTTP.
    Browser,
    /// It is answered from the project that it works in, unless it names another.
    Agent { name: String, cwd: PathBuf },
}

/// How much sweeping an answer is worth. None of these finishes a `forget`, which erases and rebuilds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// A second or so, for a search or a list. Past that it says that it is behind.
    Recent,
    /// A whole sweep.
    Complete,
    /// A whole sweep that could read every file, for a total or an export.
    Whole,
}

/// Whatever it has no method for is asked of the history itself.
pub struct Visit {
    pub(crate) service: Service,
    pub(crate) caller: Caller,
    history: History,
    config: Config,
    own_project: Option<String>,
}

/// A page of a list.
pub struct Listed<T> {
    pub items: Vec<T>,
    /// On all pages.
    pub total: usize,
    /// How many more there are in other projects, for a caller that is held to its own.
    pub elsewhere: usize,
}

impl ReadRequest {
    /// The server sweeps on its own, so its requests need not.
    pub fn from_browser(is_raw: bool) -> Self {
        Self { caller: Caller::Browser, freshness: Freshness::Recent, may_sweep: false, is_raw }
    }
}

impl Service {
    /// [`Self::read`] does this, and also heals a damaged index.
    // Boxed, or each crate that awaits it would compile all of it again.
    pub fn visit<'a>(&'a self, request: &'a ReadRequest) -> BoxFuture<'a, Result<Visit>> {
        Box::pin(async move {
            self.freshen(request.freshness, request.may_sweep).await?;
            let reader = self.store.reader();
            let history = if request.is_raw { Verbatim::of(reader)?.into() } else { Redacted::of(reader)?.into() };
            let own_project = match &request.caller {
                Caller::Agent { cwd, .. } => recall_memory::own_project(reader, cwd).await?,
                Caller::Terminal | Caller::Browser => None,
            };
            Ok(Visit {
                service: self.clone(),
                caller: request.caller.clone(),
                history,
                config: self.last_good_config(),
                own_project,
            })
        })
    }
}

impl Visit {
    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The project that the caller is held to.
    pub fn own_project(&self) -> Option<&str> {
        self.own_project.as_deref()
    }

    /// Lets pass what the caller is answered from, unless it asks for more.
    pub fn scope(&self) -> Filter {
        Filter::default().scoped(self.own_project())
    }

    /// For text that is to go to an agent, whoever asked and however.
    pub fn redacted(&self) -> Result<Redacted> {
        Redacted::of(&self.history)
    }

    /// Gives short answers for a model's context.
    pub fn asker(&self) -> Result<Asker> {
        Ok(Asker { history: self.redacted()?, project: self.own_project.clone() })
    }

    /// Work that no prompt started is listed only to those who ask for what they have marked.
    pub fn listing_filter(&self, filter: Filter) -> Filter {
        let asks_for_marked = filter.bookmarked || filter.deleted || !filter.tags.is_empty();
        Filter { only_prompts: !asks_for_marked, ..filter.scoped(self.own_project()) }
    }

    pub async fn list_turns(&self, filter: Filter, page: Page) -> Result<Listed<TurnSummary>> {
        let filter = self.listing_filter(filter);
        let items = self.turns(&filter, page).await?;
        let total = if is_all(&items, page) { items.len() } else { self.count_turns(&filter).await? };
        let elsewhere = self.count_turns_elsewhere(&filter).await?;
        Ok(Listed { items, total, elsewhere })
    }

    pub async fn list_sessions(&self, filter: Filter, page: Page) -> Result<Listed<SessionSummary>> {
        let filter = filter.scoped(self.own_project());
        let items = self.sessions(&filter, page).await?;
        let total = if is_all(&items, page) { items.len() } else { self.count_sessions(&filter).await? };
        let elsewhere = match filter.elsewhere() {
            Some(other_projects) => self.count_sessions(&other_projects).await?,
            None => 0,
        };
        Ok(Listed { items, total, elsewhere })
    }

    /// `search`, held to the caller's project.
    pub fn scoped(&self, search: Search) -> Search {
        Search { own_project: self.own_project.clone(), ..search }
    }

    /// The same, and with what its words mean if search by meaning is on.
    pub async fn prepared(&self, search: &Search) -> Search {
        let mut search = self.scoped(search.clone());
        search.manner.meaning = self.service.meaning_of(&search).await;
        search
    }

    pub async fn search(&self, search: &Search, page: Page) -> Result<Results> {
        let results = self.prepared(search).await.run(self, &self.config, page).await?;
        self.log_search(&search.text, results.hits.iter().map(|hit| hit.turn.id.to_string()).collect()).await;
        Ok(results)
    }

    /// Picks a session's turns. If some are in the project that the caller is held to, it picks only those.
    pub async fn part_of_session(&self, session: &SessionKey) -> Result<Filter> {
        if self.own_project.is_none() {
            return Ok(Filter::of_session(session));
        }
        let in_own_project = Filter::of_session(session).scoped(self.own_project());
        let has_own_turns = self.count_turns(&in_own_project).await? > 0;
        Ok(if has_own_turns { in_own_project } else { Filter::of_session(session) })
    }

    /// The turns of such a `part`, in the order that they were typed.
    pub async fn list_session_turns(&self, part: &Filter) -> Result<Listed<TurnSummary>> {
        let mut items = self.turns(part, Page::ALL).await?;
        items.reverse();
        Ok(Listed { total: items.len(), items, elsewhere: self.count_turns_elsewhere(part).await? })
    }

    async fn count_turns_elsewhere(&self, filter: &Filter) -> Result<usize> {
        match filter.elsewhere() {
            Some(other_projects) => self.count_turns(&other_projects).await,
            None => Ok(0),
        }
    }

    /// The latest session of the project that `cwd` is in, or of all outside one.
    pub async fn last_session(&self, cwd: &Path) -> Result<SessionKey> {
        let project = recall_memory::own_project(self, cwd).await?;
        let is_repository = project_of(cwd, &self.locations.home).is_some();
        let latest = Page::new(0, 1);
        let mut found = self.sessions(&Filter::default().scoped(project.as_deref()), latest).await?;
        if found.is_empty() && !is_repository && self.own_project.is_none() {
            found = self.sessions(&Filter::default(), latest).await?;
        }
        let none = || Error::refused("there is no session here yet", "Give an id from `recall list`.");
        found.first().map(SessionSummary::key).ok_or_else(none)
    }

    /// A turn in the trash is shown only to a person who asked for the text as it is.
    pub async fn open_turn(&self, id: &TurnId) -> Result<OpenTurn> {
        let is_deleted = self.turn(id).await?.deleted;
        let opened = match &self.caller {
            Caller::Agent { .. } if is_deleted => self.redacted()?.open_turn(id).await?,
            Caller::Terminal | Caller::Browser if is_deleted && self.is_redacted() => {
                let hint = format!("`recall show {id} --raw` shows it, and `recall undelete {id}` brings it back.");
                return Err(Error::refused("that turn was deleted", hint));
            }
            _ => self.history.open_turn(id).await?,
        };
        self.log_reading(id.as_str(), id.as_str()).await;
        Ok(opened)
    }
}

impl Deref for Visit {
    type Target = History;

    fn deref(&self) -> &History {
        &self.history
    }
}

/// A reader cannot write down the damage that it met in the archive, so that is done here.
impl Drop for Visit {
    fn drop(&mut self) {
        if let Err(error) = self.service.store.archive.record_damage_met() {
            tracing::warn!("damage in the archive could not be recorded: {error}");
        }
    }
}

/// Whether a page is the whole list, which then need not be counted.
fn is_all<T>(items: &[T], page: Page) -> bool {
    page.offset == 0 && items.len() < page.limit
}
