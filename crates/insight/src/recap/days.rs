//! What got done, by day and project.

use std::{collections::BTreeMap, path::Path};

use recall_answers::Progress;
use recall_config::dates;
use recall_history::History;
use recall_model::{Commit, DAY, Filter, Millis, TurnId, TurnSummary};
use recall_store::{DeedsWanted, Page, Result, TurnDeeds};

use crate::git::{self, LoggedCommit, is_same_file};

pub struct Day {
    /// Local, as `2026-03-01`.
    pub date: String,
    pub projects: Vec<ProjectDay>,
}

#[derive(Default)]
pub struct ProjectDay {
    pub path: String,
    pub name: String,
    pub sessions: Vec<SessionDay>,
    /// The person's own, which touch no session's files.
    pub other_commits: Vec<Commit>,
}

pub struct SessionDay {
    /// Its turns of that day, oldest first.
    pub turns: Vec<TurnSummary>,
    pub progress: Progress,
    /// How many of its files git says are still not committed.
    pub uncommitted: usize,
}

/// The start of the last day before today on which anything was done, or else of today.
pub async fn last_working_day(history: &History, filter: &Filter) -> Result<Millis> {
    let today = dates::last_days(1);
    let earlier = history.turns(&Filter { before: Some(today), ..filter.clone() }, Page::new(0, 1)).await?;
    Ok(earlier.first().and_then(|turn| dates::since(&date_of(turn.at)).ok()).unwrap_or(today))
}

/// Oldest first.
pub async fn days(history: &History, filter: &Filter) -> Result<Vec<Day>> {
    let (turns, deeds) = futures::try_join!(history.turns(filter, Page::ALL), history.deeds(filter, DeedsWanted::All))?;
    let mut deeds: BTreeMap<TurnId, TurnDeeds> = deeds.into_iter().map(|own| (own.id.clone(), own)).collect();

    let mut by_project: BTreeMap<String, BTreeMap<String, ProjectDay>> = BTreeMap::new();
    for turn in turns.into_iter().rev().filter(|turn| !turn.rewound) {
        let day = by_project.entry(turn.project.clone()).or_default().entry(date_of(turn.at)).or_default();
        day.add(turn);
    }

    let mut by_date: BTreeMap<String, Vec<ProjectDay>> = BTreeMap::new();
    for (path, mut days) in by_project {
        for session in days.values_mut().flat_map(|day| &mut day.sessions) {
            let own: Vec<TurnDeeds> = session.turns.iter().filter_map(|turn| deeds.remove(&turn.id)).collect();
            session.progress = Progress::of(&session.turns, &own);
        }
        if Path::new(&path).join(".git").exists() {
            add_own_commits(history, Path::new(&path), filter, &mut days);
            count_uncommitted(Path::new(&path), &mut days);
        }
        for (date, day) in days {
            by_date.entry(date).or_default().push(day);
        }
    }
    Ok(by_date.into_iter().map(|(date, projects)| Day { date, projects }).collect())
}

fn date_of(at: Millis) -> String {
    dates::local(at).date().to_string()
}

impl ProjectDay {
    fn add(&mut self, turn: TurnSummary) {
        self.path.clone_from(&turn.project);
        self.name.clone_from(&turn.project_name);
        match self.sessions.iter_mut().find(|session| session.turns[0].session() == turn.session()) {
            Some(session) => session.turns.push(turn),
            None => self.sessions.push(SessionDay { turns: vec![turn], progress: Progress::default(), uncommitted: 0 }),
        }
    }
}

impl SessionDay {
    fn has_changed(&self, in_repository: &str) -> bool {
        self.progress.files.iter().any(|changed| is_same_file(changed, in_repository))
    }

    fn may_have_led_to(&self, commit: &LoggedCommit) -> bool {
        let began = self.turns[0].at;
        (began..began + 2 * DAY).contains(&commit.at) && commit.files.iter().any(|file| self.has_changed(file))
    }
}

/// Those that the person made by hand. Each goes to the last session before it that changed one of its files.
fn add_own_commits(history: &History, repository: &Path, filter: &Filter, days: &mut BTreeMap<String, ProjectDay>) {
    let Some(first) = days.values().next() else { return };
    let path = first.path.clone();
    let name = first.name.clone();
    for logged in own_commits(repository, filter) {
        let commit = Commit { id: logged.id.clone(), subject: history.shown(logged.subject.clone()) };
        let mut sessions: Vec<&mut SessionDay> = days.values_mut().flat_map(|day| &mut day.sessions).collect();
        let mut known = sessions.iter_mut().flat_map(|session| &mut session.progress.commits);
        if let Some(same) = known.find(|known| known.subject == commit.subject) {
            *same = commit;
        } else if let Some(session) = sessions.into_iter().rfind(|session| session.may_have_led_to(&logged)) {
            session.progress.commits.push(commit);
        } else {
            let new_day = || ProjectDay { path: path.clone(), name: name.clone(), ..ProjectDay::default() };
            days.entry(date_of(logged.at)).or_insert_with(new_day).other_commits.push(commit);
        }
    }
}

fn own_commits(repository: &Path, filter: &Filter) -> Vec<LoggedCommit> {
    let period = filter.since.unwrap_or(0)..filter.before.unwrap_or(Millis::MAX);
    let since = format!("--since=@{}", period.start / 1000);
    // With no address set, every commit is taken for the person's.
    let address = git::ask(repository, &["config", "user.email"]).unwrap_or_default();
    let author = format!("--author={}", address.trim());
    let mut commits = git::log(repository, &["--branches", "--fixed-strings", &author, &since]).unwrap_or_default();
    commits.retain(|commit| period.contains(&commit.at));
    commits
}

/// A file counts for the last session that changed it.
fn count_uncommitted(repository: &Path, days: &mut BTreeMap<String, ProjectDay>) {
    let status = git::ask(repository, &["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
    for file in status.unwrap_or_default().split('\0').filter_map(|entry| entry.get("XY ".len()..)) {
        let mut sessions = days.values_mut().flat_map(|day| &mut day.sessions);
        if let Some(session) = sessions.rfind(|session| session.has_changed(file)) {
            session.uncommitted += 1;
        }
    }
}
