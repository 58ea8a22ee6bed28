//! What was injected, whether it was used, and whether one source drowns out the rest.

use std::collections::{BTreeMap, HashMap, HashSet};

use recall_history::History;
use recall_model::{DAY, Filter, HOUR, Millis, SessionKey, TurnId, TurnSummary, text::one_line};
use recall_store::{
    Page, Resolved, Result,
    library::{Kind, Recall, RecallKind},
};
use serde::Serialize;

/// A source dominates if it is in this share of the injections for prompts, and in at least three.
const DOMINANT_SHARE: f64 = 0.15;
const DOMINANT_COUNT: usize = 3;
const WITHDRAWN: &str = "(deleted or edited since)";
/// How much of a prompt the log keeps.
pub const LOGGED_CHARS: usize = 300;

#[derive(Debug, Default)]
pub struct Audit {
    pub injections: usize,
    /// How many of them had a source that was then opened.
    pub opened: usize,
    pub chars: usize,
    pub searches_by_caller: BTreeMap<String, usize>,
    /// Newest first, as are the searches.
    pub latest: Vec<Injected>,
    pub searches: Vec<Recall>,
    /// Each with the number of injections that it was in.
    pub dominating: Vec<(Source, usize)>,
    pub muted: Vec<Source>,
}

#[derive(Debug)]
pub struct Injected {
    /// Without what has been withdrawn since.
    pub recall: Recall,
    /// How long it was then.
    pub chars: usize,
    pub sources: Vec<Source>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Source {
    pub id: String,
    pub kind: SourceKind,
    pub title: String,
    /// A turn's session.
    pub session_id: Option<String>,
    pub opened: bool,
    pub muted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    Turn,
    Session,
    Document,
    /// Deleted since, or not yet indexed.
    Unknown,
}

struct Sources<'a> {
    store: &'a History,
    muted: HashSet<String>,
    known: HashMap<String, Source>,
}

/// `limit` bounds the lists, and not the counts.
pub async fn audit(store: &History, since: Millis, limit: usize) -> Result<Audit> {
    let mut log = store.library.recalls(None, since).await?;
    log.retain(|recall| !store.exclusions().hold(&recall.project));
    let muted = store.library.facts(Kind::Muted).await?.into_iter().map(|fact| fact.subject).collect();
    let (mut sources, mut audit) = (Sources { store, muted, known: HashMap::new() }, Audit::default());
    let (reads, mut counts): (Vec<_>, BTreeMap<String, usize>) =
        (log.iter().filter(|recall| recall.kind == RecallKind::Read).collect(), BTreeMap::new());
    for recall in log.iter().filter(|recall| recall.kind.is_injection()) {
        let mut used = Vec::new();
        for id in &recall.sources {
            let source = sources.get(id).await;
            let opened = was_opened(store, recall, &source, &reads).await?;
            used.push(Source { opened, ..source });
        }
        // One long session can supply many turns.
        let origins: HashSet<_> = used
            .iter()
            .filter(|_| recall.kind == RecallKind::Prompt)
            .map(|source| source.session_id.as_ref().unwrap_or(&source.id))
            .collect();
        origins.into_iter().for_each(|origin| *counts.entry(origin.clone()).or_default() += 1);
        audit.injections += 1;
        audit.opened += usize::from(used.iter().any(|source| source.opened));
        let chars = recall.text.chars().count();
        audit.chars += chars;
        if audit.latest.len() < limit {
            let recall = as_it_stands(store, recall, &used).await?;
            audit.latest.push(Injected { recall, chars, sources: used });
        }
    }
    for search in log.iter().filter(|recall| recall.kind == RecallKind::Search) {
        *audit.searches_by_caller.entry(search.caller.clone()).or_default() += 1;
        audit.searches.extend((audit.searches.len() < limit).then(|| search.clone()));
    }
    let for_prompts = log.iter().filter(|recall| recall.kind == RecallKind::Prompt).count();
    for (id, count) in counts
        .into_iter()
        .filter(|(_, count)| *count >= DOMINANT_COUNT && *count as f64 >= DOMINANT_SHARE * for_prompts as f64)
    {
        audit.dominating.push((sources.get(&id).await, count));
    }
    audit.dominating.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    for id in Vec::from_iter(sources.muted.clone()) {
        let source = sources.get(&id).await;
        // A turn is muted under each of its ids, and listed once.
        let is_other_id = store
            .turn(&TurnId::stored(&id))
            .await
            .is_ok_and(|turn| turn.id.as_str() != id && sources.muted.contains(turn.id.as_str()));
        if !is_other_id {
            audit.muted.push(source);
        }
    }
    audit.muted.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(audit)
}

