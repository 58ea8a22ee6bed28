//! Lays a turn out as blocks: prose in full, and the machinery folded away.

mod blocks;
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
pub use matches::SearchReach;
use steps::{Pairs, StepSegments};

pub struct Layout<'a> {
    content: &'a Content,
    renderer: Renderer<'a>,
    language: Language,
    prompt_is_edited: bool,
    reach: SearchReach,
    target: Option<Target>,
}

pub struct LaidOutTurn {
    pub prompt: Text,
    pub blocks: Vec<Block>,
    /// The part to scroll to.
    pub landing: Option<Address>,
}

/// The part to show opened, and the byte in it that must be in sight.
struct Target {
    address: Address,
    offset: usize,
}

impl<'a> Layout<'a> {
    pub fn new(
        content: &'a Content,
        renderer: Renderer<'a>,
        language: Language,
        prompt_is_edited: bool,
        reach: SearchReach,
    ) -> Self {
        Self { content, renderer, language, prompt_is_edited, reach, target: None }
    }

    /// With nothing `opened`, the search's best match is opened.
    pub fn turn(mut self, opened: Option<Opened>) -> LaidOutTurn {
        let is_asked_for = opened.is_some();
        self.target = match opened {
            Some(Opened { address, offset }) => {
                let offset = offset.or_else(|| self.first_match_at(&address)).unwrap_or(0);
                Some(Target { address, offset })
            }
            None => self.best_match(),
        };

        // A long prompt stays a preview if the match can be seen there.
        let preview_length = text::preview_length(&self.content.prompt);
        let prompt_offset = self.offset_in(&Address::Prompt).filter(|offset| is_asked_for || *offset >= preview_length);
        LaidOutTurn {
            prompt: self.prompt(prompt_offset),
            blocks: self.blocks(&self.content.segments, None),
            landing: self.landing(),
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

    /// A tool's result is shown inside its call, so the call is what is scrolled to.
    fn landing(&self) -> Option<Address> {
        let target = self.target.as_ref()?;
        if let Address::Segment(path) = &target.address
            && let Some(located) = path.locate(&self.content.segments)
            && let Some(call) = Pairs::among(located.siblings).call_of(located.position)
        {
            return Some(Address::Segment(path.sibling(call)));
        }
        Some(target.address.clone())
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
