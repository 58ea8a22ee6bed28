//! Names a part of a turn, in URLs and in calls to the server.

use std::{fmt, num::ParseIntError, str::FromStr};

use recall_model::SegmentPath;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Written as `p`, as `r`, or as a segment's path such as `3.12`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Address {
    #[default]
    Prompt,
    /// All of the response's prose.
    Response,
    Segment(SegmentPath),
}

/// The part of a turn to show opened. Written as `3.12`, or with an offset as `3.12@4096`.
#[derive(Clone, Debug, PartialEq)]
pub struct Opened {
    pub address: Address,
    /// The byte to show, in a text that has several pages. For a call, any but the first shows all of its input.
    pub offset: Option<usize>,
}

impl Opened {
    pub const WHOLE_INPUT: usize = 1;
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Prompt => out.write_str("p"),
            Self::Response => out.write_str("r"),
            Self::Segment(path) => write!(out, "{path}"),
        }
    }
}

impl FromStr for Address {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        match text {
            "p" => Ok(Self::Prompt),
            "r" => Ok(Self::Response),
            path => path.parse().map(Self::Segment),
        }
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse::<Self>().map_err(de::Error::custom)
    }
}

impl fmt::Display for Opened {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(out, "{}@{offset}", self.address),
            None => write!(out, "{}", self.address),
        }
    }
}

impl FromStr for Opened {
    type Err = ParseIntError;

    /// An offset that is not a number is dropped, and the part is still opened.
    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (address, offset) = text.split_once('@').unwrap_or((text, ""));
        Ok(Self { address: address.parse()?, offset: offset.parse().ok() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_written_as_it_is_read() {
        for text in ["p", "r", "3", "3.12", "p@0", "3.12@4096"] {
            assert_eq!(text.parse::<Opened>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_bad_offset_still_opens_the_part() {
        assert_eq!("p@soon".parse::<Opened>(), Ok(Opened { address: Address::Prompt, offset: None }));
    }
}
