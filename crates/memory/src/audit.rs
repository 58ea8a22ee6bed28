//! What was injected, whether it was used, and whether one source drowns out the rest.

use std::collections::{BTreeMap, HashMap, HashSet};

use recall_history::History;
use recall_model::{DAY, Filter, HOUR, Millis, SessionKey, TurnId, TurnSummary, text::one_line};
use recall_store::{
    Page, Resolved, Result, if_found,
    library::{Kind, Recall, RecallKind},
};
use serde::Serialize;

/// A source dominates if it is in this share of the injections for prompts, and in at least three.
const DOMINANT_SHARE: f64 = 0.15;
const DOMINANT_COUNT: usize = 3;
const WITHDRAWN: &str = "(deleted or edited since)";
/// How much of a prompt the log keeps.
pub const LOGGED_CHARS: usize = 300;
const TITLE_CHARS: usize = 100;
/// A prompt can be stamped a little before the injection that it caused.
const PROMPT_LEAD: Millis = 5000;
/// How many turns from an injection on are searched for a use of its files.
const FOLLOWING_TURNS: usize = 3;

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
    pub dominating: Vec<DominantSource>,
    pub muted: Vec<AuditedSource>,
}

#[derive(Debug)]
pub struct DominantSource {
    pub source: AuditedSource,
    /// How many it was in.
    pub injections: usize,
}

#[derive(Debug)]
pub struct Injected {
    /// Without what has been withdrawn since.
    pub recall: Recall,
    /// How long it was then.
    pub chars: usize,
    pub sources: Vec<AuditedSource>,
}

#[derive(Clone, Debug, Serialize)]
pub struct AuditedSource {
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

/// Looks each id up once.
struct Sources<'a> {
    history: &'a History,
    muted: HashSet<String>,
    known: HashMap<String, AuditedSource>,
}

/// `limit` bounds the lists, and not the counts.
pub async fn audit(history: &History, since: Millis, limit: usize) -> Result<Audit> {
    let mut log = history.library.recalls(None, since).await?;
    log.retain(|recall| !history.exclusions().hold(&recall.project));
    let muted = history.library.facts(Kind::Muted).await?.into_iter().map(|fact| fact.subject).collect();
    let mut sources = Sources { history, muted, known: HashMap::new() };
    let reads: Vec<&Recall> = log.iter().filter(|recall| recall.kind == RecallKind::Read).collect();

    let mut audit = Audit::default();
    let mut dominance = Dominance::default();
    for recall in &log {
        if recall.kind.is_injection() {
            let used = sources.of_injection(recall, &reads).await?;
            if recall.kind == RecallKind::Prompt {
                dominance.count(&used);
            }
            audit.add_injection(history, recall, used, limit).await?;
        } else if recall.kind == RecallKind::Search {
            audit.add_search(recall, limit);
        }
    }

    audit.dominating = dominance.dominating(&mut sources).await?;
    audit.muted = sources.all_muted().await?;
    Ok(audit)
}

impl Audit {
    async fn add_injection(
        &mut self,
        history: &History,
        recall: &Recall,
        sources: Vec<AuditedSource>,
        limit: usize,
    ) -> Result<()> {
        let chars = recall.text.chars().count();
        self.injections += 1;
        self.chars += chars;
        if sources.iter().any(|source| source.opened) {
            self.opened += 1;
        }

        if self.latest.len() < limit {
            let recall = as_it_stands(history, recall, &sources).await?;
            self.latest.push(Injected { recall, chars, sources });
        }
        Ok(())
    }

    fn add_search(&mut self, search: &Recall, limit: usize) {
        *self.searches_by_caller.entry(search.caller.clone()).or_default() += 1;
        if self.searches.len() < limit {
            self.searches.push(search.clone());
        }
    }
}

/// Counts the injections for prompts, and those that each session or document was in.
#[derive(Default)]
struct Dominance {
    injections: usize,
    by_origin: BTreeMap<String, usize>,
}

impl Dominance {
    fn count(&mut self, used: &[AuditedSource]) {
        self.injections += 1;
        // One long session can supply many turns.
        let origins: HashSet<_> = used.iter().map(|source| source.session_id.as_ref().unwrap_or(&source.id)).collect();
        for origin in origins {
            *self.by_origin.entry(origin.clone()).or_default() += 1;
        }
    }

    /// Most frequent first.
    async fn dominating(self, sources: &mut Sources<'_>) -> Result<Vec<DominantSource>> {
        let threshold = DOMINANT_SHARE * self.injections as f64;
        let mut dominating = Vec::new();
        for (id, count) in self.by_origin {
            if count >= DOMINANT_COUNT && count as f64 >= threshold {
                dominating.push(DominantSource { source: sources.get(&id).await?, injections: count });
            }
        }
        dominating.sort_by_key(|dominant| std::cmp::Reverse(dominant.injections));
        Ok(dominating)
    }
}

