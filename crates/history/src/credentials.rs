//! Likely credentials in any byte that Recall keeps, whether or not a turn shows it.

use std::{
    collections::{HashMap, HashSet},
    io::{self, BufRead, Read},
    ops::Range,
};

use rayon::prelude::*;
use recall_agents::{Json, MAX_LINE_BYTES, owner, records_on};
use recall_archive::{ArchiveReader, FileKey};
use recall_model::{Filter, TurnId, text::head};
use recall_secrets::{find, names_a_secret};
use recall_store::{Reader, Result, SubagentFile, TurnSource, library::Position};
use tokio::task::spawn_blocking;

use crate::Verbatim;

const ID_CHARS: usize = 6;
/// Of a credential that has at least [`LONG_CHARS`], this many are shown.
const SHOWN_CHARS: usize = 4;
const LONG_CHARS: usize = 20;

#[derive(Clone, Debug)]
pub struct Credential {
    pub kind: &'static str,
    pub value: String,
    /// Newest first. Empty if it is only in a side file, a history line or a note.
    pub turns: Vec<TurnId>,
}

impl Credential {
    /// Lets a person name it without seeing it.
    pub fn id(&self) -> String {
        blake3::hash(self.value.as_bytes()).to_hex()[..ID_CHARS].to_owned()
    }

    /// Enough to recognise a long one by, and nothing of a short one.
    pub fn start(&self) -> &str {
        if self.value.chars().count() >= LONG_CHARS { head(&self.value, SHOWN_CHARS) } else { "" }
    }

    pub fn masked(&self) -> String {
        format!("{}… ({} characters)", self.start(), self.value.chars().count())
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Finding {
    kind: &'static str,
    value: String,
}

struct FindingInFile {
    /// Of its line.
    offset: u64,
    finding: Finding,
}

#[derive(PartialEq)]
struct FindingInTurn {
    /// The turn's position among those that are searched. `None` if it is in none of them.
    turn: Option<usize>,
    finding: Finding,
}

/// Most recently seen first. A filter narrows it to the turns that pass, deleted or not, and their sessions'
/// side files.
pub async fn credentials(reader: &Reader, filter: &Filter) -> Result<Vec<Credential>> {
    let history = Verbatim::with_excluded(reader);
    let mut turns = history.sources(&Filter { deleted: false, ..filter.clone() }).await?;
    turns.extend(history.sources(&Filter { deleted: true, ..filter.clone() }).await?);
    let is_filtered = *filter != Filter::default();

    let mut found = in_archive(&history.archive, &turns, is_filtered).await?;
    let mut from_library = in_library(&history, &turns).await?;
    if is_filtered {
        from_library.retain(|found| found.turn.is_some());
    }
    found.extend(from_library);
    Ok(grouped_by_value(found, &turns))
}

fn grouped_by_value(mut found: Vec<FindingInTurn>, turns: &[TurnSource]) -> Vec<Credential> {
    let rank = |found: &FindingInTurn| found.turn.unwrap_or(usize::MAX);
    found.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.finding.cmp(&b.finding)));
    found.dedup();

    let mut credentials: Vec<Credential> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for FindingInTurn { turn, finding } in found {
        let position = *positions.entry(finding.value.clone()).or_insert(credentials.len());
        if position == credentials.len() {
            credentials.push(Credential { kind: finding.kind, value: finding.value, turns: Vec::new() });
        }
        let Some(turn) = turn else { continue };
        let id = &turns[turn].id;
        let seen_in = &mut credentials[position].turns;
        if seen_in.last() != Some(id) {
            seen_in.push(id.clone());
        }
    }
    credentials
}

async fn in_archive(archive: &ArchiveReader, turns: &[TurnSource], is_filtered: bool) -> Result<Vec<FindingInTurn>> {
    let places = Places::of(turns);
    let mut files = archive.file_keys()?;
    if is_filtered {
        let sessions: HashSet<_> = turns.iter().map(|turn| &turn.session).collect();
        let is_beside_turns = |key: &FileKey| owner(key).is_some_and(|session| sessions.contains(&session));
        files.retain(|key| places.has_turns_in(key) || is_beside_turns(key));
    }

    let archive = archive.clone();
    let search = move || files.par_iter().map(|key| (key.clone(), in_file(&archive, key))).collect::<Vec<_>>();
    let by_file = spawn_blocking(search).await?;

    let mut found = Vec::new();
    for (key, findings) in by_file {
        let is_side_file = !places.has_turns_in(&key);
        for FindingInFile { offset, finding } in findings? {
            let turn = places.turn_at(&key, offset);
            if !is_filtered || turn.is_some() || is_side_file {
                found.push(FindingInTurn { turn, finding });
            }
        }
    }
    Ok(found)
}

/// By file, where the turns are, in the order of their bytes.
struct Places(HashMap<FileKey, Vec<Span>>);

struct Span {
    bytes: Range<u64>,
    /// Its position among those that are searched.
    turn: usize,
}

