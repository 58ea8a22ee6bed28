//! What an agent's hook payload means.

use std::{
    io::{BufRead, BufReader, Read},
    path::PathBuf,
};

use recall_agents::{Json, is_notification};
use recall_model::{Agent, Millis, SessionKey};
use recall_setup::PROBE;
use recall_store::spool::Caught;

/// Claude Code runs the prompt hook for these too.
const UNTYPED_SOURCES: [&str; 4] = ["system", "loop_wakeup", "schedule_wakeup", "poll_event"];

const MAX_HEADER_BYTES: u64 = 256_000;

#[derive(Debug, PartialEq)]
pub enum Event {
    Prompt(Caught),
    SessionStart { source: String },
    BeforeCompaction(PathBuf),
    SessionEnd { transcript: PathBuf, reason: String },
    Probe,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub agent: Agent,
    pub id: String,
    pub cwd: String,
}

#[derive(Debug, PartialEq)]
pub struct Payload {
    pub event: Event,
    pub session: Session,
    says_headless: bool,
    pub transcript: Option<PathBuf>,
    says_unrecorded: bool,
}

impl Session {
    pub fn key(&self) -> SessionKey {
        SessionKey::new(self.agent, &self.id)
    }
}

impl Payload {
    /// Whether the person asked the agent to keep no record of this session.
    pub fn is_unrecorded(&self) -> bool {
        let skips_history = std::env::var("CLAUDE_CODE_SKIP_PROMPT_HISTORY")
            .is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
        self.says_unrecorded || (self.session.agent == Agent::Claude && skips_history)
    }

    /// A transcript that may never be written. Claude Code names one even under `--no-session-persistence`.
    pub fn doubtful_transcript(&self) -> Option<PathBuf> {
        let is_scripted = std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk-"));
        self.transcript.clone().filter(|path| self.session.agent == Agent::Claude && is_scripted && !path.exists())
    }

    /// VS Code and Cursor run the hooks in Claude Code's settings for agents of their own.
    pub fn is_foreign(&self) -> bool {
        let Some(path) = self.transcript.as_ref().filter(|_| self.session.agent == Agent::Claude) else { return false };
        if path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("projects")) {
            return false;
        }
        let mut start = Vec::new();
        let was_read = path.is_file()
            && std::fs::File::open(path).and_then(|file| file.take(MAX_HEADER_BYTES).read_to_end(&mut start)).is_ok();
        let is_editors = path.iter().any(|part| part == "workspaceStorage" || part == "agent-transcripts");
        is_editors || (was_read && !start.is_empty() && recall_agents::sniff(&start).is_none())
    }

    /// Whether no one is there to read a warning. Each agent lets on in its own way.
    pub fn is_headless(&self) -> bool {
        let is_codex_exec = || {
            let mut header = Vec::new();
            let transcript = std::fs::File::open(self.transcript.as_ref().filter(|path| path.is_file())?).ok()?;
            BufReader::new(transcript.take(MAX_HEADER_BYTES)).read_until(b'\n', &mut header).ok()?;
            Some(Json::parse(str::from_utf8(&header).ok()?.trim())?.get("payload").get("source").text() == "exec")
        };
        self.says_headless
            || std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "sdk-cli")
            || is_codex_exec() == Some(true)
    }
}

/// `None` for anything that Recall has no use for, garbage included.
pub fn parse(bytes: &[u8], agent: Option<Agent>, now: Millis) -> Option<Payload> {
    let text = recall_config::private::decode(bytes);
    let payload = Json::parse(text.trim())?.object();
    let transcript = || payload.get("transcript_path").string().map(PathBuf::from);
    let session = Session {
        agent: agent.unwrap_or(if payload.has("turn_id") { Agent::Codex } else { Agent::Claude }),
        id: payload.get("session_id").string().unwrap_or_else(|| "unknown".to_owned()),
        cwd: payload.get("cwd").text().into_owned(),
    };
    // A subagent's task is not a person's prompt.
    let is_typed =
        payload.get("agent_id").string().is_none() && !UNTYPED_SOURCES.contains(&payload.get("source").text().as_ref());
    let event = match payload.get("hook_event_name").text().as_ref() {
        "UserPromptSubmit" if is_typed => {
            let text = payload.get("prompt").text();
            Event::Prompt(Caught {
                text: Some(text.trim()).filter(|text| !text.is_empty() && !is_notification(text))?.to_owned(),
                agent: session.agent,
                session_id: session.id.clone(),
                cwd: session.cwd.clone(),
                prompt_id: payload.get("prompt_id").string().or_else(|| payload.get("turn_id").string()),
                at: now,
                awaits: None,
            })
        }
        "SessionStart" => Event::SessionStart { source: payload.get("source").text().into_owned() },
        "PreCompact" => Event::BeforeCompaction(transcript()?),
        "SessionEnd" => Event::SessionEnd {
            transcript: transcript()?,
            reason: payload.get("reason").string().unwrap_or_else(|| "other".to_owned()),
        },
        PROBE => Event::Probe,
        _ => return None,
    };
    let says_unrecorded = payload.get("transcript_path").source() == "null";
    Some(Payload {
        says_unrecorded,
        event,
        session,
        says_headless: payload.get("headless").is_true(),
        transcript: transcript(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prompt(fields: &str) -> Option<Caught> {
        match parse(format!(r#"{{"hook_event_name": "UserPromptSubmit", {fields}}}"#).as_bytes(), None, 0)?.event {
            Event::Prompt(prompt) => Some(prompt),
            _ => None,
        }
    }

    #[test]
    fn a_turn_id_means_codex() {
        let caught = prompt(r#""prompt": " /review 4\n", "turn_id": "t1", "cwd": 7"#).unwrap();
        assert_eq!(
            (caught.agent, caught.prompt_id.as_deref(), caught.text.as_str()),
            (Agent::Codex, Some("t1"), "/review 4")
        );
    }

    #[test]
    fn half_an_emoji_does_not_cost_the_prompt() {
        assert_eq!(prompt(r#""prompt": "cut \ud83d here""#).unwrap().text, "cut \u{fffd} here");
    }

    #[test]
    fn what_no_person_typed_is_no_prompt() {
        for fields in [
            r#""prompt": "<task-notification>x""#,
            r#""prompt": "x", "agent_id": "a1""#,
            r#""prompt": "x", "source": "loop_wakeup""#,
            r#""prompt": 7"#,
            r#""prompt": " ""#,
        ] {
            assert_eq!(prompt(fields), None, "{fields}");
        }
    }
}
