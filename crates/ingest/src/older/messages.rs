//! Makes turns of the flat lists of messages that claude-vault and the recall skill keep.

use recall_agents::describe_calls;
use recall_model::{Action, Agent, Millis, Segment, SegmentKind, TurnId, notice};
use recall_store::{index::Source, library::PromptRow};

/// How text starts that a client wrote in the person's name.
const NOT_TYPED: [&str; 13] = [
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
    "Warmup",
];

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
        let (mut turns, mut tasks) = (Vec::<(Message, Vec<Segment>)>::new(), Vec::new());
        for mut message in messages {
            let segments = match message.text.trim() {
                text if !message.is_users => response(text, &mut tasks),
                text if text.starts_with("[Request interrupted") => vec![Segment::new(SegmentKind::Interrupt, "", "")],
                // A subagent's task is filed as the person's message, with nothing to mark it.
                text if tasks.iter().any(|task: &String| task == text) || is_clients(text) => {
                    vec![Segment::new(SegmentKind::Notice, notice::MESSAGE, text)]
                }
                _ => {
                    turns.push((message, Vec::new()));
                    continue;
                }
            };
            // A response whose prompt was dropped may still be the only copy.
            if turns.is_empty() && !message.is_users {
                (message.same_as, message.text) = (None, String::new());
                turns.push((message, Vec::new()));
            }
            turns.last_mut().into_iter().for_each(|(_, response)| response.extend(segments.clone()));
        }
        turns.into_iter().map(|(prompt, response)| self.row(prompt, response)).collect()
    }

    fn row(&self, prompt: Message, mut response: Vec<Segment>) -> PromptRow {
        response.iter_mut().enumerate().for_each(|(position, segment)| segment.key = format!("older:{position}"));
        PromptRow {
            id: prompt.id,
            source: Source::OlderCopy.key().to_owned(),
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
    serde_json::to_string(segments).ok().filter(|_| !segments.is_empty())
}

fn is_clients(text: &str) -> bool {
    NOT_TYPED.iter().any(|start| if *start == "Warmup" { text == *start } else { text.starts_with(start) })
}

/// claude-vault writes each call as a line, `[tool_use: Name] {…}`, among the prose.
fn response(text: &str, tasks: &mut Vec<String>) -> Vec<Segment> {
    let mut segments: Vec<Segment> = Vec::new();
    for line in text.split_inclusive('\n') {
        match (line.strip_prefix("[tool_use: ").and_then(|call| call.split_once("] ")), segments.last_mut()) {
            (Some((name, input)), _) => {
                let mut call = [Segment::new(SegmentKind::ToolUse, name, input.trim())];
                describe_calls(Agent::Claude, &mut call);
                if let Action::Subagent { task } = &call[0].call.action
                    && !task.is_empty()
                {
                    tasks.push(task.trim().to_owned());
                }
                segments.extend(call);
            }
            (None, Some(prose)) if prose.kind == SegmentKind::Text => prose.body.push_str(line),
            (None, _) => segments.push(Segment::new(SegmentKind::Text, "", line)),
        }
    }
    segments
}
