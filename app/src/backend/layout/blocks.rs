//! Turns a list of segments into blocks, and folds a run of routine steps into one.

use recall_model::{Segment, SegmentKind, SegmentPath, notice};
use recall_render::without_escapes;

use super::{
    Layout, path_under,
    steps::{Pairs, StepSegments},
};
use crate::{
    address::Address,
    data::{Block, Step},
};

/// This many routine steps in a row fold into one line.
const SHORTEST_RUN: usize = 3;
const INLINE_NOTICE_CHARS: usize = 140;

impl Layout<'_> {
    /// `segments` are those inside `parent`, or else the turn's own.
    pub(super) fn blocks(&self, segments: &[Segment], parent: Option<&SegmentPath>) -> Vec<Block> {
        let pairs = Pairs::among(segments);
        let mut blocks = Vec::new();
        let mut run = Vec::new();
        for (position, segment) in segments.iter().enumerate() {
            let is_shown_in_its_call = pairs.call_of(position).is_some();
            if is_shown_in_its_call {
                continue;
            }
            match self.block(segments, position, path_under(parent, position), &pairs) {
                Block::Step(step) if is_routine(segment, &step) => run.push(step),
                block => {
                    blocks.extend(folded(std::mem::take(&mut run)));
                    blocks.push(block);
                }
            }
        }
        blocks.extend(folded(run));
        blocks
    }

    fn block(&self, siblings: &[Segment], position: usize, path: SegmentPath, pairs: &Pairs) -> Block {
        let segment = &siblings[position];
        match segment.kind {
            SegmentKind::Text => {
                let address = Address::Segment(path);
                let offset = self.offset_in(&address);
                Block::Prose(self.text(segment, address, offset))
            }
            SegmentKind::Notice if segment.name == notice::TYPED => {
                let address = Address::Segment(path);
                let offset = self.offset_in(&address);
                Block::Typed(self.text(segment, address, offset))
            }
            SegmentKind::Image => Block::Image { path: Address::Segment(path) },
            SegmentKind::Interrupt => Block::Notice {
                path: Address::Segment(path),
                html: self.language.t("step.interrupted"),
                is_error: false,
            },
            _ if is_inline_notice(segment) => self.inline_notice(segment, Address::Segment(path)),
            _ => Block::Step(self.step(StepSegments::new(siblings, position, path, pairs))),
        }
    }

    fn inline_notice(&self, segment: &Segment, path: Address) -> Block {
        let sign = if segment.name == notice::SHELL { "! " } else { "" };
        let text = format!("{sign}{}", without_escapes(&segment.body));
        Block::Notice { path, html: self.renderer.text(&text), is_error: segment.name == notice::ERROR }
    }
}

pub(super) fn is_inline_notice(segment: &Segment) -> bool {
    if segment.kind != SegmentKind::Notice || segment.name == notice::TYPED {
        return false;
    }
    let is_short = segment.body.chars().nth(INLINE_NOTICE_CHARS).is_none() && !segment.body.contains('\n');
    is_short && segment.segments.is_empty() && segment.name != notice::COMPACTION
}

/// Failures, edits, subagents and notices stay in sight.
fn is_routine(segment: &Segment, step: &Step) -> bool {
    let edits_files = !segment.edits.is_empty() || step.changes.is_some();
    let stands_out =
        segment.is_error || edits_files || segment.subagent.is_some() || segment.kind == SegmentKind::Notice;
    !stands_out
}

fn folded(steps: Vec<Step>) -> Vec<Block> {
    if steps.len() < SHORTEST_RUN {
        return steps.into_iter().map(Block::Step).collect();
    }
    let summary = run_summary(&steps);
    vec![Block::Run { summary, steps }]
}

/// Such as `Read ×3, Grep`, in the order of first use.
fn run_summary(steps: &[Step]) -> String {
    let mut tallies: Vec<Tally<'_>> = Vec::new();
    for step in steps {
        match tallies.iter_mut().find(|tally| tally.name == step.name) {
            Some(tally) => tally.count += 1,
            None => tallies.push(Tally { name: &step.name, count: 1 }),
        }
    }
    let labels: Vec<String> = tallies.iter().map(Tally::label).collect();
    labels.join(", ")
}

struct Tally<'a> {
    name: &'a str,
    count: usize,
}

impl Tally<'_> {
    fn label(&self) -> String {
        if self.count == 1 { self.name.to_owned() } else { format!("{} ×{}", self.name, self.count) }
    }
}
