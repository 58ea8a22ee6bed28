//! Reads what a task showed, and adds its tools' results.

use recall_model::{Change, SegmentKind, Tokens, notice};
use serde_json::json;

use super::{
    task_results::Results,
    tasks::{SHELL, TOLD, subject_of, tells_prompt},
};
use crate::{
    Json, Object, ShellOutput,
    builder::Builder,
    journal::{Line, LineReader, Use, raw},
};

const REFUSAL: &str = "The user denied this operation";
const FAILURES: [&str; 3] = ["The tool execution failed", "<error>", "<error_details>"];
const ERRORS: [&str; 4] = ["error", "api_req_failed", "diff_error", "mistake_limit_reached"];

pub fn reader<'a>(turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
    let mut reader = Reader { results: Results::in_turn(turn), open_call: None, has_begun: Vec::new() };
    Box::new(move |line, out| {
        if line.kind != TOLD {
            return reader.read_shown(line, out);
        }
        // Such a message can hold one turn's last result and the next one's prompt.
        let is_shared = tells_prompt(line.record) || line.record.get("isSummary").is_true();
        if is_shared { Use::Bookkeeping } else { Use::Conversation }
    })
}

struct Reader {
    results: Results,
    /// The latest call, while it has no result.
    open_call: Option<String>,
    /// The subagents whose first message has been read.
    has_begun: Vec<String>,
}

impl Reader {
    fn read_shown(&mut self, line: &Line<'_>, out: &mut Builder<'_>) -> Use {
        let message = line.record.object();
        let text = message.get("text").text();
        let inside = raw::lenient(&text);
        let is_task = !line.subagent.is_empty() && !self.has_begun.iter().any(|id| *id == line.subagent);
        match subject_of(&message).as_str() {
            _ if line.opens => {
                line.prompt(&text, out);
                message.get("images").array().iter().for_each(|image| out.image_at(&image.text()));
            }
            _ if is_task => {
                self.has_begun.push(line.subagent.to_string());
                out.notice(notice::MESSAGE, &text);
            }
            "user_feedback" => out.notice(notice::TYPED, &text),
            "text" | "completion_result" => out.text(SegmentKind::Text, "", &text),
            "reasoning" => out.text(SegmentKind::Thinking, "", &text),
            "followup" | "plan_mode_respond" => {
                let said = inside.get("question").string().or_else(|| inside.get("response").string());
                out.text(SegmentKind::Text, "", said.as_deref().unwrap_or(&text));
            }
            "tool" => self.read_call(&inside.get("tool").text(), &text, line, out),
            "command" => {
                self.read_call(SHELL, &json!({ "command": text.trim_end_matches("REQ_APP") }).to_string(), line, out)
            }
            "use_mcp_server" => {
                let name = format!("mcp__{}__{}", inside.get("serverName").text(), inside.get("toolName").text());
                self.read_call(&name, &inside.get("arguments").text(), line, out);
            }
            "command_output" | "mcp_server_response" | "subtask_result" => {
                if let Some(id) = self.open_call.as_ref().filter(|_| !text.is_empty()) {
                    out.result(id, text.into_owned(), false, None);
                }
            }
            "api_req_started" => read_request(&message, inside, out),
            "condense_context" => {
                out.notice(notice::COMPACTION, &message.get("contextCondense").get("summary").text());
                return Use::Summary;
            }
            subject if ERRORS.contains(&subject) => out.notice(notice::ERROR, &text),
            // There are dozens of kinds that only drive the screen.
            _ => return Use::Bookkeeping,
        }
        Use::Conversation
    }

    fn read_call(&mut self, name: &str, input: &str, line: &Line<'_>, out: &mut Builder<'_>) {
        let id = line.key.to_string();
        let mut call = out.new_call(name, &id, input);
        // A file that is written over is shown as an edit, with all of its content.
        if let [edit] = &mut call.edits[..]
            && name == "editedExistingFile"
            && edit.change == (Change::Patch { diff: String::new() })
            && let Some(content) = raw::lenient(input).get("content").string()
        {
            edit.change = Change::Write { content };
        }
        out.push(call);

        let Some(result) = self.results.take(name, &line.subagent) else {
            self.open_call = Some(id);
            return;
        };
        self.open_call = None;
        let is_refused = result.starts_with(REFUSAL);
        let has_failed = FAILURES.iter().any(|sign| result.starts_with(sign));
        out.finish_call(&id, result, has_failed || is_refused);
        if is_refused {
            out.refusal(&id);
        }
    }
}

fn read_request(message: &Object<'_>, request: Json<'_>, out: &mut Builder<'_>) {
    let tokens = Tokens {
        input_tokens: request.get("tokensIn").count(),
        output_tokens: request.get("tokensOut").count(),
        cache_read_tokens: request.get("cacheReads").count(),
        cache_write_tokens: request.get("cacheWrites").count(),
        ..Tokens::default()
    };
    // The counts are the provider's own, and only Anthropic's leave the cached tokens out.
    let model = message.get("modelInfo");
    let is_anthropic =
        [request.get("apiProtocol"), model.get("providerId")].iter().any(|name| name.text() == "anthropic");
    let could_include_cache = tokens.input_tokens >= tokens.cache_read_tokens.saturating_add(tokens.cache_write_tokens);
    let tokens = if could_include_cache && !is_anthropic { tokens.without_cached_input() } else { tokens };

    out.use_model(model.get("modelId").string());
    out.spent("", tokens, request.get("cost").float());
    if request.get("cancelReason").text() == "user_cancelled" {
        out.interrupt();
    }
}

/// Before a command's output stands a sentence with `exit code 1` or `Exit code: 1`, and then `Output:`.
pub fn shell_output(result: &str) -> ShellOutput<'_> {
    let (account, output) = result.split_once("Output:").unwrap_or((result.lines().next().unwrap_or_default(), result));
    let after_label = account.split_once("xit code").map(|(_, rest)| rest.trim_start_matches([':', ' ']));
    let digits = after_label.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    let exit_status = digits.and_then(|digits| digits.parse().ok());
    ShellOutput { text: if exit_status.is_some() { output } else { result }, exit_status, process: None }
}
