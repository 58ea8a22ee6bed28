//! Draws from a turn's segments the commands that it ran and the decisions that were made in it.

mod decisions;
mod error_lines;
mod noise;
mod verdict;

use std::collections::{HashMap, HashSet};

use recall_model::{Action, Agent, Deeds, Run, Segment, SegmentKind};

pub use decisions::{NOTE_SIGN, questions};
pub use verdict::{Ending, judge};

use crate::{Description, made_edits};

/// What a shell command printed.
#[derive(Default)]
pub struct ShellOutput<'a> {
    pub text: &'a str,
    pub exit_status: Option<i64>,
    /// Set if the command was left running.
    pub process: Option<&'a str>,
}

/// A command, and what has been heard of it so far.
struct Started {
    run: Run,
    ending: Ending,
}

#[derive(Default)]
struct Gatherer<'a> {
    started: Vec<Started>,
    /// The position in `started` that each call's result belongs to.
    by_call: HashMap<&'a str, usize>,
    by_process: HashMap<&'a str, usize>,
    /// The subagents, and the agent itself as "", that have changed files since their last run.
    have_edited: HashSet<&'a str>,
}

pub fn deeds(agent: Agent, segments: &[Segment]) -> Deeds {
    let description = crate::of(agent);
    let mut gatherer = Gatherer::default();
    for top in segments {
        gatherer.read(description, top, "");
        for inner in Segment::walk(&top.segments) {
            gatherer.read(description, inner, top.subagent.as_deref().unwrap_or_default());
        }
    }

    Deeds {
        ends_with_edits: gatherer.have_edited.contains(""),
        runs: gatherer.started.into_iter().map(|Started { run, ending }| judge(run, &ending)).collect(),
        decisions: decisions::made_in(segments),
    }
}

/// The lines of an output that best say what went wrong.
pub fn telling_lines(output: &str) -> Vec<String> {
    error_lines::Printed::new(output).most_telling_lines()
}

impl<'a> Gatherer<'a> {
    fn read(&mut self, agent: &dyn Description, segment: &'a Segment, subagent: &'a str) {
        match segment.kind {
            SegmentKind::ToolUse => self.read_call(agent, segment, subagent),
            SegmentKind::ToolResult => self.read_result(agent, segment),
            _ => {}
        }
    }

    fn read_call(&mut self, agent: &dyn Description, call: &'a Segment, subagent: &'a str) {
        if let Action::Shell { command, exit_status } = &call.call.action
            && call.edits.is_empty()
            && !call.is_refused
        {
            let run = Run {
                call_id: call.call_id.clone(),
                command: command.trim().to_owned(),
                folder: call.call.folder.clone(),
                follows_edits: self.have_edited.remove(subagent),
                subagent: subagent.to_owned(),
                ..Run::default()
            };
            // What Recall prints is full of other runs' errors.
            if !call.asks_recall() {
                self.by_call.insert(&call.call_id, self.started.len());
            }
            self.started.push(Started { run, ending: Ending { exit_status: *exit_status, ..Ending::default() } });
        } else if let Some(process) = agent.polled_process(call)
            && let Some(position) = self.by_process.get(process.as_str())
        {
            self.by_call.insert(&call.call_id, *position);
        }

        if call.call.starts_subagent() || !made_edits(call).is_empty() {
            self.have_edited.insert(subagent);
        }
    }

    fn read_result(&mut self, agent: &dyn Description, result: &'a Segment) {
        let Some(position) = self.by_call.remove(result.call_id.as_str()) else { return };
        let ShellOutput { text, exit_status, process } = agent.shell_output(&result.body);
        let ending = &mut self.started[position].ending;
        ending.output.push_str(text);
        ending.exit_status = exit_status.or(ending.exit_status);
        ending.is_error |= result.is_error;
        self.by_process.extend(process.map(|process| (process, position)));
    }
}
