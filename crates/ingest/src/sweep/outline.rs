//! What the index keeps of a parsed turn or transcript.

use recall_agents::{Head, Parsed, input_text, is_blanked};
use recall_archive::FileKey;
use recall_model::{Agent, Outcome, Segment, SegmentKind, SessionKey, Tokens, Turn, Work};
use recall_store::index::{ResponseRow, ResponseText, TranscriptRow, TurnRow};

/// The transcript that a turn was read from.
pub struct Origin<'a> {
    pub agent: Agent,
    pub file: &'a FileKey,
    pub generation: u32,
    pub head: &'a Head,
}

/// The row still lacks its text, which is worth gathering from the segments only if it changed.
pub fn turn_row(origin: &Origin<'_>, turn: Turn, position: i64) -> (TurnRow, Vec<Segment>) {
    let &Origin { agent, file, generation, head } = origin;
    let session = SessionKey { agent, session_id: head.session_id.clone() };
    let calls: Vec<_> = turn.segments.iter().filter(|segment| segment.call.starts_subagent()).collect();
    let mut row = TurnRow::new(Default::default(), session, file.machine().to_owned());
    row.subagents = (!calls.is_empty()).then(|| calls.iter().filter_map(|call| call.subagent.clone()).collect());
    (row.claim, row.tokens, row.changed_files) = (claim(file, head, &turn), tokens(&turn), changed_files(&turn));
    row.work = work(&turn);
    row.responses = ResponseRow::all(turn.prompt.id.as_str(), turn.usage);
    (row.file, row.position, row.span, row.ordinal) = (Some(file.id()), position, turn.span, turn.ordinal);
    (row.sort_at, row.ended_at, row.segment_count) = (turn.sort_at, turn.ended_at, turn.segments.len() as i64);
    (row.prompt, row.branch, row.model) = (turn.prompt, turn.branch, turn.model);
    row.generation = generation;
    row.visited = turn.visited;
    row.digest = row.digest_with(&turn.segments);
    (row, turn.segments)
}

pub fn transcript_row(agent: Agent, Parsed { head, rest, rewound, .. }: Parsed) -> TranscriptRow {
    let ResponseText { prose, tools, .. } = response_text(&rest.segments);
    let is_subagent_with_task = head.subagent_id.is_some() && was_given_a_task(&head, &rest);
    TranscriptRow {
        work: work(&rest),
        responses: ResponseRow::all(head.subagent_id.as_ref().unwrap_or(&head.session_id), rest.usage.clone()),
        session: SessionKey { agent, session_id: head.session_id },
        words: is_subagent_with_task.then(|| prose + &tools),
        subagent_id: head.subagent_id,
        cwd: head.cwd,
        first_at: head.first_at.unwrap_or(0),
        last_at: head.last_at,
        title: head.title.filter(|title| !is_blanked(title)),
        title_is_custom: head.title_is_custom,
        forked_from: head.forked_from,
        is_continuation: head.is_continuation,
        undoes_from: head.undoes_from,
        rewound,
        changed_files: changed_files(&rest),
        tokens: tokens(&rest),
    }
}

/// As opposed to one that the client ran for its own ends.
fn was_given_a_task(head: &Head, work: &Turn) -> bool {
    !head.is_agents_own
        && work.segments.first().is_some_and(|first| first.kind == SegmentKind::Notice || work.segments.len() > 1)
}

/// Sorts first for the session where the prompt was typed; within it, for the fullest telling,
/// then the latest generation.
fn claim(file: &FileKey, head: &Head, turn: &Turn) -> Vec<u8> {
    [
        &head.first_at.unwrap_or(i64::MAX).to_be_bytes()[..],
        &[u8::from(turn.is_copy || head.forked_from.is_some())],
        &blake3::hash(head.session_id.as_bytes()).as_bytes()[..8],
        &(!(turn.segments.len() as u32)).to_be_bytes(),
        &file.generation().map_or(0, |generation| !generation).to_be_bytes(),
        &file.id().to_be_bytes(),
    ]
    .concat()
}

pub fn response_text(segments: &[Segment]) -> ResponseText {
    let mut text = ResponseText::default();
    for top in segments {
        let mut prose = String::new();
        let mut tools = String::new();
        for segment in Segment::walk(std::slice::from_ref(top)) {
            let is_subagents = top.subagent.is_some() && !std::ptr::eq(segment, top);
            let (words, own_part) = match segment.kind {
                SegmentKind::Text => (segment.body.clone(), &mut prose),
                SegmentKind::ToolUse if !segment.asks_recall() => (input_text(&segment.body), &mut tools),
                _ => continue,
            };
            if is_subagents { &mut text.subagents } else { own_part }.extend([words.as_str(), "\n"]);
        }
        text.push(&top.key, &prose, &tools);
    }
    text
}

fn work(turn: &Turn) -> Work {
    let mut work = Work { outcome: Outcome::of(&turn.segments), commits: turn.commits.clone(), ..Work::default() };
    for call in Segment::walk(&turn.segments).filter(|segment| segment.kind == SegmentKind::ToolUse) {
        let (calls, failed) = work.tools.entry(recall_model::text::head(&call.name, 100).to_owned()).or_default();
        (*calls, *failed) = (*calls + 1, *failed + i64::from(call.is_error));
    }
    work
}

fn tokens(turn: &Turn) -> Tokens {
    let mut total = Tokens::default();
    turn.usage.iter().for_each(|response| total += response.tokens);
    total
}

fn changed_files(turn: &Turn) -> Vec<String> {
    let edits = Segment::walk(&turn.segments).filter(|call| !call.is_error).flat_map(|call| &call.edits);
    let paths: std::collections::BTreeSet<_> = edits.map(|edit| edit.path.clone()).collect();
    paths.into_iter().collect()
}
