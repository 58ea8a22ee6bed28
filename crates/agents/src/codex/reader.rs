//! Reads Codex's transcripts, which come in three generations: bare items, items
//! with message events, and items with `item_completed` events. Events repeat the items, so only
//! those that add something are read.

use recall_model::{Usage, notice};
use serde::{Deserialize, Serialize};

use super::{event, item, replay::Replay};
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::{RecordReader, Verdict, stem},
};

/// A summary that the server made is encrypted.
pub(super) const NO_SUMMARY: &str = "(the summary was not stored)";

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    // Stands until a header says otherwise, so that a damaged header costs only itself.
    head.session_id = session_in_name(stem(path)).to_owned();
    Box::<Reader>::default()
}

/// The id in `rollout-<time>-<id>`, up to any `_`. A name of another form is taken whole.
fn session_in_name(name: &str) -> &str {
    const BEFORE_ID: usize = "rollout-2026-01-01T00-00-00-".len();
    let after_time = name.get(BEFORE_ID..).unwrap_or_default();
    if !name.starts_with("rollout-") || after_time.is_empty() {
        return name;
    }
    after_time.split_once('_').map_or(after_time, |(id, _)| id)
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Reader {
    has_header: bool,
    /// A subagent's records before this ordinal are copies of its parent's.
    own_from: i64,
    pub(super) replay: Replay,
    /// The current record may be part of that replay.
    is_replayed: bool,
    /// The objective of the thread's goal.
    pub(super) goal: Option<String>,
    /// A review has begun, and has yet to report.
    pub(super) is_reviewing: bool,
    pub(super) turn_id: Option<String>,
    pub(super) prompts_in_turn: u32,
    /// The script that is running: the tools that it calls are reported as events.
    pub(super) open_script: Option<String>,
    /// Usage has records of its own, which the `token_count` events only repeat.
    pub(super) has_usage_records: bool,
    /// The JSON of the total in the latest `token_count` event.
    pub(super) running_total: String,
}

impl RecordReader for Reader {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        // A replayed record is read all the same, for the model and the running total that the subagent inherits.
        let verdict = self.read_kind(record, out);
        self.is_replayed = self.replay.may_cover(out.time());
        if self.replay.is_certain() {
            out.discard_work();
        }
        verdict
    }

    fn purpose(&self, record: &Object<'_>) -> Purpose {
        let kind = record.kind();
        if kind == "session_meta" || (kind.is_empty() && is_bare_header(record)) {
            return Purpose::Header;
        }

        let payload = record.get("payload").object();
        if is_compaction(record, &payload) || self.is_replayed || self.is_copy(record.get("ordinal").int()) {
            return Purpose::Summary { after: None };
        }
        if is_preamble(record, &payload) {
            return Purpose::Preamble;
        }
        match payload.kind().as_ref() {
            "user_message" => Purpose::Echo(payload.get("message").text().into_owned()),
            "item_completed" if payload.get("item").get("type").text() == "UserMessage" => {
                Purpose::Echo(content_text(payload.get("item").get("content")))
            }
            "thread_name_updated" => {
                Purpose::Title { text: payload.get("thread_name").text().into_owned(), is_chosen: false, of: None }
            }
            _ => Purpose::Conversation,
        }
    }
}

impl Reader {
    fn read_kind(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        let ordinal = record.get("ordinal").int();
        if self.is_copy(ordinal) {
            return Verdict::Ignored;
        }

        let payload = record.get("payload").object();
        match record.kind().as_ref() {
            "session_meta" => return self.read_header(&payload, out),
            "" if record.has("record_type") => return Verdict::Ignored,
            "" if is_bare_header(record) => return self.read_header(record, out),
            // The `compacted` record that follows repeats it.
            "response_item" if is_compaction_output(record) => return Verdict::Ignored,
            "response_item" => return self.read_item(&payload, ordinal, out),
            "event_msg" => return self.read_event(&payload, ordinal, out),
            "turn_context" => self.read_turn_context(&payload, out),
            "token_usage_record" => self.read_usage(&payload, out),
            "compacted" => {
                let summary = payload.get("message").string();
                out.notice(notice::COMPACTION, summary.as_deref().unwrap_or(NO_SUMMARY));
            }
            "inter_agent_communication" => out.notice(notice::TASK, &content_text(payload.get("content"))),
            "world_state" | "inter_agent_communication_metadata" => return Verdict::Ignored,
            kind if record.has("payload") => return Verdict::Unknown(kind.to_owned()),
            // In the first generation, the record is the item itself.
            _ => return self.read_item(record, ordinal, out),
        }
        Verdict::Used
    }