impl Places {
    fn of(turns: &[TurnSource]) -> Self {
        let mut places: HashMap<FileKey, Vec<Span>> = HashMap::new();
        for (turn, source) in turns.iter().enumerate() {
            if let Some(file) = &source.file {
                places.entry(file.clone()).or_default().push(Span { bytes: source.span.clone(), turn });
            }
            for SubagentFile { file, .. } in &source.subagents {
                places.entry(file.clone()).or_default().push(Span { bytes: 0..u64::MAX, turn });
            }
        }
        for spans in places.values_mut() {
            spans.sort_by_key(|span| span.bytes.start);
        }
        Self(places)
    }

    fn has_turns_in(&self, file: &FileKey) -> bool {
        self.0.contains_key(file)
    }

    fn turn_at(&self, file: &FileKey, offset: u64) -> Option<usize> {
        let spans = self.0.get(file)?;
        let started = spans.partition_point(|span| span.bytes.start <= offset);
        let span = spans[..started].last()?;
        span.bytes.contains(&offset).then_some(span.turn)
    }
}

fn in_file(archive: &ArchiveReader, key: &FileKey) -> io::Result<Vec<FindingInFile>> {
    let mut input = archive.read(key)?.whole_reader();
    let holds_records = key.path().ends_with(".jsonl");
    let mut found = Vec::new();
    let mut offset = 0;
    loop {
        let mut bytes = Vec::new();
        let mut next = input.by_ref().take(MAX_LINE_BYTES);
        let length = if holds_records { next.read_until(b'\n', &mut bytes)? } else { next.read_to_end(&mut bytes)? };
        if length == 0 {
            return Ok(found);
        }

        let mut findings = Vec::new();
        if holds_records {
            in_line(&bytes, &mut findings);
        } else {
            in_text(&bytes, &mut findings);
        }
        found.extend(findings.into_iter().map(|finding| FindingInFile { offset, finding }));
        offset += length as u64;
    }
}

/// In its records, and in whatever lies between them.
fn in_line(line: &[u8], findings: &mut Vec<Finding>) {
    let mut done = 0;
    for record in records_on(line) {
        in_text(&line[done..record.start], findings);
        done = record.end;
        let text = String::from_utf8_lossy(&line[record]);
        in_json(Json::parse(&text).unwrap_or_default(), findings);
    }
    in_text(&line[done..], findings);
}

fn in_text(text: &[u8], findings: &mut Vec<Finding>) {
    findings.extend(find(text).iter().map(|secret| Finding { kind: secret.kind.title(), value: secret.value(text) }));
}

/// Strings are decoded first, so that a value is found as a person would type it.
fn in_json(json: Json<'_>, findings: &mut Vec<Finding>) {
    let mut waiting = vec![json];
    while let Some(json) = waiting.pop() {
        in_text(json.text().as_bytes(), findings);
        waiting.extend(json.array());
        for (name, value) in json.object().entries() {
            if value.is_text() && names_a_secret(name) {
                in_text(format!("\"{name}\": {}", value.source()).as_bytes(), findings);
            }
            waiting.push(value);
        }
    }
}

/// In the prompts that the hook caught, what older tools kept, edits and notes.
async fn in_library(history: &Verbatim, turns: &[TurnSource]) -> Result<Vec<FindingInTurn>> {
    let by_id = findings_by_id(history).await?;
    let ids: Vec<&TurnId> = by_id.iter().map(|about| &about.id).collect();
    let shown_ids = history.shown_ids(&ids).await?;
    let positions: HashMap<&TurnId, usize> = turns.iter().enumerate().map(|(at, turn)| (&turn.id, at)).collect();

    let mut found = Vec::new();
    for FindingsAbout { id, findings } in by_id {
        let turn = shown_ids.get(&id).and_then(|shown| positions.get(shown)).copied();
        found.extend(findings.into_iter().map(|finding| FindingInTurn { turn, finding }));
    }
    Ok(found)
}

/// The findings in one row of the library.
struct FindingsAbout {
    /// The row's subject, which may be no turn at all.
    id: TurnId,
    findings: Vec<Finding>,
}

async fn findings_by_id(history: &Verbatim) -> Result<Vec<FindingsAbout>> {
    let mut by_id = Vec::new();
    let mut position = Position::default();
    loop {
        let rows = history.library.rows_after(&mut position).await?;
        if rows.is_empty() {
            break;
        }
        for prompt in rows.prompts {
            let mut findings = Vec::new();
            in_text(prompt.text.as_bytes(), &mut findings);
            in_json(prompt.response.as_deref().and_then(Json::parse).unwrap_or_default(), &mut findings);
            by_id.push(FindingsAbout { id: prompt.id, findings });
        }
        for change in rows.changes {
            let mut findings = Vec::new();
            in_text(change.value.unwrap_or_default().as_bytes(), &mut findings);
            by_id.push(FindingsAbout { id: TurnId::stored(change.subject), findings });
        }
    }
    by_id.retain(|about| !about.findings.is_empty());
    Ok(by_id)
}