/// The log holds a prompt and its sources as they were then. Since then they may have been deleted or edited, or a value
/// in them may have turned out to be a secret.
async fn as_it_stands(history: &History, injection: &Recall, sources: &[AuditedSource]) -> Result<Recall> {
    let mut shown = injection.clone();
    if !history.is_redacted() {
        return Ok(shown);
    }
    if let Some(turn) = prompting_turn(history, injection).await? {
        shown.asked = if turn.deleted { WITHDRAWN.to_owned() } else { one_line(&turn.prompt, LOGGED_CHARS) };
    }

    for source in sources {
        match source.kind {
            SourceKind::Unknown => WITHDRAWN.clone_into(&mut shown.text),
            SourceKind::Turn => {
                let turn = history.source(&TurnId::stored(&source.id)).await?;
                if turn.edits.is_empty() {
                    turn.veil.apply(&mut shown.text);
                } else {
                    WITHDRAWN.clone_into(&mut shown.text);
                }
            }
            SourceKind::Session | SourceKind::Document => {}
        }
    }
    Ok(shown)
}

async fn prompting_turn(history: &History, injection: &Recall) -> Result<Option<TurnSummary>> {
    let Ok(agent) = injection.caller.parse() else { return Ok(None) };
    let nearby = Filter {
        session: Some(SessionKey::new(agent, &injection.session_id)),
        since: Some(injection.at - HOUR),
        before: Some(injection.at + HOUR),
        ..Filter::default()
    };
    for deleted in [true, false] {
        for turn in history.turns(&Filter { deleted, ..nearby.clone() }, Page::ALL).await? {
            let typed = history.shown(history.source(&turn.id).await?.prompt);
            if one_line(&typed, LOGGED_CHARS) == injection.asked {
                return Ok(Some(turn));
            }
        }
    }
    Ok(None)
}

/// Read through Recall within a day, or for a file, named in one of that session's later tool calls.
async fn was_opened(history: &History, injection: &Recall, source: &AuditedSource, reads: &[&Recall]) -> Result<bool> {
    let next_day = injection.at..injection.at + DAY;
    let is_of_source = |id: &String| *id == source.id || Some(id) == source.session_id.as_ref();
    if reads.iter().any(|read| next_day.contains(&read.at) && read.sources.iter().any(is_of_source)) {
        return Ok(true);
    }
    if source.kind != SourceKind::Document {
        return Ok(false);
    }

    let Ok(agent) = injection.caller.parse() else { return Ok(false) };
    let later = Filter {
        session: Some(SessionKey::new(agent, &injection.session_id)),
        since: Some(injection.at - PROMPT_LEAD),
        before: Some(injection.at + DAY),
        ..Filter::default()
    };
    let newest_first = history.turns(&later, Page::ALL).await?;
    for turn in newest_first.iter().rev().take(FOLLOWING_TURNS) {
        if history.response(&turn.id).await?.tools().contains(&source.id) {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Sources<'_> {
    async fn of_injection(&mut self, injection: &Recall, reads: &[&Recall]) -> Result<Vec<AuditedSource>> {
        let mut used = Vec::new();
        for id in &injection.sources {
            let source = self.get(id).await?;
            let opened = was_opened(self.history, injection, &source, reads).await?;
            used.push(AuditedSource { opened, ..source });
        }
        Ok(used)
    }

    /// In the order of their ids.
    async fn all_muted(&mut self) -> Result<Vec<AuditedSource>> {
        let mut muted = Vec::new();
        for id in self.muted.clone() {
            // A turn is muted under each of its ids, and listed once.
            let turn = if_found(self.history.turn(&TurnId::stored(&id)).await)?;
            let is_other_id = turn.is_some_and(|turn| turn.id.as_str() != id && self.muted.contains(turn.id.as_str()));
            if !is_other_id {
                muted.push(self.get(&id).await?);
            }
        }
        muted.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(muted)
    }

    async fn get(&mut self, id: &str) -> Result<AuditedSource> {
        if let Some(known) = self.known.get(id) {
            return Ok(known.clone());
        }
        let source = self.look_up(id).await?;
        self.known.insert(id.to_owned(), source.clone());
        Ok(source)
    }

    /// An id does not say what it names, so each kind is tried in turn.
    async fn look_up(&self, id: &str) -> Result<AuditedSource> {
        let source = |kind: SourceKind, title: &str| AuditedSource {
            id: id.to_owned(),
            kind,
            title: one_line(title, TITLE_CHARS),
            session_id: None,
            opened: false,
            muted: self.muted.contains(id),
        };

        if let Some(turn) = if_found(self.history.turn(&TurnId::stored(id)).await)?
            && !turn.deleted
        {
            return Ok(AuditedSource {
                session_id: Some(turn.session_handle),
                ..source(SourceKind::Turn, &turn.prompt)
            });
        }
        if let Some(document) = if_found(self.history.document(id).await)? {
            return Ok(source(SourceKind::Document, &document.title));
        }
        if let Some(Resolved::Session(key)) = if_found(self.history.resolve(id).await)?
            && let Some(session) = if_found(self.history.session(&key).await)?
        {
            let muted = self.muted.contains(id) || self.muted.contains(&key.to_string());
            return Ok(AuditedSource { id: session.handle, muted, ..source(SourceKind::Session, &session.title) });
        }
        Ok(source(SourceKind::Unknown, id))
    }
}
