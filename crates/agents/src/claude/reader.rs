//! Reads Claude Code's transcripts.
//!
//! Records are read by allow-list, since some bookkeeping repeats prompts and hook output.

use std::collections::{HashMap, HashSet};

use recall_model::notice;

use super::{assistant, user};
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    json::Object,
    parse::{RecordReader, Verdict, stem},
};

/// How the ids of the subagents start that Claude Code runs for its own ends.
const OWN_SUBAGENTS: [&str; 2] = ["acompact-", "aprompt_suggestion-"];

const BOOKKEEPING: &[&str] = &[
    "agent-color",
    "agent-name",
    "agent-setting",
    "api-request",
    "api-request-blob",
    "api-request-route",
    "api-request-shape",
    "atis-latch",
    "bridge-session",
    "call-started",
    "cost-state",
    "file-history-delta",
    "file-history-snapshot",
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "relocated",
    "tag",
    "tools-used",
    "worktree-state",
];

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    // Copies can keep their first session's id, so the file's name is what counts.
    match stem(path).strip_prefix("agent-") {
        Some(subagent) => {
            head.subagent_id = Some(subagent.to_owned());
            head.is_agents_own = OWN_SUBAGENTS.iter().any(|kind| subagent.starts_with(kind));
            let parent = path.split_once("/subagents/").map(|(session, _)| stem(session));
            parent.unwrap_or_default().clone_into(&mut head.session_id);
        }
        None => stem(path).clone_into(&mut head.session_id),
    }
    Box::<Reader>::default()
}

#[derive(Default)]
struct Reader {
    /// Only 2.0.x leaves a mid-turn prompt nowhere but in its queue records.
    prompts_in_queue: bool,
    /// Old titles, by the record that each describes. They often describe another session.
    summaries: HashMap<String, String>,
    /// In 1.0.x a subagent's records are inline: the id of the call that each belongs to.
    call_by_record: HashMap<String, String>,
    /// The records of the current turn, since a resume can write one again.
    in_turn: HashSet<String>,
}

impl RecordReader for Reader {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        self.note_context(record, out);
        if out.record_id.as_ref().is_some_and(|id| !self.in_turn.insert(id.clone())) {
            return Verdict::Ignored;
        }
        let is_inline_subagent = record.get("isSidechain").is_true() && out.head.subagent_id.is_none();
        if is_inline_subagent && !self.enter_call(record, out) {
            return Verdict::Ignored;
        }
        let prompts_before = out.prompt_count();
        let verdict = self.read_kind(record, out);
        if out.prompt_count() > prompts_before {
            self.in_turn = out.record_id.iter().cloned().collect();
            self.call_by_record.clear();
        }
        verdict
    }

    fn purpose(&self, record: &Object<'_>) -> Purpose {
        let title = |key, is_chosen| Purpose::Title {
            text: record.get(key).text().into_owned(),
            is_chosen,
            of: record.get("leafUuid").string(),
        };
        match record.kind().as_ref() {
            "queue-operation" if record.get("operation").text() == "enqueue" => {
                Purpose::Queued(content_text(record.get("content")))
            }
            "queue-operation" => Purpose::Echo(content_text(record.get("content"))),
            "last-prompt" => Purpose::Echo(record.get("lastPrompt").text().into_owned()),
            "file-history-snapshot" | "file-history-delta" => Purpose::FileList,
            "custom-title" => title("customTitle", true),
            "agent-name" => title("agentName", true),
            "ai-title" => title("aiTitle", false),
            "summary" => title("summary", false),
            "api-request-blob" => Purpose::Summary { after: None },
            "system" if record.get("subtype").text() == "away_summary" => Purpose::Summary { after: None },
            "system" if record.has("logicalParentUuid") => {
                Purpose::Summary { after: record.get("logicalParentUuid").string() }
            }
            "user" if record.get("isCompactSummary").is_true() => {
                Purpose::Summary { after: record.get("parentUuid").string() }
            }
            _ => Purpose::Conversation,
        }
    }
}

impl Reader {
    fn note_context(&mut self, record: &Object<'_>, out: &mut Builder<'_>) {
        out.record_id = record.get("uuid").string();
        out.set_cwd(record.get("cwd").string());
        if record.has("gitBranch") {
            out.branch = record.get("gitBranch").string();
        }
        if record.has("version") {
            self.prompts_in_queue = record.get("version").text().starts_with("2.0.");
        }
        if out.head.session_id.is_empty() {
            out.head.session_id = record.get("sessionId").text().into_owned();
        }
        if let Some(parent) = record.get("forkedFrom").get("sessionId").string() {
            out.head.forked_from = Some(parent);
        }
        if let Some(summary) = out.record_id.as_ref().and_then(|id| self.summaries.remove(id)) {
            set_title(&mut out.head, Some(summary), false);
        }
    }

    fn read_kind(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        match record.kind().as_ref() {
            "user" => return user::read(record, out),
            "assistant" => return assistant::read(record, out),
            "attachment" => return user::read_attachment(record, out),
            "queue-operation" if self.prompts_in_queue => return user::read_queue(record, out),
            "system" if record.get("subtype").text() == "local_command" => {
                user::fold_in(&record.get("content").text(), notice::OUTPUT, out);
            }
            "custom-title" => set_title(&mut out.head, record.get("customTitle").string(), true),
            "ai-title" => set_title(&mut out.head, record.get("aiTitle").string(), false),
            "summary" => {
                let (leaf, summary) = (record.get("leafUuid").text().into_owned(), record.get("summary").string());
                if self.in_turn.contains(&leaf) {
                    set_title(&mut out.head, summary, false);
                } else {
                    self.summaries.extend(summary.map(|summary| (leaf, summary)));
                }
            }
            "system" | "queue-operation" => return Verdict::Ignored,
            kind if BOOKKEEPING.contains(&kind) => return Verdict::Ignored,
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    /// Directs an inline subagent's record into the call that started it, if that is known.
    fn enter_call(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> bool {
        let inherited = self.call_by_record.get(record.get("parentUuid").text().as_ref()).cloned();
        let Some(call_id) = inherited.or_else(|| claim_call(record, out)) else { return false };
        out.inside_call = out.call_position(&call_id);
        self.call_by_record.extend(out.record_id.clone().map(|id| (id, call_id)));
        out.inside_call.is_some()
    }
}

/// The call whose task an inline subagent's first record repeats, else the latest one.
fn claim_call(record: &Object<'_>, out: &mut Builder<'_>) -> Option<String> {
    let task = content_text(record.get("message").get("content"));
    let calls = out.segments().iter_mut().filter(|segment| segment.call.starts_subagent());
    let call = calls.max_by_key(|call| (call.subagent.is_none(), crate::input_text(&call.body).contains(&task)))?;
    call.subagent = Some(call.call_id.clone());
    call.subagent.clone()
}

fn set_title(head: &mut Head, title: Option<String>, is_custom: bool) {
    if title.is_some() && (is_custom || !head.title_is_custom) {
        (head.title, head.title_is_custom) = (title, is_custom);
    }
}
