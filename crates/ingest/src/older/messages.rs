//! Makes turns of the flat lists of messages that claude-vault and the recall skill keep.

use recall_agents::describe_calls;
use recall_model::{Action, Agent, Millis, Segment, SegmentKind, TurnId, notice};
use recall_store::{index::SightingSource, library::PromptRow};

/// How text starts that a client wrote in the person's name.
const NOT_TYPED: [&str; 12] = [
    "<command-name>",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<system-reminder>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    "Caveat: The messages below",
    "Base directory for this skill",
    "This session is being continued from a previous conversation",
];

/// A whole message that a client wrote in the person's name.
const WARMUP: &str = "Warmup";

struct Turn {
    prompt: Message,
    response: Vec<Segment>,
}

pub struct Message {
    pub id: TurnId,
    /// The id that its transcript would give it, if it is a prompt.
    pub same_as: Option<TurnId>,
    pub at: Millis,
    pub is_users: bool,
    pub text: String,
}

pub struct Session<'a> {
    pub agent: Agent,
    pub id: &'a str,
    pub cwd: &'a str,
}

impl Session<'_> {
    /// `messages` are in order.
    pub fn turns(&self, messages: Vec<Message>) -> Vec<PromptRow> {
        let mut turns: Vec<Turn> = Vec::new();
        let mut tasks = Vec::new();
        for message in messages {
            let text = message.text.trim();
            let segments = if !message.is_users {
                response(text, &mut tasks)
            } else if let Some(segment) = untyped(text, &tasks) {
                vec![segment]
            } else {
                turns.push(Turn { prompt: message, response: Vec::new() });
                continue;
            };

            if let Some(turn) = turns.last_mut() {
                turn.response.extend(segments);
            } else if !message.is_users {
                // A response whose prompt was dropped may still be the only copy.
                let prompt = Message { same_as: None, text: String::new(), ..message };
                turns.push(Turn { prompt, response: segments });
            }
        }
        turns.into_iter().map(|turn| self.row(turn)).collect()
    }

    fn row(&self, turn: Turn) -> PromptRow {
        let Turn { prompt, mut response } = turn;
        for (position, segment) in response.iter_mut().enumerate() {
            segment.key = format!("older:{position}");
        }
        PromptRow {
            id: prompt.id,
            source: SightingSource::OlderCopy.key().to_owned(),
            machine: String::new(),
            agent: self.agent,
            session_id: self.id.to_owned(),
            cwd: self.cwd.to_owned(),
            prompt_id: None,
            at: prompt.at,
            text: prompt.text.trim().to_owned(),
            response: as_json(&response),
            same_as: prompt.same_as,
        }
    }
}

pub fn as_json(segments: &[Segment]) -> Option<String> {
    if segments.is_empty() { None } else { serde_json::to_string(segments).ok() }
}

/// What a message in the person's name really is. `None` if they typed it.
fn untyped(text: &str, tasks: &[String]) -> Option<Segment> {
    if text.starts_with("[Request interrupted") {
        return Some(Segment::new(SegmentKind::Interrupt, "", ""));
    }
    // A subagent's task is filed as the person's message, with nothing to mark it.
    let is_task = tasks.iter().any(|task| task == text);
    let is_clients = text == WARMUP || NOT_TYPED.iter().any(|start| text.starts_with(start));
    if is_task || is_clients { Some(Segment::new(SegmentKind::Notice, notice::MESSAGE, text)) } else { None }
}

/// claude-vault writes each call as a line, `[tool_use: Name] {…}`, among the prose.
fn response(text: &str, tasks: &mut Vec<String>) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for line in text.split_inclusive('\n') {
        if let Some(call) = tool_call(line) {
            if let Action::Subagent { task } = &call.call.action
                && !task.is_empty()
            {
                tasks.push(task.trim().to_owned());
            }
            segments.push(call);
        } else if let Some(prose) = segments.last_mut()
            && prose.kind == SegmentKind::Text
        {
            prose.body.push_str(line);
        } else {
            segments.push(Segment::new(SegmentKind::Text, "", line));
        }
    }
    segments
}

fn tool_call(line: &str) -> Option<Segment> {
    let (name, input) = line.strip_prefix("[tool_use: ")?.split_once("] ")?;
    let mut call = Segment::new(SegmentKind::ToolUse, name, input.trim());
    describe_calls(Agent::Claude, std::slice::from_mut(&mut call));
    Some(call)
}
