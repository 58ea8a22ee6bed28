//! Makes one story of each session that changed: its sightings joined, its subagents attached, its
//! title and project known. A session is always settled whole, so the order of arrival cannot matter.

mod join;
pub mod projects;

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use join::Partner;
use projects::{Project, Projects};
use recall_config::Folder;
use recall_model::{MINUTE, Millis, Prompt, TurnId};
use recall_store::{
    Prompts, Result, Store,
    index::{
        Index, MatchedBy, ResponseText, SessionState, Settled, SettledSession, Settlement, Sighting, SightingSource,
        SightingState, SightingUpdate, SubagentUpdate, TranscriptState, TurnRow, TurnState, TurnUpdate,
    },
    search::Tokenizer,
};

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

/// A prompt that is a turn, and the sighting that made it one if no transcript did.
struct Anchor<'a> {
    prompt: &'a Prompt,
    sighting: Option<&'a Sighting>,
    machine: &'a str,
    shown_id: &'a TurnId,
}

impl<'a> Anchor<'a> {
    fn of_turn(turn: &'a TurnState) -> Self {
        Self { prompt: &turn.prompt, sighting: None, machine: &turn.machine, shown_id: &turn.prompt.id }
    }

    fn of_sighting(seen: &'a Sighting) -> Self {
        Self { prompt: &seen.prompt, sighting: Some(seen), machine: &seen.machine, shown_id: &seen.prompt.id }
    }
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
        let settled = self.settle_all().await?;
        self.rest_until = Instant::now() + REST_FACTOR * started.elapsed();
        Ok(settled)
    }

    /// Returns how many sessions were settled.
    pub async fn settle_all(&mut self) -> Result<usize> {
        let mut count = 0;
        loop {
            let sessions = self.index.unsettled().await?;
            if sessions.is_empty() {
                return Ok(count);
            }
            let projects = match &mut self.projects {
                Some(projects) => projects,
                unloaded => unloaded.insert(Projects::load(self.store).await?),
            };
            let mut settlement = Settlement::default();
            for session in &sessions {
                settle(session, projects, &mut self.tokenizer, &mut settlement);
            }
            projects.save().await?;
            self.index.settle(settlement, &mut self.tokenizer).await?;
            count += sessions.len();
        }
    }
}

fn settle(session: &SessionState, projects: &mut Projects<'_>, tokenizer: &mut Tokenizer, out: &mut Settlement) {
    let anchors = join_sightings(session, out);
    let project = sessions_project(session, projects);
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
            ..whereabouts(anchor, &project, projects)
        };
        let texts = if standing.own_project.is_some() { &mut prompts.gone } else { &mut prompts.kept };
        texts.push(anchor.prompt.text.clone());

        if turn.is_none()
            && let Some(sighting) = anchor.sighting
        {
            let row = TurnRow::new(sighting.prompt.clone(), session.key.clone(), sighting.machine.clone());
            out.new_turns.push(row.with_text(&ResponseText::default(), tokenizer));
        }
        let as_written = TurnUpdate { key: id.clone(), shown_id: id.clone(), ..TurnUpdate::default() };
        if standing != *turn.map_or(&as_written, |turn| &turn.standing) {
            out.turns.push(standing);
        }
    }
    out.removed_turns.extend(before.into_keys().cloned());
    attach_subagents(session, out);
    let settled = summary(session, &anchors, project, prompts);
    out.sessions.push(SettledSession { key: session.key.clone(), settled });
}

