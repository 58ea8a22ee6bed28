//! Makes one story of each session that changed: its sightings joined, its subagents attached, its
//! title and project known. A session is always settled whole, so the order of arrival cannot matter.

mod join;
pub mod projects;

use std::{
    collections::{HashMap, HashSet},
    time::Instant,
};

use projects::{Project, Projects};
use recall_config::Folder;
use recall_model::{MINUTE, Prompt, TurnId};
use recall_store::{
    Prompts, Result, Store,
    index::{
        Index, MatchedBy, ResponseText, SessionState, Settled, Settlement, Sighting, Source, TranscriptState, TurnRow,
        TurnState, TurnUpdate,
    },
    search::Tokenizer,
};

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
        self.rest_until = Instant::now() + 4 * started.elapsed();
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
        if standing.own_project.is_some() { &mut prompts.gone } else { &mut prompts.kept }
            .push(anchor.prompt.text.clone());
        if let (None, Some(sighting)) = (turn, anchor.sighting) {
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

    let starts = || anchors.iter().map(|anchor| anchor.prompt.at);
    let ends = session.turns.iter().filter(|turn| turn.has_transcript).map(|turn| turn.ended_at);
    let (title, has_chosen_title) = given_title(session);
    let settled = Settled {
        project: project.path,
        title: prompts.title(title, has_chosen_title, session.secrets.clone()),
        has_chosen_title,
        started_at: starts().min().unwrap_or(0),
        ended_at: starts().chain(ends).max().unwrap_or(0),
        turn_count: anchors.len(),
        forked_from: session.transcripts.iter().find_map(|file| file.forked_from.clone()),
    };
    out.sessions.push((session.key.clone(), settled));
}

/// That of its first folder.
fn sessions_project(session: &SessionState, projects: &mut Projects<'_>) -> Project {
    let own_files = session.transcripts.iter().filter(|file| file.subagent_id.is_none());
    let of_files = own_files.map(|file| (file.file.machine(), &file.cwd));
    let of_turns = session.turns.iter().map(|turn| (turn.machine.as_str(), &turn.prompt.cwd));
    let of_sightings = session.sightings.iter().map(|(seen, _)| (seen.machine.as_str(), &seen.prompt.cwd));
    let first = of_files.chain(of_turns).chain(of_sightings).find(|(_, folder)| !folder.is_empty());
    first.map(|(machine, folder)| projects.of(machine, folder)).unwrap_or_default()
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
    let mut anchors: Vec<_> = written
        .map(|turn| Anchor { prompt: &turn.prompt, sighting: None, machine: &turn.machine, shown_id: &turn.prompt.id })
        .collect();
    // A transcript with no prompt covers nothing, and one that lost its start does not cover that.
    let covered_from =
        session.transcripts.iter().map(|file| file.first_at - MINUTE).min().filter(|_| !anchors.is_empty());
    for source in Source::ALL {
        let sightings: Vec<_> = session.sightings.iter().filter(|(seen, _)| seen.source == source).collect();
        let turns: Vec<_> = anchors.iter().map(|anchor| anchor.prompt).collect();
        let partners = match source {
            Source::Hook | Source::History => {
                join::partners(&sightings.iter().map(|(seen, _)| &seen.prompt).collect::<Vec<_>>(), &turns)
            }
            Source::Rescued => {
                let own_turn = |seen: &Sighting| turns.iter().position(|turn| turn.id == seen.prompt.id);
                sightings.iter().map(|(seen, _)| Some((own_turn(seen)?, MatchedBy::Id))).collect()
            }
            Source::OlderHook | Source::OlderCopy => {
                join::older_partners(&sightings.iter().map(|(seen, _)| seen).collect::<Vec<_>>(), &turns)
            }
        };
        for ((seen, joined_before), partner) in sightings.into_iter().zip(partners) {
            let (turn, matched_by) = match partner {
                Some((partner, matched_by)) => {
                    if source == Source::Hook {
                        anchors[partner].shown_id = &seen.prompt.id;
                    }
                    (Some(turns[partner]), matched_by)
                }
                // History and copies shorten and repeat prompts, so beside a transcript they add only an id.
                None if matches!(source, Source::History | Source::OlderCopy)
                    && covered_from.is_some_and(|from| seen.prompt.at >= from) =>
                {
                    (turns.iter().copied().min_by_key(|turn| turn.at.abs_diff(seen.prompt.at)), MatchedBy::Nearest)
                }
                None => {
                    anchors.push(Anchor {
                        prompt: &seen.prompt,
                        sighting: Some(seen),
                        machine: &seen.machine,
                        shown_id: &seen.prompt.id,
                    });
                    (Some(&seen.prompt), MatchedBy::Alone)
                }
            };
            if joined_before.as_ref().map(|(turn, how)| (turn, *how)) != turn.map(|turn| (&turn.id, matched_by)) {
                out.joins.push((seen.prompt.id.clone(), turn.map(|turn| turn.id.clone()), matched_by));
            }
        }
    }
    anchors
}

/// An agent may rewind by starting a file that continues from the middle of the last one.
fn undoes(file: &TranscriptState, turn: &TurnState) -> bool {
    file.first_at > turn.prompt.at && file.undoes_from.zip(turn.ordinal).is_some_and(|(from, ordinal)| ordinal >= from)
}

fn attach_subagents(session: &SessionState, out: &mut Settlement) {
    let subagents = || session.transcripts.iter().filter_map(|file| Some((file.subagent_id.as_ref()?, file)));
    let mut fullest: HashMap<&String, &TranscriptState> = HashMap::new();
    for (id, file) in subagents() {
        fullest
            .entry(id)
            .and_modify(|best| *best = std::cmp::max_by_key(*best, file, |file| file.length))
            .or_insert(file);
    }
    let callers: HashMap<&String, &TurnState> =
        session.turns.iter().flat_map(|turn| turn.subagents.iter().flatten().map(move |id| (id, turn))).collect();
    for (id, file) in subagents() {
        // One that is still running, or that a skill or another subagent started, is known only by its time.
        let running_then = || session.turns.iter().rfind(|turn| turn.has_transcript && turn.prompt.at <= file.first_at);
        let caller = callers.get(id).copied().or_else(|| {
            running_then().filter(|turn| file.has_words && (turn.subagents.is_some() || file.first_at <= turn.ended_at))
        });
        let turn = caller.filter(|_| fullest[id].file == file.file).map(|turn| turn.prompt.id.clone());
        if turn != file.turn {
            out.subagents.push((file.file.id(), turn));
        }
    }
}

/// The title that the agent or the person gave, and whether it was the person.
fn given_title(session: &SessionState) -> (Option<&str>, bool) {
    if let Some(listed) = &session.listed_title {
        let lists = recall_agents::of(session.key.agent).lists();
        return (Some(listed), lists.is_some_and(|lists| lists.lists_chosen_titles()));
    }
    let titled = session.transcripts.iter().filter(|file| file.subagent_id.is_none() && file.title.is_some());
    titled
        .max_by_key(|file| file.title_is_custom)
        .map_or((None, false), |file| (file.title.as_deref(), file.title_is_custom))
}
