//! Reads Claude Code's transcripts.
//!
//! Records are read by allow-list, since some bookkeeping repeats prompts and hook output.

use std::collections::{HashMap, HashSet};

use recall_model::{Segment, SegmentKind, notice};
use serde::{Deserialize, Serialize};

use super::{assistant, file_history, queue::Queue, user};
use crate::{
    Head, Purpose,
    builder::{Builder, content_text},
    commits,
    json::Object,
    parse::{RecordReader, Verdict, stem},
};

/// How the ids of the subagents start that Claude Code runs for its own ends.
const OWN_SUBAGENTS: [&str; 2] = ["acompact-", "aprompt_suggestion-"];

/// The kinds of record that are known, and add nothing to a turn.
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
    "frame-link",
    "last-prompt",
    "mode",
    "permission-mode",
    "relocated",
    "tag",
    "tools-used",
    "worktree-state",
];

pub(super) fn new(path: &str, head: &mut Head) -> Box<dyn RecordReader> {
    // Copies can keep their first session's id, so the file's name is what counts.
    let name = stem(path);
    if let Some(subagent) = name.strip_prefix("agent-") {
        head.subagent_id = Some(subagent.to_owned());
        head.is_agents_own = OWN_SUBAGENTS.iter().any(|kind| subagent.starts_with(kind));
        head.session_id = match path.split_once("/subagents/") {
            Some((session_folder, _)) => stem(session_folder).to_owned(),
            None => String::new(),
        };
    } else {
        head.session_id = name.to_owned();
    }
    Box::<Reader>::default()
}

/// For a relative that runs Claude Code in a sandbox.
pub fn sandboxed() -> impl RecordReader {
    Reader { is_sandboxed: true, ..Reader::default() }
}

