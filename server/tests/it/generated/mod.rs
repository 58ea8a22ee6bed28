//! Invented histories of six agents, three of which are kept in journals. Each turn's words hold its own marker, wherever its agent would repeat them.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod pi;
mod qwen;

use std::{collections::BTreeMap, path::Path};

use proptest::prelude::*;
use recall_model::Agent;
use serde_json::Value;

/// How the marker of a turn that must go starts.
pub const BARRED: &str = "walrus";
const START: i64 = 1_777_629_600_000;

#[derive(Clone, Debug)]
pub struct TurnPlan {
    pub is_barred: bool,
    has_subagent: bool,
    has_side_file: bool,
    edits_file: bool,
    is_compacted: bool,
    is_titled: bool,
}

#[derive(Clone, Debug)]
pub struct SessionPlan {
    agent: Agent,
    turns: Vec<TurnPlan>,
    fork: Option<ForkPlan>,
}

#[derive(Clone, Debug)]
struct ForkPlan {
    /// How many of its parent's turns it takes over.
    copied: usize,
    /// Its own turns, which follow those.
    turns: Vec<TurnPlan>,
}

/// Two sessions of each agent with transcripts, and one of each with journals.
pub fn plans() -> impl Strategy<Value = Vec<SessionPlan>> {
    let agents = [
        Agent::Claude,
        Agent::Claude,
        Agent::Codex,
        Agent::Codex,
        Agent::Pi,
        Agent::Pi,
        Agent::Qwen,
        Agent::Copilot,
        Agent::Gemini,
    ];
    agents.map(session_plan).prop_map(Vec::from)
}

fn session_plan(agent: Agent) -> impl Strategy<Value = SessionPlan> {
    let fork = (1..5_usize, turn_plans(2)).prop_map(|(copied, turns)| ForkPlan { copied, turns });
    (turn_plans(5), prop::option::of(fork)).prop_map(move |(turns, fork)| SessionPlan { agent, turns, fork })
}

fn turn_plans(most: usize) -> impl Strategy<Value = Vec<TurnPlan>> {
    let turn = any::<[bool; 7]>().prop_map(|flags| TurnPlan {
        // One turn in four.
        is_barred: flags[0] && flags[1],
        has_subagent: flags[2],
        has_side_file: flags[3],
        edits_file: flags[4],
        is_compacted: flags[5],
        is_titled: flags[6],
    });
    prop::collection::vec(turn, 1..=most)
}

#[derive(Clone)]
struct Turn {
    plan: TurnPlan,
    /// Unique in the history.
    number: usize,
    marker: String,
    cwd: String,
    at: i64,
}

impl Turn {
    fn prompt(&self) -> String {
        format!("Look into {} today", self.marker)
    }

    fn time(&self, seconds: i64) -> String {
        recall_config::dates::rfc3339(self.at + 1000 * seconds)
    }

    fn id(&self, part: &str) -> String {
        format!("{part}-{:04}", self.number)
    }
}

struct Session {
    id: String,
    parent: Option<String>,
    /// A fork's start is a copy of its parent's.
    copied: usize,
    turns: Vec<Turn>,
}

impl Session {
    /// Retells every turn up to and including `last`.
    fn summary(&self, last: usize) -> String {
        let markers: Vec<_> = self.turns[..=last].iter().map(|turn| turn.marker.as_str()).collect();
        format!("So far: {}", markers.join(", then "))
    }
}

#[derive(Default)]
pub struct History {
    /// By their paths under the home folder.
    pub files: BTreeMap<String, String>,
    /// Those that their agents write in one step.
    pub whole_files: BTreeMap<String, String>,
    pub kept_prompts: Vec<String>,
    turn_count: usize,
}

impl History {
    /// With `moves`, a barred turn is typed in `~/client`, and a session that begins there is barred whole.
    pub fn new(plans: &[SessionPlan], home: &Path, moves: bool) -> Self {
        let mut history = Self::default();
        for (number, plan) in plans.iter().enumerate() {
            let mut session =
                Session { id: format!("0000000{number}-aaaa"), parent: None, copied: 0, turns: Vec::new() };
            history.add(plan.agent, &mut session, &plan.turns, home, moves);

            if let Some(fork) = &plan.fork {
                session.turns.truncate(fork.copied);
                session.copied = session.turns.len();
                session.parent = Some(session.id);
                session.id = format!("0000000{number}-bbbb");
                history.add(plan.agent, &mut session, &fork.turns, home, moves);
            }
        }
        history
    }

    fn add(&mut self, agent: Agent, session: &mut Session, plans: &[TurnPlan], home: &Path, moves: bool) {
        for plan in plans {
            let is_barred = match session.turns.first() {
                // These stay in their first folder.
                Some(first) if moves && matches!(agent, Agent::Pi | Agent::Gemini) => first.plan.is_barred,
                Some(first) if moves => first.plan.is_barred || plan.is_barred,
                _ => plan.is_barred,
            };
            let animal = if is_barred { BARRED } else { "beluga" };
            let folder = if is_barred && moves { "client" } else { "shop" };

            self.turn_count += 1;
            let turn = Turn {
                plan: TurnPlan { is_barred, ..plan.clone() },
                number: self.turn_count,
                marker: format!("{animal}x{}x", self.turn_count),
                cwd: home.join(folder).display().to_string(),
                at: START + 600_000 * self.turn_count as i64,
            };
            if !is_barred {
                self.kept_prompts.push(turn.prompt());
            }
            session.turns.push(turn);
        }

        match agent {
            Agent::Claude => claude::write(session, self),
            Agent::Codex => codex::write(session, self),
            Agent::Pi => pi::write(session, self),
            Agent::Qwen => qwen::write(session, self),
            Agent::Copilot => copilot::write(session, self),
            Agent::Gemini => gemini::write(session, self),
            other => panic!("no history of {other} can be invented"),
        }
    }

    fn append(&mut self, path: &str, record: Value) {
        self.files.entry(path.to_owned()).or_default().push_str(&format!("{record}\n"));
    }
}
