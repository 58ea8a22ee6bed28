//! Likely credentials in any byte that Recall keeps, whether or not a turn shows it.

use std::{
    collections::{HashMap, HashSet},
    io::{self, BufRead, Read},
};

use rayon::prelude::*;
use recall_agents::{Json, MAX_LINE_BYTES, owner, records_on};
use recall_archive::{ArchiveReader, FileKey};
use recall_model::{Filter, TurnId, text::head};
use recall_secrets::{find, names_a_secret};
use recall_store::{Reader, Result, TurnSource, library::Position};
use tokio::task::spawn_blocking;

use crate::Verbatim;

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
        blake3::hash(self.value.as_bytes()).to_hex()[..6].to_owned()
    }

    /// Enough to recognise a long one by, and nothing of a short one.
    pub fn masked(&self) -> String {
        let length = self.value.chars().count();
        format!("{}… ({length} characters)", head(&self.value, if length >= 20 { 4 } else { 0 }))
    }
}

/// A kind and a value.
type Finding = (&'static str, String);

/// Most recently seen first. A filter narrows it to the turns that pass, deleted or not, and their sessions' side files.
pub async fn credentials(reader: &Reader, filter: &Filter) -> Result<Vec<Credential>> {
    let history = Verbatim::with_excluded(reader);
    let mut turns = history.sources(&Filter { deleted: false, ..filter.clone() }).await?;
    turns.extend(history.sources(&Filter { deleted: true, ..filter.clone() }).await?);
    let is_unfiltered = *filter == Filter::default();
    let places = Places::of(&turns);
    let mut files: Vec<FileKey> = history.archive.files()?.into_iter().map(|(key, _)| key).collect();
    let sessions: HashSet<_> = turns.iter().map(|turn| &turn.session).collect();
    let is_beside_turns = |key: &FileKey| owner(key).is_some_and(|session| sessions.contains(&session));
    files.retain(|key| is_unfiltered || places.0.contains_key(key) || is_beside_turns(key));

    // Each with its turn's position in `turns`.
    let mut found: Vec<(Option<usize>, Finding)> = Vec::new();
    let archive = history.archive.clone();
    let in_files =
        spawn_blocking(move || files.par_iter().map(|key| (key.clone(), in_file(&archive, key))).collect::<Vec<_>>());
    for (key, findings) in in_files.await? {
        for (offset, finding) in findings? {
            let turn = places.turn_at(&key, offset);
            if is_unfiltered || turn.is_some() || !places.0.contains_key(&key) {
                found.push((turn, finding));
            }
        }
    }
    let in_library = in_library(&history, &turns).await?;
    found.extend(in_library.into_iter().filter(|(turn, _)| is_unfiltered || turn.is_some()));
    found.sort_by_key(|(turn, finding)| (turn.unwrap_or(usize::MAX), finding.clone()));
    found.dedup();

    let mut all: Vec<Credential> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for (turn, (kind, value)) in found {
        let position = *positions.entry(value.clone()).or_insert(all.len());
        if position == all.len() {
            all.push(Credential { kind, value, turns: Vec::new() });
        }
        let id = turn.map(|turn| &turns[turn].id).filter(|id| all[position].turns.last() != Some(id));
        all[position].turns.extend(id.cloned());
    }
    Ok(all)
}

/// By file, the bytes of each turn and its position.
struct Places(HashMap<FileKey, Vec<(std::ops::Range<u64>, usize)>>);

impl Places {
    fn of(turns: &[TurnSource]) -> Self {
        let mut places: HashMap<FileKey, Vec<_>> = HashMap::new();
        for (position, turn) in turns.iter().enumerate() {
            let own = turn.file.iter().map(|file| (file, turn.span.clone()));
            for (file, span) in own.chain(turn.subagents.iter().map(|(_, file)| (file, 0..u64::MAX))) {
                places.entry(file.clone()).or_default().push((span, position));
            }
        }
        places.values_mut().for_each(|spans| spans.sort_by_key(|(span, _)| span.start));
        Self(places)
    }

    fn turn_at(&self, file: &FileKey, offset: u64) -> Option<usize> {
        let spans = self.0.get(file)?;
        let (span, turn) = spans[..spans.partition_point(|(span, _)| span.start <= offset)].last()?;
        span.contains(&offset).then_some(*turn)
    }
}

/// Each with the offset of its line.
fn in_file(archive: &ArchiveReader, key: &FileKey) -> io::Result<Vec<(u64, Finding)>> {
    let mut input = archive.read(key)?.reader(0..u64::MAX, None);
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
        let mut done = 0;
        for record in if holds_records { records_on(&bytes) } else { Vec::new() } {
            in_text(&bytes[done..record.start], &mut findings);
            done = record.end;
            in_json(Json::parse(&String::from_utf8_lossy(&bytes[record])).unwrap_or_default(), &mut findings);
        }
        in_text(&bytes[done..], &mut findings);
        found.extend(findings.into_iter().map(|finding| (offset, finding)));
        offset += length as u64;
    }
}

fn in_text(text: &[u8], findings: &mut Vec<Finding>) {
    findings.extend(find(text).iter().map(|secret| (secret.kind.title(), secret.value(text))));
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
async fn in_library(history: &Verbatim, turns: &[TurnSource]) -> Result<Vec<(Option<usize>, Finding)>> {
    let mut by_id: Vec<(TurnId, Vec<Finding>)> = Vec::new();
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
            by_id.push((prompt.id, findings));
        }
        for change in rows.changes {
            let mut findings = Vec::new();
            in_text(change.value.unwrap_or_default().as_bytes(), &mut findings);
            by_id.push((TurnId::stored(change.subject), findings));
        }
    }
    by_id.retain(|(_, findings)| !findings.is_empty());
    let shown_ids = history.shown_ids(&by_id.iter().map(|(id, _)| id).collect::<Vec<_>>()).await?;
    let positions: HashMap<&TurnId, usize> = turns.iter().map(|turn| &turn.id).zip(0..).collect();
    let mut found = Vec::new();
    for (id, findings) in by_id {
        let turn = shown_ids.get(&id).and_then(|shown| positions.get(shown)).copied();
        found.extend(findings.into_iter().map(|finding| (turn, finding)));
    }
    Ok(found)
}
