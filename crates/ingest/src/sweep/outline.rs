//! What the index keeps of a parsed turn or transcript.

use std::collections::{BTreeMap, BTreeSet};

use recall_agents::{Head, Outputs, Parsed, Plans, input_text, is_blanked, made_edits};
use recall_archive::FileKey;
use recall_model::{
    Agent, CallCount, Millis, Outcome, Prompt, Segment, SegmentKind, SessionKey, Tokens, Turn, TurnId, Work, notice,
};
use recall_store::index::{
    Output, ResponseRow, ResponseText, Searchable, SegmentText, Sighting, SightingSource, Trace, TranscriptRow, TurnRow,
};
use recall_store::repository::plain_address;

use crate::settle::subagent_turn_id;

const MAX_TOOL_NAME: usize = 100;

/// The transcript that a turn was read from.
pub struct Origin<'a> {
    pub agent: Agent,
    pub file: &'a FileKey,
    pub generation: u32,
    pub head: &'a Head,
}

/// The row still lacks its text and its output, which are worth gathering from the segments only if it changed.
pub fn turn_row(origin: &Origin<'_>, turn: Turn, position: i64) -> (TurnRow, Vec<Segment>) {
    let claim = Claim::new(origin, &turn);
    let tokens = tokens(&turn, None);
    let traces = traces(&turn);
    let plans = Plans::of(&turn);
    let changed_files = changed_files(&turn);
    let work = work(&turn);
    let responses = ResponseRow::all(turn.prompt.id.as_str(), turn.usage);

    let mut row = TurnRow {
        prompt: turn.prompt,
        session: SessionKey { agent: origin.agent, session_id: origin.head.session_id.clone() },
        machine: origin.file.machine().to_owned(),
        sort_at: turn.sort_at,
        ended_at: turn.ended_at,
        file: Some(origin.file.id()),
        generation: origin.generation,
        visited: turn.visited,
        position,
        span: turn.span,
        claim: claim.sort_key(),
        digest: 0,
        segment_count: turn.segments.len() as i64,
        ordinal: turn.ordinal,
        branch: turn.branch,
        model: turn.model,
        tokens,
        subagents: subagents(&turn.segments),
        changed_files,
        work,
        traces,
        has_prompt: turn.has_prompt,
        is_imported: turn.is_imported,
        lineage: turn.lineage,
        plans,
        responses,
        text: Searchable::default(),
        output: Output::default(),
    };
    row.digest = row.digest_with(&turn.segments);
    (row, turn.segments)
}

/// The ids that are known of the subagents that a turn started. `None` if it started none.
fn subagents(segments: &[Segment]) -> Option<Vec<String>> {
    let calls: Vec<_> = segments.iter().filter(|segment| segment.call.starts_subagent()).collect();
    if calls.is_empty() {
        return None;
    }
    Some(calls.iter().filter_map(|call| call.subagent.clone()).collect())
}

pub fn transcript_row(agent: Agent, parsed: Parsed) -> TranscriptRow {
    let Parsed { head, rest, rewound, .. } = parsed;
    let ResponseText { prose, tools, .. } = response_text(&rest.segments);
    let is_subagent_with_task = head.subagent_id.is_some() && was_given_a_task(&head, &rest);
    TranscriptRow {
        work: work(&rest),
        responses: ResponseRow::all(head.subagent_id.as_ref().unwrap_or(&head.session_id), rest.usage.clone()),
        session: SessionKey { agent, session_id: head.session_id },
        words: is_subagent_with_task.then(|| prose + &tools),
        subagent_id: head.subagent_id,
        cwd: head.cwd,
        remote: head.remote.as_deref().and_then(plain_address),
        first_at: head.first_at.unwrap_or(0),
        last_at: head.last_at,
        title: head.title.filter(|title| !is_blanked(title)),
        title_is_custom: head.title_is_custom,
        forked_from: head.forked_from,
        is_continuation: head.is_continuation,
        undoes_from: head.undoes_from,
        rewound,
        changed_files: changed_files(&rest),
        tokens: tokens(&rest, None),
    }
}

pub fn subagent_output(agent: Agent, parsed: &Parsed) -> Option<Output> {
    let Parsed { head, rest, .. } = parsed;
    head.subagent_id.is_some().then(|| Output::of_segments(agent, &rest.segments, rest.is_clipped))
}

/// The ids that lead to a subagent's work: first its own, then any that the first release gave to its records.
pub fn subagent_sightings(agent: Agent, file: &FileKey, parsed: &Parsed) -> Vec<Sighting> {
    let Parsed { head, rest, .. } = parsed;
    let Some(subagent) = head.subagent_id.as_ref().filter(|_| was_given_a_task(head, rest)) else { return Vec::new() };
    let session = SessionKey::new(agent, &head.session_id);

    let mut ids = vec![subagent_turn_id(&session, subagent)];
    ids.extend(rest.lineage.demoted.iter().map(|demoted| demoted.prompt.id.clone()));
    ids.extend(head.former_session_id.clone().map(TurnId::stored));
    let sighting = |id: TurnId| Sighting {
        source: SightingSource::Subagent,
        session: session.clone(),
        is_stray: false,
        machine: file.machine().to_owned(),
        prompt: Prompt {
            id,
            text: String::new(),
            at: head.first_at.unwrap_or(0),
            prompt_id: Some(subagent.clone()),
            cwd: head.cwd.clone(),
        },
        same_as: None,
    };
    ids.into_iter().map(sighting).collect()
}