    /// Whether the record with this ordinal was copied from a subagent's parent.
    fn is_copy(&self, ordinal: Option<i64>) -> bool {
        ordinal.is_some_and(|ordinal| ordinal < self.own_from)
    }

    /// Only the first header is this file's: a fork copies its parent's after it.
    fn read_header(&mut self, header: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        if self.has_header {
            return Verdict::Ignored;
        }
        self.has_header = true;

        let id = header.get("id").string().unwrap_or_else(|| out.head.session_id.clone());
        out.set_cwd(header.get("cwd").string());
        out.branch = header.get("git").get("branch").string();
        out.head.remote = header.get("git").get("repository_url").string().filter(|url| !crate::is_blanked(url));

        let subagent = header.get("source").get("subagent");
        if subagent.is_present() {
            self.own_from = header.get("subagent_history_start_ordinal").count();
            out.head.is_forked_subagent = header.get("forked_from_id").is_present();
            if self.own_from == 0 && out.head.is_forked_subagent {
                self.replay = Replay::of(&id, out.time());
            }
            // One that names no parent is a session by itself.
            out.head.session_id = parent_of(&id, header, subagent).unwrap_or_else(|| id.clone());
            out.head.subagent_id = Some(id);
            return Verdict::Used;
        }

        let base = header.get("history_base").object();
        out.head.forked_from = header.get("forked_from_id").string();
        // A fork's base is its parent. Any other base is an earlier file of this session.
        if base.get("thread_id").string() != out.head.forked_from {
            out.head.undoes_from = base.get("end_ordinal_exclusive").int();
        }
        out.head.session_id = id;
        Verdict::Used
    }

    fn read_turn_context(&mut self, context: &Object<'_>, out: &mut Builder<'_>) {
        self.enter_turn(context);
        out.set_cwd(context.get("cwd").string());
        if let Some(model) = context.get("model").string() {
            out.model = Some(model);
        }
    }

    fn read_usage(&mut self, payload: &Object<'_>, out: &mut Builder<'_>) {
        self.has_usage_records = true;
        let model = payload.get("model").string().or_else(|| out.model.clone());
        out.usage(Usage {
            response_id: payload.get("response_id").text().into_owned(),
            model: model.unwrap_or_default(),
            tokens: event::tokens(payload.get("usage")),
            ..Usage::default()
        });
    }

    pub(super) fn enter_turn(&mut self, payload: &Object<'_>) {
        let turn_id = payload.get("turn_id").string();
        if turn_id.is_some() && turn_id != self.turn_id {
            self.turn_id = turn_id;
            self.prompts_in_turn = 0;
        }
    }
}

/// The session or subagent that started the subagent `id`. Its header may name that in any of three places.
fn parent_of(id: &str, header: &Object<'_>, subagent: Json<'_>) -> Option<String> {
    let places = [
        header.get("session_id"),
        header.get("parent_thread_id"),
        subagent.get("thread_spawn").get("parent_thread_id"),
    ];
    places.into_iter().filter_map(|place| place.string()).find(|parent| parent.as_str() != id)
}

/// Whether a record that has no type is the first generation's header.
pub(super) fn is_bare_header(record: &Object<'_>) -> bool {
    record.has("id") && record.has("timestamp")
}

fn is_compaction(record: &Object<'_>, payload: &Object<'_>) -> bool {
    record.kind() == "compacted"
        || matches!(payload.kind().as_ref(), "compaction" | "context_compaction")
        || is_compaction_output(record)
}

fn is_compaction_output(record: &Object<'_>) -> bool {
    record.get("metadata").get("compaction_output").is_true()
}

fn is_preamble(record: &Object<'_>, payload: &Object<'_>) -> bool {
    matches!(record.kind().as_ref(), "turn_context" | "world_state")
        || payload.kind() == "task_started"
        || item::is_setup(payload)
        || item::is_setup(record)
}
