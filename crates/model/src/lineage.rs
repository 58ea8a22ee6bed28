//! What the first release made of a turn's records, where that differs from today.
//!
//! People's ids, marks, edits and `forget` rules were made for those turns, and must still reach the same records.

use serde::{Deserialize, Serialize};

use crate::{Prompt, TurnId};

/// Stands between a part's number and the key that a segment had in that part.
const PART_SEPARATOR: char = '/';

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// Where the prompt's record starts. Without a prompt, where the turn does.
    pub offset: u64,
    /// The prompt with whatever an editor wrapped around it. `None` if it had no wrapper.
    pub wrapped: Option<String>,
    /// The id under which its records were shown, if that was not its own.
    pub former_id: Option<TurnId>,
    /// No turn has `former_id` any more, so it leads here.
    pub is_renamed: bool,
    /// Each starts a part of the turn. They are numbered from 1.
    pub demoted: Vec<Demoted>,
}

/// A message that nobody typed, and that once counted as a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Demoted {
    pub prompt: Prompt,
    /// Where its record starts.
    pub offset: u64,
}

/// The key of a segment in the part numbered `part`. With an empty `key`, it names the whole part.
pub fn key_in_part(part: usize, key: &str) -> String {
    format!("{part}{PART_SEPARATOR}{key}")
}

/// A part's number, and the key inside that part. `None` for a key outside all parts.
pub fn split_part(key: &str) -> Option<(usize, &str)> {
    let (part, inside) = key.split_once(PART_SEPARATOR)?;
    Some((part.parse().ok()?, inside))
}