/// The log holds a prompt and its sources as they were then. Since then they may have been deleted or edited, or a value
/// in them may have turned out to be a secret.
async fn as_it_stands(store: &History, injection: &Recall, sources: &[Source]) -> Result<Recall> {
    let mut shown = injection.clone();
    if !store.is_redacted() {
        return Ok(shown);
    }
    if let Some(turn) = prompting_turn(store, injection).await? {
        shown.asked = if turn.deleted { WITHDRAWN.to_owned() } else { one_line(&turn.prompt, LOGGED_CHARS) };
    }
    for source in sources {
        let turn = TurnId::stored(&source.id);
        let is_edited = source.kind == SourceKind::Turn && !store.source(&turn).await?.edits.is_empty();
        if is_edited || source.kind == SourceKind::Unknown {
            WITHDRAWN.clone_into(&mut shown.text);
        } else if source.kind == SourceKind::Turn {
            store.source(&turn).await?.veil.apply(&mut shown.text);
        }
    }
    Ok(shown)
}

async fn prompting_turn(store: &History, injection: &Recall) -> Result<Option<TurnSummary>> {
    let Ok(agent) = injection.caller.parse() else { return Ok(None) };
    let nearby = Filter {
        session: Some(SessionKey::new(agent, &injection.session_id)),
        since: Some(injection.at - HOUR),
        before: Some(injection.at + HOUR),
        ..Filter::default()
    };
    for deleted in [true, false] {
        for turn in store.turns(&Filter { deleted, ..nearby.clone() }, Page::ALL).await? {
            let typed = store.shown(store.source(&turn.id).await?.prompt);
            if one_line(&typed, LOGGED_CHARS) == injection.asked {
                return Ok(Some(turn));
            }
        }
    }
    Ok(None)
}

/// Read through Recall within a day, or for a file, named in one of that session's later tool calls.
async fn was_opened(store: &History, injection: &Recall, source: &Source, reads: &[&Recall]) -> Result<bool> {
    let is_of_source = |id: &String| *id == source.id || Some(id) == source.session_id.as_ref();
    if reads
        .iter()
        .any(|read| (injection.at..injection.at + DAY).contains(&read.at) && read.sources.iter().any(is_of_source))
    {
        return Ok(true);
    }
    if let Ok(agent) = injection.caller.parse()
        && source.kind == SourceKind::Document
    {
        let later = Filter {
            session: Some(SessionKey::new(agent, &injection.session_id)),
            since: Some(injection.at - 5000),
            before: Some(injection.at + DAY),
            ..Filter::default()
        };
        for turn in store.turns(&later, Page::ALL).await?.iter().rev().take(3) {
            if store.response(&turn.id).await?.tools().contains(&source.id) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

impl Sources<'_> {
    async fn get(&mut self, id: &str) -> Source {
        if let Some(known) = self.known.get(id) {
            return known.clone();
        }
        let mut is_muted = self.muted.contains(id);
        let mut shown_id = id.to_owned();
        let turn = self.store.turn(&TurnId::stored(id)).await.ok().filter(|turn| !turn.deleted);
        let (kind, title, session_id) = if let Some(turn) = turn {
            (SourceKind::Turn, turn.prompt, Some(turn.session_handle))
        } else if let Ok(document) = self.store.document(id).await {
            (SourceKind::Document, document.title, None)
        } else if let Ok(Resolved::Session(key)) = self.store.resolve(id).await
            && let Ok(session) = self.store.session(&key).await
        {
            is_muted |= self.muted.contains(&key.to_string());
            shown_id = session.handle;
            (SourceKind::Session, session.title, None)
        } else {
            (SourceKind::Unknown, id.to_owned(), None)
        };
        let source =
            Source { id: shown_id, kind, title: one_line(&title, 100), session_id, opened: false, muted: is_muted };
        self.known.entry(id.to_owned()).or_insert(source).clone()
    }
}
