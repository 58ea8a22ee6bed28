//! Reads Codex's transcripts, which come in three generations: bare items, items
//! with message events, and items with `item_completed` events. Events repeat the items, so only
//! those that add something are read.

use recall_model::notice;

use super::{event, item};
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    json::Object,
    parse::{RecordReader, Verdict, stem},
};

/// A summary that the server made is encrypted.
pub(super) const NO_SUMMARY: &str = "(the summary was not stored)";

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    // Stands until a header says otherwise, so that a damaged header costs only itself.
    const BEFORE_ID: usize = "rollout-2026-01-01T00-00-00-".len();
    let name = stem(path);
    let id = name.get(BEFORE_ID..).filter(|id| name.starts_with("rollout-") && !id.is_empty());
    id.and_then(|id| id.split('_').next()).unwrap_or(name).clone_into(&mut head.session_id);
    Box::<Reader>::default()
}

#[derive(Default)]
pub(super) struct Reader {
    has_header: bool,
    /// A subagent's records before this one are copies of its parent's.
    own_from: i64,
    pub(super) turn_id: Option<String>,
    pub(super) prompts_in_turn: u32,
    /// The script that is running: the tools that it calls are reported as events.
    pub(super) open_script: Option<String>,
    pub(super) has_usage_records: bool,
    pub(super) running_total: String,
}

impl RecordReader for Reader {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        let ordinal = record.get("ordinal").int();
        if ordinal.is_some_and(|ordinal| ordinal < self.own_from) {
            return Verdict::Ignored;
        }
        let payload = record.get("payload").object();
        match record.kind().as_ref() {
            "session_meta" => return self.read_header(&payload, out),
            "" if record.has("record_type") => return Verdict::Ignored,
            "" if record.has("id") && record.has("timestamp") => return self.read_header(record, out),
            // The `compacted` record that follows repeats it.
            "response_item" if record.get("metadata").get("compaction_output").is_true() => return Verdict::Ignored,
            "response_item" => return self.read_item(&payload, ordinal, out),
            "event_msg" => return self.read_event(&payload, out),
            "turn_context" => {
                self.enter_turn(&payload);
                out.set_cwd(payload.get("cwd").string());
                out.model = payload.get("model").string().or(out.model.take());
            }
            "token_usage_record" => {
                self.has_usage_records = true;
                let model = payload.get("model").string().or(out.model.clone());
                out.usage(recall_model::Usage {
                    response_id: payload.get("response_id").text().into_owned(),
                    model: model.unwrap_or_default(),
                    tokens: event::tokens(payload.get("usage")),
                    ..Default::default()
                });
            }
            "compacted" => {
                let summary = payload.get("message").string();
                out.notice(notice::COMPACTION, summary.as_deref().unwrap_or(NO_SUMMARY));
            }
            "inter_agent_communication" => out.notice(notice::TASK, &content_text(payload.get("content"))),
            "world_state" | "inter_agent_communication_metadata" => return Verdict::Ignored,
            kind if record.has("payload") => return Verdict::Unknown(kind.to_owned()),
            _ => return self.read_item(record, ordinal, out),
        }
        Verdict::Used
    }

    fn purpose(&self, record: &Object<'_>) -> Purpose {
        let payload = record.get("payload").object();
        let is_copy = record.get("ordinal").int().is_some_and(|ordinal| ordinal < self.own_from);
        match (record.kind().as_ref(), payload.kind().as_ref()) {
            ("session_meta", _) => Purpose::Header,
            ("", _) if record.has("id") && record.has("timestamp") => Purpose::Header,
            ("compacted", _) | (_, "compaction" | "context_compaction") => Purpose::Summary { after: None },
            _ if is_copy || record.get("metadata").get("compaction_output").is_true() => {
                Purpose::Summary { after: None }
            }
            ("turn_context" | "world_state", _) | (_, "task_started") => Purpose::Preamble,
            (_, "message") if item::is_setup(&payload) => Purpose::Preamble,
            ("message", _) if item::is_setup(record) => Purpose::Preamble,
            (_, "user_message") => Purpose::Echo(payload.get("message").text().into_owned()),
            (_, "item_completed") if payload.get("item").get("type").text() == "UserMessage" => {
                Purpose::Echo(content_text(payload.get("item").get("content")))
            }
            (_, "thread_name_updated") => {
                Purpose::Title { text: payload.get("thread_name").text().into_owned(), is_chosen: false, of: None }
            }
            _ => Purpose::Conversation,
        }
    }
}

impl Reader {
    /// Only the first header is this file's: a fork copies its parent's after it.
    fn read_header(&mut self, header: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        if std::mem::replace(&mut self.has_header, true) {
            return Verdict::Ignored;
        }
        let id = header.get("id").string().unwrap_or_else(|| out.head.session_id.clone());
        out.set_cwd(header.get("cwd").string());
        out.branch = header.get("git").get("branch").string();
        let subagent = header.get("source").get("subagent");
        if subagent.is_present() {
            let parents = [
                header.get("session_id"),
                header.get("parent_thread_id"),
                subagent.get("thread_spawn").get("parent_thread_id"),
            ];
            let parent = parents.into_iter().find_map(|parent| parent.string().filter(|parent| *parent != id));
            out.head.session_id = parent.unwrap_or_default();
            out.head.subagent_id = Some(id);
            self.own_from = header.get("subagent_history_start_ordinal").count();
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

    pub(super) fn enter_turn(&mut self, payload: &Object<'_>) {
        let turn_id = payload.get("turn_id").string();
        if turn_id.is_some() && turn_id != self.turn_id {
            (self.turn_id, self.prompts_in_turn) = (turn_id, 0);
        }
    }
}
