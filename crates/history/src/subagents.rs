//! Puts each subagent's segments inside the call that started it.

use std::collections::HashMap;

use recall_agents::input_text;
use recall_model::{Action, Segment, SegmentKind, notice};

const MAX_DEPTH: usize = 8;

pub struct Subagent {
    pub id: String,
    pub segments: Vec<Segment>,
}

pub fn nest(segments: &mut Vec<Segment>, subagents: Vec<Subagent>) {
    let order: Vec<String> = subagents.iter().map(|subagent| subagent.id.clone()).collect();
    let mut waiting: HashMap<String, Vec<Segment>> =
        subagents.into_iter().map(|subagent| (subagent.id, subagent.segments)).collect();
    nest_by_id(segments, &mut waiting, 0);

    for id in order {
        let Some(mut work) = waiting.remove(&id) else { continue };
        nest_by_id(&mut work, &mut waiting, 1);
        nest_by_task(segments, id, work);
    }
}

fn nest_by_id(segments: &mut [Segment], waiting: &mut HashMap<String, Vec<Segment>>, depth: usize) {
    if depth >= MAX_DEPTH {
        return;
    }
    for call in segments {
        if let Some(id) = &call.subagent
            && let Some(work) = waiting.remove(id)
        {
            call.segments = work;
            nest_by_id(&mut call.segments, waiting, depth + 1);
        }
    }
}

/// A call learns its subagent's id only when that ends. Until then, the task tells which call it was.
fn nest_by_task(segments: &mut Vec<Segment>, id: String, work: Vec<Segment>) {
    let task = work.first().map(|first| first.body.clone()).unwrap_or_default();
    let calls = segments.iter_mut().filter(|call| could_start_subagent(call));
    // Reversed, so that the earliest of equally good calls wins.
    match calls.rev().max_by_key(|call| Fit::of(call, &task)) {
        Some(call) => {
            call.subagent.get_or_insert(id);
            call.segments.extend(work);
        }
        None => segments.push(Segment {
            subagent: Some(id),
            segments: work,
            ..Segment::new(SegmentKind::Notice, notice::TASK, task)
        }),
    }
}

fn could_start_subagent(segment: &Segment) -> bool {
    segment.kind == SegmentKind::ToolUse && (segment.call.starts_subagent() || segment.call.action == Action::Skill)
}

/// How likely a call is to have set a task. Each field outweighs all that follow it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    starts_subagent: bool,
    is_skill: bool,
    has_no_work_yet: bool,
    names_task: bool,
}

impl Fit {
    fn of(segment: &Segment, task: &str) -> Self {
        Self {
            starts_subagent: segment.call.starts_subagent(),
            is_skill: segment.call.action == Action::Skill,
            has_no_work_yet: segment.segments.is_empty(),
            names_task: input_text(&segment.body).contains(task),
        }
    }
}
