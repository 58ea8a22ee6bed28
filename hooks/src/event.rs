//! What an agent's hook payload means.

use std::path::PathBuf;

use recall_agents::{Hooks, Json, Object, PROMPT_EVENT, usual_answer};
use recall_config::Locations;
use recall_model::{Agent, Millis, SessionKey};
use recall_setup::PROBE;
use recall_store::spool::Caught;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub enum Event {
    Prompt(Caught),
    SessionStart {
        source: String,
    },
    BeforeCompaction(PathBuf),
    SessionEnd {
        transcript: PathBuf,
        reason: String,
    },
    /// A command has ended, and may have failed. `event` is the agent's name for that.
    CommandEnded {
        event: String,
        command: String,
        result: String,
        is_error: bool,
    },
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
    pub transcript: Option<PathBuf>,
    says_headless: bool,
    says_unrecorded: bool,
}

impl Session {
    pub fn key(&self) -> SessionKey {
        SessionKey::new(self.agent, &self.id)
    }
}

impl Payload {
    fn hooks(&self) -> Option<&'static dyn Hooks> {
        recall_agents::of(self.session.agent).hooks()
    }

    /// Whether the person asked the agent to keep no record of this session.
    pub fn is_unrecorded(&self, locations: &Locations) -> bool {
        self.says_unrecorded || self.hooks().is_some_and(|hooks| hooks.is_unrecorded(locations))
    }

    /// A transcript that is named, and may never be written.
    pub fn doubtful_transcript(&self, locations: &Locations) -> Option<PathBuf> {
        let transcript = self.transcript.as_ref()?;
        let is_doubtful = self.hooks()?.may_skip_transcript(locations) && !transcript.exists();
        is_doubtful.then(|| transcript.clone())
    }

    /// Whether another program ran this agent's hook.
    pub fn is_foreign(&self, locations: &Locations) -> bool {
        let Some(transcript) = &self.transcript else { return false };
        self.hooks().is_some_and(|hooks| hooks.is_foreign(transcript, locations))
    }

    /// Whether no one is there to read a warning. Every agent is asked, since one can start another.
    pub fn is_headless(&self, locations: &Locations) -> bool {
        let mut all_hooks = Agent::ALL.into_iter().filter_map(|agent| recall_agents::of(agent).hooks());
        self.says_headless || all_hooks.any(|hooks| hooks.is_headless(self.transcript.as_deref(), locations))
    }

    /// Whether a prompt is told as the agent's history will have it.
    pub fn is_as_typed(&self) -> bool {
        self.hooks().is_none_or(|hooks| hooks.tells_prompt_as_typed())
    }

    /// What to print so that `context` reaches the model. `None` if nothing can.
    pub fn context_answer(&self, event: &str, context: &str) -> Option<Value> {
        match self.hooks() {
            Some(hooks) => hooks.context_answer(event, context),
            None => Some(usual_answer(event, context)),
        }
    }

    /// Whether the agent gives a session's end long enough for a call over the network.
    pub fn waits_at_end(&self) -> bool {
        self.hooks().is_some_and(|hooks| hooks.waits_at_end())
    }
}

/// An editor may run the hooks that it finds in another agent's settings, whose command line names that agent.
fn guest_sender(payload: &Object<'_>) -> Option<Agent> {
    Agent::ALL
        .into_iter()
        .find(|agent| recall_agents::of(*agent).hooks().is_some_and(|hooks| hooks.sent_as_guest(payload)))
}

/// For a hook whose command line names no agent.
fn sender_of(payload: &Object<'_>) -> Agent {
    let has_sent = |agent: &Agent| recall_agents::of(*agent).hooks().is_some_and(|hooks| hooks.sent(payload));
    Agent::ALL.into_iter().find(has_sent).unwrap_or_default()
}

/// `None` for anything that Recall has no use for, garbage included.
pub fn parse(bytes: &[u8], agent: Option<Agent>, now: Millis) -> Option<Payload> {
    let text = recall_config::private::decode(bytes);
    let sent = Json::parse(text.trim())?.object();
    let agent = guest_sender(&sent).or(agent).unwrap_or_else(|| sender_of(&sent));
    let translated =
        recall_agents::of(agent).hooks().and_then(|hooks| hooks.translate(&sent)).map(|value| value.to_string());
    let payload = translated.as_deref().and_then(Json::parse).map_or(sent, Json::object);

    let transcript = payload.get("transcript_path").string().map(PathBuf::from);
    let session = Session {
        agent,
        id: payload.get("session_id").string().unwrap_or_else(|| "unknown".to_owned()),
        cwd: payload.get("cwd").text().into_owned(),
    };

    let event = match payload.get("hook_event_name").text().as_ref() {
        PROMPT_EVENT => Event::Prompt(typed_prompt(&payload, &session, now)?),
        "SessionStart" => Event::SessionStart { source: payload.get("source").text().into_owned() },
        "PreCompact" => Event::BeforeCompaction(transcript.clone()?),
        "SessionEnd" => Event::SessionEnd {
            transcript: transcript.clone()?,
            reason: payload.get("reason").string().unwrap_or_else(|| "other".to_owned()),
        },
        event @ ("PostToolUseFailure" | "PostToolUse") => ended_command(event, &payload)?,
        PROBE => Event::Probe,
        _ => return None,
    };

    let says_headless = payload.get("headless").is_true();
    let says_unrecorded = payload.get("transcript_path").source() == "null";
    Some(Payload { event, session, transcript, says_headless, says_unrecorded })
}

/// `None` for any other tool, and for a command that the person stopped.
fn ended_command(event: &str, payload: &Object<'_>) -> Option<Event> {
    if payload.get("is_interrupt").is_true() {
        return None;
    }
    let error = payload.get("error").string();
    Some(Event::CommandEnded {
        event: event.to_owned(),
        command: payload.get("tool_input").get("command").string()?,
        is_error: error.is_some(),
        result: error.or_else(|| payload.get("tool_response").string())?,
    })
}

/// `None` unless a person typed it.
fn typed_prompt(payload: &Object<'_>, session: &Session, now: Millis) -> Option<Caught> {
    let is_automatic = recall_agents::of(session.agent).hooks().is_some_and(|hooks| hooks.is_automatic(payload));
    let is_subagents_task = payload.get("agent_id").string().is_some();
    if is_automatic || is_subagents_task {
        return None;
    }

    let prompt = payload.get("prompt").text();
    let text = prompt.trim();
    if text.is_empty() || recall_agents::of(session.agent).typed_part(text).is_none() {
        return None;
    }

    Some(Caught {
        text: text.to_owned(),
        agent: session.agent,
        session_id: session.id.clone(),
        cwd: session.cwd.clone(),
        prompt_id: payload.get("prompt_id").string().or_else(|| payload.get("turn_id").string()),
        at: now,
        awaits: None,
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
    fn a_turn_id_tells_the_agent_and_names_the_prompt() {
        let caught = prompt(r#""prompt": " /review 4\n", "turn_id": "t1", "cwd": 7"#).unwrap();

        assert_ne!(caught.agent, Agent::default());
        assert_eq!(caught.prompt_id.as_deref(), Some("t1"));
        assert_eq!(caught.text, "/review 4");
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
