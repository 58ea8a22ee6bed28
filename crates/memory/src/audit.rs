//! What was injected, whether it was used, and whether one source drowns out the rest.

use std::collections::{BTreeMap, HashMap, HashSet};

use recall_model::{DAY, Filter, Millis, SessionKey, TurnId, text::one_line};
use recall_store::{
    History, Page, Resolved, Result,
    library::{Kind, Recall, RecallKind},
};
use serde::Serialize;

/// A source dominates if it is in this share of the injections for prompts, and in at least three.
const DOMINANT_SHARE: f64 = 0.15;
const DOMINANT_COUNT: usize = 3;

#[derive(Debug, Default)]
pub struct Audit {
    pub injections: usize,
    /// How many of them had a source that was then opened.
    pub opened: usize,
    pub chars: usize,
    pub searches_by_caller: BTreeMap<String, usize>,
    /// Newest first, as are the searches.
    pub latest: Vec<(Recall, Vec<Source>)>,
    pub searches: Vec<Recall>,
    /// Each with the number of injections that it was in.
    pub dominating: Vec<(Source, usize)>,
    pub muted: Vec<Source>,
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
        audit.chars += recall.text.chars().count();
        audit.latest.extend((audit.latest.len() < limit).then(|| (recall.clone(), used)));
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
