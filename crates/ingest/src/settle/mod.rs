//! Makes one story of each session that changed: its sightings joined, its subagents attached, its
//! title and project known. A session is always settled whole, so the order of arrival cannot matter.

mod gone_folders;
mod join;
pub mod projects;
mod sightings;
mod subagents;

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use projects::{Project, Projects};
use recall_config::Folder;
use recall_model::TurnId;
use recall_store::{
    Prompts, Result, Store,
    index::{
        Index, ResponseText, SessionState, Settled, SettledSession, Settlement, SightingState, TranscriptState,
        TurnRow, TurnState, TurnUpdate,
    },
    search::Tokenizer,
};
use sightings::{Anchor, join_sightings, unwrap_prompts};
pub use subagents::subagent_turn_id;

/// In the middle of a sweep, the settler rests this many times as long as it last worked.
const REST_FACTOR: u32 = 4;

pub struct Settler<'a> {
    store: &'a Store,
    index: &'a Index,
    tokenizer: Tokenizer,
    /// Loaded when there is a session to settle.
    projects: Option<Projects<'a>>,
    rest_until: Instant,
}

impl<'a> Settler<'a> {
    pub fn new(store: &'a Store, index: &'a Index) -> Self {
        Self { store, index, tokenizer: Tokenizer::default(), projects: None, rest_until: Instant::now() }
    }

    /// For the middle of a sweep, where settling one huge session over and over must not take over.
    pub async fn settle_now_and_then(&mut self) -> Result<usize> {
        let started = Instant::now();
        if started < self.rest_until {
            return Ok(0);
        }
        let settled = self.settle_changed().await?;
        self.rest_until = Instant::now() + REST_FACTOR * started.elapsed();
        Ok(settled)
    }

    /// Returns how many sessions were settled.
    pub async fn settle_all(&mut self) -> Result<usize> {
        let count = self.settle_changed().await?;
        // Only now is every project known that a folder which is gone may belong to.
        if let Some(projects) = &mut self.projects
            && gone_folders::place(self.store, self.index, projects).await?
        {
            self.projects = None;
            self.settle_changed().await?;
        }
        Ok(count)
    }

    async fn settle_changed(&mut self) -> Result<usize> {
        let mut count = 0;
        loop {
            let mut sessions = self.index.unsettled().await?;
            if sessions.is_empty() {
                return Ok(count);
            }
            let projects = match &mut self.projects {
                Some(projects) => projects,
                unloaded => unloaded.insert(Projects::load(self.store).await?),
            };
            let mut settlement = Settlement::default();
            for session in &mut sessions {
                unwrap_prompts(session);
                settle(session, projects, &mut self.tokenizer, &mut settlement);
            }
            projects.save().await?;
            self.index.settle(settlement, &mut self.tokenizer).await?;
            count += sessions.len();
        }
    }
}

fn settle(session: &SessionState, projects: &mut Projects<'_>, tokenizer: &mut Tokenizer, out: &mut Settlement) {
    let mut anchors = join_sightings(session, out);
    subagents::attach(session, &mut anchors, out);
    let project = sessions_project(session, projects);
    let renamed = session.transcripts.iter().filter(|file| file.is_superseded);
    let former_paths: Vec<String> = renamed.map(|file| projects.of(file.file.machine(), &file.cwd).path).collect();
    let mut before: HashMap<&TurnId, &TurnState> = session.turns.iter().map(|turn| (&turn.prompt.id, turn)).collect();
    let rewound: HashSet<&TurnId> = session.transcripts.iter().flat_map(|file| &file.rewound).collect();
    let mut prompts = Prompts::default();
    for anchor in &anchors {
        let id = &anchor.prompt.id;
        let turn = before.remove(id);
        let is_undone = turn.is_some_and(|turn| session.transcripts.iter().any(|file| undoes(file, turn)));
        let standing = TurnUpdate {
            key: id.clone(),
            shown_id: anchor.shown_id.clone(),
            rewound: is_undone || rewound.contains(id),
            ..whereabouts(anchor, &project, &former_paths, projects)
        };
        let texts = if standing.own_project.is_some() { &mut prompts.gone } else { &mut prompts.kept };
        texts.push(anchor.prompt.text.clone());

        if turn.is_none()
            && let Some(sighting) = anchor.sighting
        {
            let row = TurnRow::new(sighting.prompt.clone(), session.key.clone(), sighting.machine.clone());
            let row = TurnRow { has_prompt: anchor.has_prompt, ended_at: anchor.ended_at, ..row };
            out.new_turns.push(row.with_text(&ResponseText::default(), tokenizer));
        }
        let as_written = TurnUpdate { key: id.clone(), shown_id: id.clone(), ..TurnUpdate::default() };
        if standing != *turn.map_or(&as_written, |turn| &turn.standing) {
            out.turns.push(standing);
        }
    }
    out.removed_turns.extend(before.into_keys().cloned());
    let settled = summary(session, &anchors, project, prompts);
    out.sessions.push(SettledSession { key: session.key.clone(), settled });
}