fn summary(session: &SessionState, anchors: &[Anchor<'_>], project: Project, prompts: Prompts) -> Settled {
    let starts = || anchors.iter().map(|anchor| anchor.prompt.at);
    let ends = session.turns.iter().filter(|turn| turn.has_transcript).map(|turn| turn.ended_at);
    let title = given_title(session);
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
    let own_files = session.transcripts.iter().filter(|file| file.subagent_id.is_none());
    let of_files = own_files.map(|file| (file.file.machine(), &file.cwd));
    let of_turns = session.turns.iter().map(|turn| (turn.machine.as_str(), &turn.prompt.cwd));
    let of_sightings =
        session.sightings.iter().map(|SightingState { seen, .. }| (seen.machine.as_str(), &seen.prompt.cwd));
    let first = of_files.chain(of_turns).chain(of_sightings).find(|(_, folder)| !folder.is_empty());
    let Some((machine, folder)) = first else { return Project::default() };
    projects.of(machine, folder)
}

/// Whether a turn was typed outside its session's project, and if so, in which repository.
fn whereabouts(anchor: &Anchor<'_>, sessions: &Project, projects: &mut Projects<'_>) -> TurnUpdate {
    if anchor.prompt.cwd.is_empty() {
        return TurnUpdate::default();
    }
    let own = projects.of(anchor.machine, &anchor.prompt.cwd);
    if own.path == sessions.path {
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

/// The session's turns, in no particular order.
fn join_sightings<'a>(session: &'a SessionState, out: &mut Settlement) -> Vec<Anchor<'a>> {
    let written = session.turns.iter().filter(|turn| turn.has_transcript);
    let mut anchors: Vec<_> = written.map(Anchor::of_turn).collect();
    // A transcript with no prompt covers nothing, and one that lost its start does not cover that.
    let covered_from =
        if anchors.is_empty() { None } else { session.transcripts.iter().map(|file| file.first_at - MINUTE).min() };

    for source in SightingSource::ALL {
        let of_source = || session.sightings.iter().filter(|state| state.seen.source == source);
        let sightings: Vec<_> = of_source().map(|state| &state.seen).collect();
        let turns: Vec<_> = anchors.iter().map(|anchor| anchor.prompt).collect();
        let partners = find_partners(source, &sightings, &turns);
        for (SightingState { seen, join }, partner) in of_source().zip(partners) {
            let (turn, matched_by) = match partner {
                Some(partner) => {
                    if source == SightingSource::Hook {
                        anchors[partner.turn].shown_id = &seen.prompt.id;
                    }
                    (Some(turns[partner.turn]), partner.matched_by)
                }
                None if adds_only_an_id(seen, covered_from) => (nearest(&turns, seen.prompt.at), MatchedBy::Nearest),
                None => {
                    anchors.push(Anchor::of_sighting(seen));
                    (Some(&seen.prompt), MatchedBy::Alone)
                }
            };

            let before = join.as_ref().map(|join| (&join.turn, join.matched_by));
            let now = turn.map(|turn| (&turn.id, matched_by));
            if before != now {
                let turn = turn.map(|turn| turn.id.clone());
                out.joins.push(SightingUpdate { id: seen.prompt.id.clone(), turn, matched_by });
            }
        }
    }
    anchors
}

/// One answer for each sighting. All are from `source`.
fn find_partners(source: SightingSource, sightings: &[&Sighting], turns: &[&Prompt]) -> Vec<Option<Partner>> {
    match source {
        SightingSource::Hook | SightingSource::History => {
            let prompts: Vec<_> = sightings.iter().map(|seen| &seen.prompt).collect();
            join::partners(&prompts, turns)
        }
        SightingSource::Rescued => sightings.iter().map(|seen| turn_with_same_id(seen, turns)).collect(),
        SightingSource::OlderHook | SightingSource::OlderCopy => join::older_partners(sightings, turns),
    }
}

fn turn_with_same_id(seen: &Sighting, turns: &[&Prompt]) -> Option<Partner> {
    let turn = turns.iter().position(|turn| turn.id == seen.prompt.id)?;
    Some(Partner { turn, matched_by: MatchedBy::Id })
}

/// History and copies shorten and repeat prompts, so beside a transcript they make no turn of their own.
fn adds_only_an_id(seen: &Sighting, covered_from: Option<Millis>) -> bool {
    matches!(seen.source, SightingSource::History | SightingSource::OlderCopy)
        && covered_from.is_some_and(|from| seen.prompt.at >= from)
}

fn nearest<'a>(turns: &[&'a Prompt], at: Millis) -> Option<&'a Prompt> {
    turns.iter().copied().min_by_key(|turn| turn.at.abs_diff(at))
}

/// An agent may rewind by starting a file that continues from the middle of the last one.
fn undoes(file: &TranscriptState, turn: &TurnState) -> bool {
    let Some(from) = file.undoes_from else { return false };
    file.first_at > turn.prompt.at && turn.ordinal.is_some_and(|ordinal| ordinal >= from)
}

/// Of several copies of a subagent's transcript, only the fullest is attached.
fn attach_subagents(session: &SessionState, out: &mut Settlement) {
    let subagents = || session.transcripts.iter().filter_map(|file| Some((file.subagent_id.as_ref()?, file)));
    let mut fullest: HashMap<&String, &TranscriptState> = HashMap::new();
    for (id, file) in subagents() {
        let best = fullest.entry(id).or_insert(file);
        if file.length >= best.length {
            *best = file;
        }
    }

    let mut callers: HashMap<&String, &TurnState> = HashMap::new();
    for turn in &session.turns {
        for id in turn.subagents.iter().flatten() {
            callers.insert(id, turn);
        }
    }

    for (id, file) in subagents() {
        let is_fullest = fullest[id].file == file.file;
        let caller = if is_fullest { callers.get(id).copied().or_else(|| caller_by_time(session, file)) } else { None };
        let turn = caller.map(|turn| turn.prompt.id.clone());
        if turn != file.turn {
            out.subagents.push(SubagentUpdate { file: file.file.id(), turn });
        }
    }
}

/// A subagent that is still running, or that a skill or another subagent started, is known only by its time.
fn caller_by_time<'a>(session: &'a SessionState, subagent: &TranscriptState) -> Option<&'a TurnState> {
    let turn = session.turns.iter().rfind(|turn| turn.has_transcript && turn.prompt.at <= subagent.first_at)?;
    let may_have_called = turn.subagents.is_some() || subagent.first_at <= turn.ended_at;
    if subagent.has_words && may_have_called { Some(turn) } else { None }
}

/// The title that the agent or the person gave.
#[derive(Default)]
struct GivenTitle<'a> {
    text: Option<&'a str>,
    /// It was the person.
    is_chosen: bool,
}

fn given_title(session: &SessionState) -> GivenTitle<'_> {
    if let Some(listed) = &session.listed_title {
        let lists = recall_agents::of(session.key.agent).lists();
        let is_chosen = lists.is_some_and(|lists| lists.lists_chosen_titles());
        return GivenTitle { text: Some(listed), is_chosen };
    }
    let titled = session.transcripts.iter().filter(|file| file.subagent_id.is_none() && file.title.is_some());
    match titled.max_by_key(|file| file.title_is_custom) {
        Some(file) => GivenTitle { text: file.title.as_deref(), is_chosen: file.title_is_custom },
        None => GivenTitle::default(),
    }
}