/// Reads one record of a subagent, once that has been directed into its call.
pub fn read_step(step: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
    match step.kind().as_ref() {
        "user" => user::read(step, &mut Queue::default(), out),
        "assistant" => assistant::read(step, out),
        _ => Verdict::Ignored,
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Reader {
    /// Only 2.0.x leaves a mid-turn prompt nowhere but in its queue records.
    prompts_in_queue: bool,
    /// Old titles, by the record that each describes. They often describe another session.
    summaries: HashMap<String, String>,
    /// In 1.0.x a subagent's records are inline: the id of the call that each belongs to.
    call_by_record: HashMap<String, String>,
    /// The records of the current turn, since a resume can write one again.
    in_turn: HashSet<String>,
    queue: Queue,
    /// That of the last prompt or result.
    last_user_folder: Option<String>,
    /// The records' folders are inside a sandbox, and mean nothing outside it.
    is_sandboxed: bool,
}

impl RecordReader for Reader {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        self.note_context(record, out);
        if let Some(id) = &out.record_id {
            let is_new = self.in_turn.insert(id.clone());
            if !is_new {
                return Verdict::Ignored;
            }
        }

        let is_inline_subagent = record.get("isSidechain").is_true() && out.head.subagent_id.is_none();
        if is_inline_subagent {
            self.enter_call(record, out);
            if out.inside_call.is_none() {
                return Verdict::Ignored;
            }
        }

        let prompts_before = out.prompt_count();
        let verdict = self.read_kind(record, out);
        let started_turn = out.prompt_count() > prompts_before;
        if started_turn {
            self.in_turn = out.record_id.iter().cloned().collect();
            self.call_by_record.clear();
            // A turn is read from its own records alone.
            self.queue = Queue::default();
        }
        verdict
    }

    fn purpose(&self, record: &Object<'_>) -> Purpose {
        match record.kind().as_ref() {
            "queue-operation" if record.get("operation").text() == "enqueue" => {
                Purpose::Queued(content_text(record.get("content")))
            }
            "queue-operation" => Purpose::Echo(content_text(record.get("content"))),
            "last-prompt" => Purpose::Echo(record.get("lastPrompt").text().into_owned()),
            "file-history-snapshot" | "file-history-delta" => Purpose::FileList,
            "custom-title" => title_purpose(record, "customTitle", Titler::Person),
            "agent-name" => title_purpose(record, "agentName", Titler::Person),
            "ai-title" => title_purpose(record, "aiTitle", Titler::Model),
            "summary" => title_purpose(record, "summary", Titler::Model),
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
    /// A call's record may be written once its `cd` has taken effect.
    fn note_folder_before_calls(&mut self, record: &Object<'_>, out: &mut Builder<'_>) {
        let kind = record.kind();
        if kind == "user" {
            self.last_user_folder = Some(out.cwd.clone()).filter(|folder| !folder.is_empty());
        }
        out.folder_before_calls = if kind == "assistant" { self.last_user_folder.clone() } else { None };
    }

    fn note_context(&mut self, record: &Object<'_>, out: &mut Builder<'_>) {
        out.record_id = record.get("uuid").string();
        out.set_cwd(record.get("cwd").string().filter(|_| !self.is_sandboxed));
        self.note_folder_before_calls(record, out);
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
        if let Some(id) = &out.record_id
            && let Some(summary) = self.summaries.remove(id)
        {
            set_title(&mut out.head, Some(summary), Titler::Model);
        }
    }

    fn read_kind(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        match record.kind().as_ref() {
            "user" => return user::read(record, &mut self.queue, out),
            "assistant" => {
                if out.inside_call.is_none() {
                    self.queue.show_sent(out);
                }
                return assistant::read(record, out);
            }
            "progress" => return self.read_progress(record, out),
            "attachment" => {
                file_history::read_outside_change(&record.get("attachment").object(), out);
                return user::read_attachment(record, out);
            }
            "file-history-snapshot" | "file-history-delta" => file_history::read_backups(record, out),
            "pr-link" => {
                commits::pull_requests(&record.get("prUrl").text()).for_each(|address| out.pull_request(address))
            }
            "queue-operation" => {
                self.queue.follow(record, out);
                return if self.prompts_in_queue { user::read_queue(record, out) } else { Verdict::Ignored };
            }
            "system" if record.get("subtype").text() == "local_command" => {
                user::fold_in(&record.get("content").text(), notice::OUTPUT, out);
            }
            "custom-title" => set_title(&mut out.head, record.get("customTitle").string(), Titler::Person),
            "ai-title" => set_title(&mut out.head, record.get("aiTitle").string(), Titler::Model),
            "summary" => self.read_summary(record, out),
            "system" => return Verdict::Ignored,
            kind if BOOKKEEPING.contains(&kind) => return Verdict::Ignored,
            kind => return Verdict::Unknown(kind.to_owned()),
        }
        Verdict::Used
    }

    /// Some releases repeat each step of a subagent in its caller's transcript, and that may be the only copy left.
    fn read_progress(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict {
        let data = record.get("data").object();
        if data.kind() != "agent_progress" || out.inside_call.is_some() {
            return Verdict::Ignored;
        }
        let step = data.get("message").object();
        let is_repeat = step.get("uuid").string().is_some_and(|id| !self.in_turn.insert(format!("step {id}")));
        if is_repeat {
            return Verdict::Ignored;
        }

        let call_id = record.get("parentToolUseID").text();
        let subagent = data.get("agentId").string().unwrap_or_else(|| call_id.to_string());
        out.inside_call = holder_of_steps(&call_id, subagent, out);
        if out.inside_call.is_none() { Verdict::Ignored } else { read_step(&step, out) }
    }

    /// A summary is this session's title only if the record that it describes is here, and that may come later.
    fn read_summary(&mut self, record: &Object<'_>, out: &mut Builder<'_>) {
        let Some(summary) = record.get("summary").string() else { return };
        let described = record.get("leafUuid").text().into_owned();
        if self.in_turn.contains(&described) {
            set_title(&mut out.head, Some(summary), Titler::Model);
        } else {
            self.summaries.insert(described, summary);
        }
    }

    /// Directs an inline subagent's record into the call that started it, if that is known.
    fn enter_call(&mut self, record: &Object<'_>, out: &mut Builder<'_>) {
        let parent = record.get("parentUuid").text();
        let call_id = match self.call_by_record.get(parent.as_ref()) {
            Some(call_id) => Some(call_id.clone()),
            None => claim_call(record, out),
        };
        let Some(call_id) = call_id else { return };

        out.inside_call = out.call_position(&call_id);
        if let Some(id) = &out.record_id {
            self.call_by_record.insert(id.clone(), call_id);
        }
    }
}

/// The position of the call that started a subagent. If that was in an earlier turn, a notice stands for it.
fn holder_of_steps(call_id: &str, subagent: String, out: &mut Builder<'_>) -> Option<usize> {
    if let Some(position) = out.call_position(call_id) {
        out.segments()[position].subagent.get_or_insert(subagent);
        return Some(position);
    }

    let subagent = Some(subagent);
    if !out.segments().iter().any(|segment| segment.subagent == subagent) {
        let holder = Segment::new(SegmentKind::Notice, notice::TASK, "A subagent went on with its work.");
        out.push(Segment { subagent: subagent.clone(), ..holder });
    }
    out.segments().iter().rposition(|segment| segment.subagent == subagent)
}

/// Gives a call to the inline subagent whose first record this is, and returns the call's id. It prefers a call that
/// has no subagent yet, then one whose task the record repeats, then the latest.
fn claim_call(record: &Object<'_>, out: &mut Builder<'_>) -> Option<String> {
    let task = content_text(record.get("message").get("content"));
    let calls = out.segments().iter_mut().filter(|segment| segment.call.starts_subagent());
    let call = calls.max_by_key(|call| {
        let is_unclaimed = call.subagent.is_none();
        let has_task = crate::input_text(&call.body).contains(&task);
        (is_unclaimed, has_task)
    })?;
    call.subagent = Some(call.call_id.clone());
    Some(call.call_id.clone())
}

/// Who gave a session a title.
#[derive(Clone, Copy, PartialEq)]
enum Titler {
    Person,
    Model,
}

/// A model's title never replaces a person's.
fn set_title(head: &mut Head, title: Option<String>, titler: Titler) {
    let is_custom = titler == Titler::Person;
    if title.is_some() && (is_custom || !head.title_is_custom) {
        head.title = title;
        head.title_is_custom = is_custom;
    }
}

/// For a record that has a title under `key`.
fn title_purpose(record: &Object<'_>, key: &str, titler: Titler) -> Purpose {
    Purpose::Title {
        text: record.get(key).text().into_owned(),
        is_chosen: titler == Titler::Person,
        of: record.get("leafUuid").string(),
    }
}
