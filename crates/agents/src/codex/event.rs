//! Events: interrupts, rollbacks, token counts, and the tools that a script called.

use recall_model::{Change, FileEdit, Segment, Tokens, Usage, notice};
use serde_json::json;

use super::reader::Reader;
use crate::{
    builder::{Builder, content_text},
    json::{Json, Object},
    parse::Verdict,
};

const SCRIPT_FLAGS: [&str; 4] = ["-c", "-lc", "-Command", "/C"];

impl Reader {
    pub(super) fn read_event(&mut self, event: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        match event.kind().as_ref() {
            "task_started" => self.start_task(event, out),
            "thread_goal_updated" => self.read_goal(event, ordinal, out),
            "thread_goal_cleared" => self.goal = None,
            "entered_review_mode" => self.read_review(event, ordinal, out),
            "turn_aborted" => out.interrupt(),
            "thread_rolled_back" => out.roll_back(event.get("num_turns").count() as usize),
            "error" => out.notice(notice::ERROR, &event.get("message").text()),
            "token_count" if !self.has_usage_records && !self.is_in_imported_turn() => {
                self.count_tokens(event.get("info"), out)
            }
            "patch_apply_end" => {
                let failed = event.get("success").source() == "false";
                self.file_change(&event.get("call_id").text(), event, failed, out);
            }
            "item_completed" => return self.read_completed(&event.get("item").object(), ordinal, out),
            _ => return Verdict::Ignored,
        }
        Verdict::Used
    }

    fn start_task(&mut self, event: &Object<'_>, out: &mut Builder<'_>) {
        self.enter_turn(event);
        if self.replay.start_turn(&event.get("turn_id").text(), out.time()) {
            out.discard_work();
        }
        // The records of an imported turn all have the time of the import.
        let true_time = if self.is_in_imported_turn() { event.get("started_at").time() } else { None };
        out.set_true_time(true_time);
    }

    /// The same count is sent again whenever rate limits change, so only a new total is a new response.
    fn count_tokens(&mut self, info: Json<'_>, out: &mut Builder<'_>) {
        let total = info.get("total_token_usage").source();
        if info.is_present() && total != self.running_total {
            total.clone_into(&mut self.running_total);
            let model = out.model.clone().unwrap_or_default();
            out.usage(Usage { model, tokens: tokens(info.get("last_token_usage")), ..Usage::default() });
        }
    }

    fn read_completed(&mut self, item: &Object<'_>, ordinal: Option<i64>, out: &mut Builder<'_>) -> Verdict {
        let id = item.get("id").text();
        let failed = matches!(item.get("status").text().as_ref(), "failed" | "declined");
        match item.kind().as_ref() {
            "EnteredReviewMode" => self.read_review(item, ordinal, out),
            "FileChange" => self.file_change(&id, item, failed, out),
            "CommandExecution" => self.command_execution(&id, item, failed, out),
            "McpToolCall" => self.mcp_call(&id, item, failed, out),
            "SubAgentActivity" => match out.call(&id) {
                Some(call) => call.subagent = item.get("agent_thread_id").string(),
                None => return Verdict::Ignored,
            },
            _ => return Verdict::Ignored,
        }
        Verdict::Used
    }

    fn command_execution(&self, id: &str, item: &Object<'_>, failed: bool, out: &mut Builder<'_>) {
        let words: Vec<_> = item.get("command").array().into_iter().map(Json::text).collect();
        let input = match &words[..] {
            // The words before the script only start a shell.
            [.., flag, script] if SCRIPT_FLAGS.contains(&flag.as_ref()) => json!({ "cmd": script }),
            words => json!({ "cmd": words }),
        };
        let input = input.to_string();
        let call = out.new_call("exec_command", id, &input);

        let output = item.get("aggregated_output").text().into_owned();
        let exit_status = item.get("exit_code").int();
        let failed = failed || exit_status.is_some_and(|status| status != 0);
        self.nest_in_script(call, output, failed, out);
        out.exit_status(id, || exit_status);
    }

    fn mcp_call(&self, id: &str, item: &Object<'_>, failed: bool, out: &mut Builder<'_>) {
        let name = format!("mcp__{}__{}", item.get("server").text(), item.get("tool").text());
        let call = out.new_call(&name, id, item.get("arguments").source());
        let output = content_text(item.get("result").get("content"));
        self.nest_in_script(call, output, failed, out);
    }

    /// The event has absolute paths and line numbers, so it replaces what the call's text gave.
    fn file_change(&self, id: &str, report: &Object<'_>, failed: bool, out: &mut Builder<'_>) {
        let changes = report.get("changes").object();
        let edits: Vec<FileEdit> = changes.entries().map(|(path, change)| edit(path, &change.object())).collect();
        match out.call(id) {
            Some(call) if edits.is_empty() => call.is_error |= failed,
            Some(call) => {
                call.edits = edits;
                call.is_error = failed;
            }
            None => {
                let call = Segment { edits, ..out.new_call("apply_patch", id, report.get("changes").source()) };
                let output = [report.get("stdout").text(), report.get("stderr").text()].concat();
                self.nest_in_script(call, output, failed, out);
            }
        }
    }

    /// Nests a call in the running script. With no script running, the event repeats a plain call.
    fn nest_in_script(&self, call: Segment, output: String, failed: bool, out: &mut Builder<'_>) {
        if let Some(known) = out.call(&call.call_id) {
            known.is_error |= failed;
            return;
        }

        out.inside_call = self.open_script.as_ref().and_then(|script| out.call_position(script));
        if out.inside_call.is_some() {
            let call_id = call.call_id.clone();
            out.push(call);
            out.result(&call_id, output, failed, None);
        }
    }
}

fn edit(path: &str, change: &Object<'_>) -> FileEdit {
    let path = change.get("move_path").string().unwrap_or_else(|| path.to_owned());
    let change = match change.kind().as_ref() {
        "add" => Change::Write { content: change.get("content").text().into_owned() },
        "delete" => Change::Delete,
        _ => Change::Patch { diff: change.get("unified_diff").text().into_owned() },
    };
    FileEdit { path, change }
}

/// Codex counts cached tokens inside `input_tokens`.
pub(super) fn tokens(usage: Json<'_>) -> Tokens {
    let usage = usage.object();
    let input = usage.get("input_tokens").count();
    let read = usage.get("cached_input_tokens").count();
    let written = usage.get("cache_write_input_tokens").count();
    let uncached = (input - read).saturating_sub(written);
    Tokens {
        input_tokens: uncached.max(0),
        output_tokens: usage.get("output_tokens").count(),
        cache_read_tokens: read,
        cache_write_tokens: written,
        cache_write_1h_tokens: 0,
    }
}