fn summary(session: &SessionState, anchors: &[Anchor<'_>], project: Project, prompts: Prompts) -> Settled {
    let starts = || anchors.iter().map(|anchor| anchor.prompt.at);
    let ends = anchors.iter().map(|anchor| anchor.ended_at);
    let title = given_title(session, anchors.iter().any(|anchor| anchor.has_prompt));
    Settled {
        project: project.path,
        title: prompts.title(title.text, title.is_chosen, session.secrets.clone()),
        has_chosen_title: title.is_chosen,
        started_at: starts().min().unwrap_or(0),
        ended_at: starts().chain(ends).max().unwrap_or(0),
        turn_count: anchors.len(),
        forked_from: session.transcripts.iter().find_map(|file| file.forked_from.clone()),
    }
}

/// That of its first folder.
fn sessions_project(session: &SessionState, projects: &mut Projects<'_>) -> Project {
    let own_files = session.transcripts.iter().filter(|file| file.subagent_id.is_none() && !file.is_superseded);
    let of_files = own_files.map(|file| (file.file.machine(), &file.cwd));
    let of_turns = session.turns.iter().map(|turn| (turn.machine.as_str(), &turn.prompt.cwd));
    let of_sightings =
        session.sightings.iter().map(|SightingState { seen, .. }| (seen.machine.as_str(), &seen.prompt.cwd));
    let first = of_files.chain(of_turns).chain(of_sightings).find(|(_, folder)| !folder.is_empty());
    let Some((machine, folder)) = first else { return Project::default() };
    projects.of(machine, folder)
}

/// Whether a turn was typed outside its session's project, and if so, in which repository. The project had
/// `former_paths` before it was renamed.
fn whereabouts(
    anchor: &Anchor<'_>,
    sessions: &Project,
    former_paths: &[String],
    projects: &mut Projects<'_>,
) -> TurnUpdate {
    if anchor.prompt.cwd.is_empty() {
        return TurnUpdate::default();
    }
    let own = projects.of(anchor.machine, &anchor.prompt.cwd);
    if own.path == sessions.path || former_paths.contains(&own.path) {
        return TurnUpdate::default();
    }
    let is_inside = Folder::named(&sessions.path).contains(&Folder::named(&own.path));
    // A submodule or a vendored checkout is part of the repository around it.
    if own.is_repository && !(is_inside && sessions.is_repository) {
        TurnUpdate { own_project: Some(own.path), ..TurnUpdate::default() }
    } else {
        TurnUpdate { is_typed_elsewhere: !is_inside, ..TurnUpdate::default() }
    }
}

/// An agent may rewind by starting a file that continues from the middle of the last one.
fn undoes(file: &TranscriptState, turn: &TurnState) -> bool {
    let Some(from) = file.undoes_from else { return false };
    file.first_at > turn.prompt.at && turn.ordinal.is_some_and(|ordinal| ordinal >= from)
}

/// The title that the agent or the person gave.
#[derive(Default)]
struct GivenTitle<'a> {
    text: Option<&'a str>,
    /// It was the person.
    is_chosen: bool,
}

/// A subagent's title, which is its task, stands only for a session without prompts.
fn given_title(session: &SessionState, has_prompts: bool) -> GivenTitle<'_> {
    if let Some(listed) = &session.listed_title {
        let lists = recall_agents::of(session.key.agent).lists();
        let is_chosen = lists.is_some_and(|lists| lists.lists_chosen_titles());
        return GivenTitle { text: Some(listed), is_chosen };
    }
    let may_name = |file: &&TranscriptState| file.title.is_some() && (file.subagent_id.is_none() || !has_prompts);
    let titled = session.transcripts.iter().filter(may_name);
    match titled.max_by_key(|file| (file.subagent_id.is_none(), file.title_is_custom)) {
        Some(file) => GivenTitle { text: file.title.as_deref(), is_chosen: file.title_is_custom },
        None => GivenTitle::default(),
    }
}
