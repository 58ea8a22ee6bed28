//! Sets what an older tool holds beside what Recall has: copies are dropped, and differences kept.

use std::collections::{BTreeMap, HashMap, hash_map::Entry};

use recall_history::{Verbatim, content};
use recall_model::{Filter, Segment, TurnId, text::one_line};
use recall_secrets::Masker;
use recall_store::{
    Error, Page, Result,
    index::Source,
    library::{Fact, Kind, PromptRow},
};

/// A turn of the original Recall, where a person could rewrite anything and leave no flag.
pub struct Reworked {
    pub id: TurnId,
    pub prompt: Option<String>,
    pub response: String,
    /// Each segment's key there, its body, and what the person made of it.
    pub edits: Vec<(String, Option<String>, String)>,
}

/// The library is to stay small, so it takes no text that an archived transcript has.
pub async fn without_known(store: &Verbatim, rows: Vec<PromptRow>) -> Result<Vec<PromptRow>> {
    let (mut new, mut written) = (Vec::new(), HashMap::new());
    for mut row in rows {
        if let Entry::Vacant(unread) = written.entry(row.session()) {
            let turns = store.turns(&Filter::of_session(&row.session()), Page::ALL).await?;
            let gists: Vec<_> =
                turns.iter().filter(|turn| turn.has_transcript).map(|turn| one_line(&turn.prompt, 1000)).collect();
            unread.insert(gists);
        }
        let is_same = match &row.same_as {
            Some(id) => found(store.source(id).await)?.is_some(),
            None => false,
        };
        let is_copy = row.source == Source::OlderCopy.key();
        row.response.take_if(|_| is_same);
        if !is_copy || !(is_same || written[&row.session()].contains(&one_line(&row.text, 1000))) {
            new.push(row);
        }
    }
    Ok(new)
}

/// Rewritten prompts and segments become edits. Words that have no place in the turn become its note.
pub async fn edits(store: &Verbatim, reworked: &[Reworked], masker: &Masker) -> Result<Vec<Fact>> {
    let (mut facts, mut notes) = (Vec::new(), BTreeMap::<&TurnId, String>::new());
    let masked = |text: &str| {
        let mut text = text.to_owned();
        masker.mask_text(&mut text);
        one_line(&text, usize::MAX)
    };
    for turn in reworked {
        let Some(content) = found(content(store, &turn.id).await)? else { continue };
        let edit = |name: &str, text: &str| Fact::new(Kind::Edit, turn.id.as_str(), name, Some(text));
        let typed = one_line(&content.prompt, usize::MAX);
        // Its hook saw an editor's context too, which a transcript keeps apart.
        let is_reworded =
            |prompt: &&String| masked(prompt) != typed && !(prompt.starts_with('<') && masked(prompt).contains(&typed));
        facts.extend(turn.prompt.as_ref().filter(is_reworded).map(|prompt| edit(Fact::PROMPT, prompt)));

        let written = |segment: &'_ Segment| segment.original.clone().unwrap_or_else(|| segment.body.clone());
        let mut strays = Vec::new();
        for (key, before, after) in &turn.edits {
            let record = key.split(':').next();
            let of_record = || content.segments.iter().filter(|segment| segment.key.split(':').next() == record);
            let by_body = of_record().find(|segment| before.as_deref().map(str::trim) == Some(written(segment).trim()));
            match by_body.or_else(|| of_record().find(|segment| segment.key == *key)) {
                Some(segment) => facts.push(edit(&segment.key, after)),
                None => strays.push(after.as_str()),
            }
        }
        let all = one_line(
            &Segment::walk(&content.segments).map(|segment| written(segment) + " ").collect::<String>(),
            usize::MAX,
        );
        let is_new = |line: &str| !line.trim_start().starts_with("[tool: ") && !all.contains(&masked(line));
        strays.extend(turn.response.lines().any(is_new).then_some(turn.response.as_str()));
        for text in strays {
            notes.entry(&turn.id).or_insert_with(|| "From the original Recall:".to_owned()).extend(["\n\n", text]);
        }
    }
    Ok(facts
        .into_iter()
        .chain(notes.iter().map(|(id, note)| Fact::new(Kind::Note, id.as_str(), "", Some(note))))
        .collect())
}

fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::NotFound(_)) => Ok(None),
        other => other.map(Some),
    }
}
