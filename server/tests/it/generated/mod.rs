//! Invented histories of all three agents. Each turn's words hold its own marker, wherever its agent would repeat them.

mod claude;
mod codex;
mod pi;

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
    /// How many of its turns a fork takes over, and the fork's own.
    fork: Option<(usize, Vec<TurnPlan>)>,
}

pub fn plans() -> impl Strategy<Value = Vec<SessionPlan>> {
    let turns = |most| {
        let turn = any::<[bool; 7]>().prop_map(|flags| TurnPlan {
            is_barred: flags[0] && flags[1],
            has_subagent: flags[2],
            has_side_file: flags[3],
            edits_file: flags[4],
            is_compacted: flags[5],
            is_titled: flags[6],
        });
        prop::collection::vec(turn, 1..=most)
    };
    let session = move |agent| {
        (turns(5), prop::option::of((1..5_usize, turns(2)))).prop_map(move |(turns, fork)| SessionPlan {
            agent,
            turns,
            fork,
        })
    };
    [Agent::Claude, Agent::Claude, Agent::Codex, Agent::Codex, Agent::Pi, Agent::Pi].map(session).prop_map(Vec::from)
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
    fn summary(&self, last: usize) -> String {
        format!(
            "So far: {}",
            self.turns[..=last].iter().map(|turn| turn.marker.as_str()).collect::<Vec<_>>().join(", then ")
        )
    }
}

#[derive(Default)]
pub struct History {
    /// By their paths under the home folder.
    pub files: BTreeMap<String, String>,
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
            if let Some((copied, turns)) = &plan.fork {
                session.turns.truncate(*copied);
                session.copied = session.turns.len();
                session.parent = Some(std::mem::replace(&mut session.id, format!("0000000{number}-bbbb")));
                history.add(plan.agent, &mut session, turns, home, moves);
            }
        }
        history
    }

    fn add(&mut self, agent: Agent, session: &mut Session, plans: &[TurnPlan], home: &Path, moves: bool) {
        for plan in plans {
            let first = session.turns.first().map(|first| first.plan.is_barred).filter(|_| moves);
            let is_barred = match (agent, first) {
                // A pi session stays in its first folder.
                (Agent::Pi, Some(first)) => first,
                (_, first) => plan.is_barred || first == Some(true),
            };
            self.turn_count += 1;
            let turn = Turn {
                plan: TurnPlan { is_barred, ..plan.clone() },
                number: self.turn_count,
                marker: format!("{}x{}x", if is_barred { BARRED } else { "beluga" }, self.turn_count),
                cwd: home.join(if is_barred && moves { "client" } else { "shop" }).display().to_string(),
                at: START + 600_000 * self.turn_count as i64,
            };
            self.kept_prompts.extend((!is_barred).then(|| turn.prompt()));
            session.turns.push(turn);
        }
        match agent {
            Agent::Claude => claude::write(session, self),
            Agent::Codex => codex::write(session, self),
            Agent::Pi => pi::write(session, self),
        }
    }

    fn append(&mut self, path: &str, record: Value) {
        self.files.entry(path.to_owned()).or_default().push_str(&format!("{record}\n"));
    }
}
