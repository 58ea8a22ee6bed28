//! Sets what an older tool holds beside what Recall has: copies are dropped, and differences kept.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use recall_history::{Verbatim, content};
use recall_model::{Filter, Segment, SessionKey, TurnId, text::one_line};
use recall_secrets::Masker;
use recall_store::{
    Error, Page, Result,
    index::SightingSource,
    library::{Fact, Kind, PromptRow},
};

const COMPARED_CHARS: usize = 1000;

/// A turn of the original Recall, where a person could rewrite anything and leave no flag.
pub struct Reworked {
    pub id: TurnId,
    pub prompt: Option<String>,
    pub response: String,
    pub edits: Vec<SegmentEdit>,
}

pub struct SegmentEdit {
    /// The segment's key in the original Recall.
    pub key: String,
    /// Its body there.
    pub before: Option<String>,
    /// What the person made of it.
    pub after: String,
}

/// The library is to stay small, so it takes no text that an archived transcript has.
pub async fn without_known(history: &Verbatim, rows: Vec<PromptRow>) -> Result<Vec<PromptRow>> {
    let mut new = Vec::new();
    let mut written = HashMap::new();
    for mut row in rows {
        let session = row.session();
        if let Entry::Vacant(unread) = written.entry(session.clone()) {
            unread.insert(written_prompts(history, &session).await?);
        }
        let has_own_record = match &row.same_as {
            Some(id) => found(history.source(id).await)?.is_some(),
            None => false,
        };
        if has_own_record {
            row.response = None;
        }

        let is_copy = row.source == SightingSource::OlderCopy.key();
        let is_known_copy =
            is_copy && (has_own_record || written[&session].contains(&one_line(&row.text, COMPARED_CHARS)));
        if !is_known_copy {
            new.push(row);
        }
    }
    Ok(new)
}

/// How each prompt in a session's transcripts starts.
async fn written_prompts(history: &Verbatim, session: &SessionKey) -> Result<Vec<String>> {
    let turns = history.turns(&Filter::of_session(session), Page::ALL).await?;
    Ok(turns.iter().filter(|turn| turn.has_transcript).map(|turn| one_line(&turn.prompt, COMPARED_CHARS)).collect())
}

/// Rewritten prompts and segments become edits. Words that have no place in the turn become its note.
pub async fn edits(history: &Verbatim, reworked: &[Reworked], masker: &Masker) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    let mut notes: BTreeMap<&TurnId, String> = BTreeMap::new();
    for turn in reworked {
        let Some(content) = found(content(history, &turn.id).await)? else { continue };
        let edit_of = |name: &str, text: &str| Fact::new(Kind::Edit, turn.id.as_str(), name, Some(text));
        if let Some(prompt) = &turn.prompt
            && is_reworded(prompt, &content.prompt, masker)
        {
            facts.push(edit_of(Fact::PROMPT, prompt));
        }

        let mut strays = Vec::new();
        for edit in &turn.edits {
            match edited_segment(edit, &content.segments) {
                Some(segment) => facts.push(edit_of(&segment.key, &edit.after)),
                None => strays.push(edit.after.as_str()),
            }
        }
        if has_new_words(&turn.response, &content.segments, masker) {
            strays.push(turn.response.as_str());
        }
        for text in strays {
            let note = notes.entry(&turn.id).or_insert_with(|| "From the original Recall:".to_owned());
            note.push_str("\n\n");
            note.push_str(text);
        }
    }
    facts.extend(notes.iter().map(|(id, note)| Fact::new(Kind::Note, id.as_str(), "", Some(note))));
    Ok(facts)
}

fn is_reworded(older: &str, typed: &str, masker: &Masker) -> bool {
    let typed = one_line(typed, usize::MAX);
    let masked = masked_line(older, masker);
    // Its hook saw an editor's context too, which a transcript keeps apart.
    let only_adds_context = older.starts_with('<') && masked.contains(&typed);
    masked != typed && !only_adds_context
}

/// Among the segments of the edit's record, the one with its body, or else the one with its key.
fn edited_segment<'a>(edit: &SegmentEdit, segments: &'a [Segment]) -> Option<&'a Segment> {
    let record = edit.key.split(':').next();
    let of_record = || segments.iter().filter(|segment| segment.key.split(':').next() == record);
    let before = edit.before.as_deref().map(str::trim);
    let by_body = of_record().find(|segment| before == Some(unedited_body(segment).trim()));
    by_body.or_else(|| of_record().find(|segment| segment.key == edit.key))
}

fn has_new_words(response: &str, segments: &[Segment], masker: &Masker) -> bool {
    let bodies: String = Segment::walk(segments).flat_map(|segment| [unedited_body(segment), " "]).collect();
    let all = one_line(&bodies, usize::MAX);
    let mut prose = response.lines().filter(|line| !line.trim_start().starts_with("[tool: "));
    prose.any(|line| !all.contains(&masked_line(line, masker)))
}

fn unedited_body(segment: &Segment) -> &str {
    segment.original.as_deref().unwrap_or(&segment.body)
}

fn masked_line(text: &str, masker: &Masker) -> String {
    let mut text = text.to_owned();
    masker.mask_text(&mut text);
    one_line(&text, usize::MAX)
}

fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}