/// As opposed to one that the client ran for its own ends.
fn was_given_a_task(head: &Head, work: &Turn) -> bool {
    let Some(first) = work.segments.first() else { return false };
    let has_task = first.kind == SegmentKind::Notice || work.segments.len() > 1 || head.is_forked_subagent;
    has_task && !head.is_agents_own
}

/// How good a right a transcript has to a turn that several of them hold. Earlier fields count for more.
///
/// The session where the prompt was typed wins. Within it, the fullest telling does, then the latest generation.
struct Claim<'a> {
    /// `None` counts as last.
    session_started_at: Option<Millis>,
    is_copy: bool,
    /// Breaks a tie between sessions.
    session_id: &'a str,
    segment_count: u32,
    /// `None` for the current file.
    generation: Option<u32>,
    /// Breaks any tie that is left.
    file_id: i64,
}

impl<'a> Claim<'a> {
    fn new(origin: &Origin<'a>, turn: &Turn) -> Self {
        let head = origin.head;
        Self {
            session_started_at: head.first_at.filter(|_| !head.is_abridged),
            is_copy: turn.is_copy || head.forked_from.is_some(),
            session_id: &head.session_id,
            segment_count: turn.segments.len() as u32,
            generation: origin.file.generation(),
            file_id: origin.file.id(),
        }
    }

    /// Bytes that sort lowest for the best claim. The index stores them, so their layout must not change.
    fn sort_key(&self) -> Vec<u8> {
        let earliest_first = self.session_started_at.unwrap_or(Millis::MAX);
        let original_first = u8::from(self.is_copy);
        let session_hash = blake3::hash(self.session_id.as_bytes());
        let fullest_first = u32::MAX - self.segment_count;
        let latest_first = self.generation.map_or(0, |generation| u32::MAX - generation);

        let parts: [&[u8]; 6] = [
            &earliest_first.to_be_bytes(),
            &[original_first],
            &session_hash.as_bytes()[..8],
            &fullest_first.to_be_bytes(),
            &latest_first.to_be_bytes(),
            &self.file_id.to_be_bytes(),
        ];
        parts.concat()
    }
}

pub fn response_text(segments: &[Segment]) -> ResponseText {
    let outputs = Outputs::among(segments);
    let mut text = ResponseText::default();
    for (position, top) in segments.iter().enumerate() {
        text.push(position, &top.key, &segment_text(top, &outputs));
    }
    text
}

fn segment_text(top: &Segment, outputs: &Outputs<'_>) -> SegmentText {
    let mut text = SegmentText::default();
    for segment in Segment::walk(std::slice::from_ref(top)) {
        let (words, own_part) = match segment.kind {
            SegmentKind::Text => (segment.body.clone(), &mut text.prose),
            SegmentKind::ToolUse if !outputs.hide_input(segment) => (input_text(&segment.body), &mut text.tools),
            SegmentKind::Notice if segment.name == notice::TYPED => (segment.body.clone(), &mut text.typed),
            SegmentKind::Notice if segment.name == notice::TEAMMATE => (segment.body.clone(), &mut text.subagents),
            _ => continue,
        };
        let is_subagents = top.subagent.is_some() && !std::ptr::eq(segment, top);
        let part = if is_subagents { &mut text.subagents } else { own_part };
        part.push_str(&words);
        part.push('\n');
    }
    text
}

/// The turn's own, without that of its [`traces`].
fn work(turn: &Turn) -> Work {
    let mut work = Work {
        outcome: Outcome::of(&turn.segments),
        commits: turn.commits.clone(),
        pull_requests: turn.pull_requests.clone(),
        ..Work::default()
    };
    for top in &turn.segments {
        count_call(top, &mut work.tools);
        if top.subagent.is_none() {
            for inner in Segment::walk(&top.segments) {
                count_call(inner, &mut work.tools);
            }
        }
    }
    work
}

fn traces(turn: &Turn) -> Vec<Trace> {
    let mut by_subagent: BTreeMap<&String, Work> = BTreeMap::new();
    for top in &turn.segments {
        let Some(subagent) = &top.subagent else { continue };
        for step in Segment::walk(&top.segments) {
            count_call(step, &mut by_subagent.entry(subagent).or_default().tools);
        }
    }
    let trace = |(id, work): (&String, Work)| Trace { subagent_id: id.clone(), tokens: tokens(turn, Some(id)), work };
    by_subagent.into_iter().map(trace).collect()
}

fn count_call(segment: &Segment, tools: &mut BTreeMap<String, CallCount>) {
    if segment.kind == SegmentKind::ToolUse {
        let name = recall_model::text::head(&segment.name, MAX_TOOL_NAME);
        let count = tools.entry(name.to_owned()).or_default();
        count.calls += 1;
        count.failed += i64::from(segment.has_failed());
    }
}

/// Those that one of the subagents inside the turn used, or else the turn itself.
fn tokens(turn: &Turn, subagent: Option<&String>) -> Tokens {
    let mut total = Tokens::default();
    for response in turn.usage.iter().filter(|response| response.subagent.as_ref() == subagent) {
        total += response.tokens;
    }
    total
}

fn changed_files(turn: &Turn) -> Vec<String> {
    let mut paths = BTreeSet::new();
    for call in Segment::walk(&turn.segments) {
        paths.extend(made_edits(call).iter().map(|edit| edit.path.clone()));
    }
    paths.into_iter().collect()
}
