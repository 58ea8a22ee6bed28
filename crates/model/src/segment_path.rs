//! Where a segment is in its turn.

use std::{fmt, num::ParseIntError, str::FromStr};

use crate::Segment;

/// A segment's position in each list that leads to it. `3.12` is segment 12 of those inside the turn's segment 3.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SegmentPath {
    /// Outermost first, and never empty.
    positions: Vec<usize>,
}

/// A segment that was found, and the list that holds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocatedSegment<'a> {
    pub segment: &'a Segment,
    /// The segment itself is among them.
    pub siblings: &'a [Segment],
    pub position: usize,
}

impl SegmentPath {
    /// One of the turn's own segments.
    pub fn top(position: usize) -> Self {
        Self { positions: vec![position] }
    }

    /// A segment directly inside this one.
    pub fn child(&self, position: usize) -> Self {
        let mut positions = self.positions.clone();
        positions.push(position);
        Self { positions }
    }

    /// A turn's `segments` and all that is nested in them, in reading order, each with its path.
    pub fn walk(segments: &[Segment]) -> Vec<(Self, &Segment)> {
        let mut found = Vec::new();
        for (position, segment) in segments.iter().enumerate() {
            Self::top(position).gather(segment, &mut found);
        }
        found
    }

    fn gather<'a>(self, segment: &'a Segment, found: &mut Vec<(Self, &'a Segment)>) {
        found.push((self.clone(), segment));
        for (position, inner) in segment.segments.iter().enumerate() {
            self.child(position).gather(inner, found);
        }
    }

    /// A segment in the same list as this one.
    pub fn sibling(&self, position: usize) -> Self {
        let mut positions = self.positions.clone();
        positions.pop();
        positions.push(position);
        Self { positions }
    }

    /// Outermost first. There is at least one.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// Whether the segment is inside another, as a subagent's are.
    pub fn is_nested(&self) -> bool {
        self.positions.len() > 1
    }

    /// Whether this is `other`, or is somewhere inside it.
    pub fn starts_with(&self, other: &Self) -> bool {
        self.positions.starts_with(&other.positions)
    }

    /// Follows the path through a turn's `segments`.
    pub fn locate<'a>(&self, segments: &'a [Segment]) -> Option<LocatedSegment<'a>> {
        let (&position, outer_positions) = self.positions.split_last()?;
        let mut siblings = segments;
        for &outer_position in outer_positions {
            siblings = &siblings.get(outer_position)?.segments;
        }
        let segment = siblings.get(position)?;
        Some(LocatedSegment { segment, siblings, position })
    }
}

impl fmt::Display for SegmentPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for position in &self.positions {
            write!(out, "{separator}{position}")?;
            separator = ".";
        }
        Ok(())
    }
}

impl FromStr for SegmentPath {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let positions = text.split('.').map(str::parse).collect::<Result<Vec<usize>, _>>()?;
        Ok(Self { positions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SegmentKind;

    fn path(text: &str) -> SegmentPath {
        text.parse().unwrap()
    }

    fn prose(body: &str) -> Segment {
        Segment::new(SegmentKind::Text, "", body)
    }

    #[test]
    fn a_path_is_written_as_it_is_read() {
        assert_eq!(path("3.12").positions(), [3, 12]);
        assert_eq!(path("3.12").to_string(), "3.12");
        assert_eq!(path("0").to_string(), "0");
    }

    #[test]
    fn only_numbers_between_dots_are_a_path() {
        for text in ["", ".", "3.", ".3", "3..4", "p", "-1", "3@0"] {
            assert!(text.parse::<SegmentPath>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_path_leads_to_its_children_and_siblings() {
        assert_eq!(SegmentPath::top(3).child(12), path("3.12"));
        assert_eq!(path("3.12").sibling(4), path("3.4"));
        assert_eq!(path("3").sibling(4), path("4"));
        assert!(path("3.12").is_nested());
        assert!(!path("3").is_nested());
    }

    #[test]
    fn a_path_starts_with_itself_and_with_what_holds_it() {
        assert!(path("3.12").starts_with(&path("3.12")));
        assert!(path("3.12").starts_with(&path("3")));
        assert!(!path("3.12").starts_with(&path("3.1")));
        assert!(!path("3").starts_with(&path("3.12")));
    }

    #[test]
    fn a_segment_is_found_among_its_siblings() {
        let call = Segment { segments: vec![prose("task"), prose("report")], ..Segment::default() };
        let segments = [prose("intro"), call];

        let found = path("1.1").locate(&segments).unwrap();
        assert_eq!(found.segment.body, "report");
        assert_eq!(found.siblings.len(), 2);
        assert_eq!(found.position, 1);

        for missing in ["2", "2.0", "0.0", "1.2"] {
            assert_eq!(path(missing).locate(&segments), None, "{missing}");
        }
    }
}
