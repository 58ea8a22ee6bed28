//! The parts of a turn as they were written, with nothing rendered.

use recall_history::{Content, content};
use recall_model::{Segment, SegmentKind};
use recall_service::Visit;
use recall_store::{Error, Result};

use super::{Backend, Request};
use crate::{address::Address, data::WrittenText};

impl Backend {
    /// `path` is an address as a URL spells it.
    pub async fn segment(&self, turn: &str, path: &str) -> Result<Segment> {
        let address = &parse_address(path)?;
        self.read(async |visit| segment(&visit, turn, address).await).await
    }

    /// `path` is an address as a URL spells it.
    pub async fn plain_text(&self, turn: &str, path: &str) -> Result<String> {
        let address = &parse_address(path)?;
        let written = self.read(async |visit| written_text(&visit, turn, address).await).await?;
        Ok(written.text)
    }
}

impl Request {
    pub async fn written_text(&self, turn: &str, address: &Address) -> Result<WrittenText> {
        written_text(self.visit(), turn, address).await
    }
}

pub(super) async fn segment(visit: &Visit, turn: &str, address: &Address) -> Result<Segment> {
    let turn = visit.resolve_turn(turn).await?;
    let Content { segments, .. } = content(visit, &turn.id).await?;
    segment_at(&segments, address)
}

/// The text at `address` as it was written, or as it was edited.
async fn written_text(visit: &Visit, turn: &str, address: &Address) -> Result<WrittenText> {
    let turn = visit.resolve_turn(turn).await?;
    let Content { prompt, segments, .. } = content(visit, &turn.id).await?;
    let written = match address {
        Address::Prompt if turn.edited => WrittenText { text: turn.prompt, original: Some(prompt) },
        Address::Prompt => WrittenText { text: prompt, original: None },
        Address::Response => WrittenText { text: prose(&segments), original: None },
        Address::Segment(_) => {
            let segment = segment_at(&segments, address)?;
            WrittenText { text: segment.body, original: segment.original }
        }
    };
    Ok(written)
}

fn prose(segments: &[Segment]) -> String {
    let passages = segments.iter().filter(|segment| segment.kind == SegmentKind::Text);
    let bodies: Vec<&str> = passages.map(|segment| segment.body.trim()).collect();
    bodies.join("\n\n")
}

fn segment_at(segments: &[Segment], address: &Address) -> Result<Segment> {
    if let Address::Segment(path) = address
        && let Some(located) = path.locate(segments)
    {
        return Ok(located.segment.clone());
    }
    Err(Error::NotFound(address.to_string()))
}

/// Text that is not an address leads to nothing.
fn parse_address(text: &str) -> Result<Address> {
    text.parse::<Address>().map_err(|_| Error::NotFound(text.to_owned()))
}
