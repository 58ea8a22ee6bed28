//! Lays a turn out as blocks: prose in full, and the machinery folded away.

mod blocks;
mod marked;
mod matches;
mod steps;
mod text;

use recall_history::Content;
use recall_model::SegmentPath;
use recall_render::Renderer;

use crate::{
    Language,
    address::{Address, Opened},
    data::{Block, StepBody, Text},
};
use steps::{Pairs, StepSegments};

pub struct Layout<'a> {
    content: &'a Content,
    renderer: Renderer<'a>,
    language: Language,
    prompt_is_edited: bool,
    has_search: bool,
    target: Option<Target>,
}

pub struct LaidOutTurn {
    pub prompt: Text,
    pub blocks: Vec<Block>,
    /// The part to scroll to, after the step that holds it if it is a result.
    pub targets: Vec<Address>,
}

/// The part to show opened, and the byte in it that must be in sight.
struct Target {
    address: Address,
    offset: usize,
    /// The URL named that byte, and no search chose it.
    is_asked_for: bool,
}

impl<'a> Layout<'a> {
    pub fn new(
        content: &'a Content,
        renderer: Renderer<'a>,
        language: Language,
        prompt_is_edited: bool,
        has_search: bool,
    ) -> Self {
        Self { content, renderer, language, prompt_is_edited, has_search, target: None }
    }

    /// With no byte named, the search's best match is opened: inside the part that is `opened`, or else anywhere.
    pub fn turn(mut self, opened: Option<Opened>) -> LaidOutTurn {
        self.target = match opened {
            Some(Opened { address, offset: Some(offset) }) => Some(Target { address, offset, is_asked_for: true }),
            Some(Opened { address, offset: None }) => {
                self.best_match_near(&address).or(Some(Target { address, offset: 0, is_asked_for: false }))
            }
            None => self.best_match(),
        };

        // A long prompt stays a preview if the match can be seen there.
        let is_asked_for = self.target.as_ref().is_some_and(|target| target.is_asked_for);
        let preview_length = text::preview_length(&self.content.prompt);
        let prompt_offset = self.offset_in(&Address::Prompt).filter(|offset| is_asked_for || *offset >= preview_length);
        LaidOutTurn {
            prompt: self.prompt(prompt_offset),
            blocks: self.blocks(&self.content.segments, None),
            targets: self.targets(),
        }
    }

    pub fn step_body_at(&self, address: &Address) -> Option<StepBody> {
        let Address::Segment(path) = address else { return None };
        let located = path.locate(&self.content.segments)?;
        let pairs = Pairs::among(located.siblings);
        let step = StepSegments::new(located.siblings, located.position, path.clone(), &pairs);
        Some(self.body(&step))
    }

    pub fn text_at(&self, address: &Address, offset: usize) -> Option<Text> {
        match address {
            Address::Prompt => Some(self.prompt(Some(offset))),
            Address::Response => None,
            Address::Segment(path) => {
                let located = path.locate(&self.content.segments)?;
                Some(self.text(located.segment, address.clone(), Some(offset)))
            }
        }
    }

    fn targets(&self) -> Vec<Address> {
        let Some(target) = &self.target else { return Vec::new() };
        let call = self.call_holding(&target.address).map(Address::Segment);
        call.into_iter().chain([target.address.clone()]).collect()
    }

    /// A tool's result is shown inside its call.
    fn call_holding(&self, result: &Address) -> Option<SegmentPath> {
        let Address::Segment(path) = result else { return None };
        let located = path.locate(&self.content.segments)?;
        let call = Pairs::among(located.siblings).call_of(located.position)?;
        Some(path.sibling(call))
    }

    /// The byte to show, if the target is the part at `address`.
    fn offset_in(&self, address: &Address) -> Option<usize> {
        let target = self.target.as_ref()?;
        (target.address == *address).then_some(target.offset)
    }
}

/// With no `parent`, the segment is one of the turn's own.
fn path_under(parent: Option<&SegmentPath>, position: usize) -> SegmentPath {
    match parent {
        Some(parent) => parent.child(position),
        None => SegmentPath::top(position),
    }
}
