//! A subagent that was forked starts with a copy of its parent's records. Older releases do not mark where that ends.

use recall_model::Millis;
use serde::{Deserialize, Serialize};

/// The copy is written at once, so it is over by this long after the header.
const MAX_COPYING_TIME: Millis = 2000;

#[derive(Default, Serialize, Deserialize)]
pub enum Replay {
    #[default]
    Over,
    /// Ids tell the time, so the first turn that is no older than the subagent is its own.
    UntilTurnFrom(Millis),
    /// Any turn that starts before this time shows that all before it was copied.
    WhileBefore(Millis),
}

impl Replay {
    pub fn of(subagent_id: &str, header_at: Millis) -> Self {
        match time_in_id(subagent_id) {
            Some(created_at) => Self::UntilTurnFrom(created_at),
            None => Self::WhileBefore(header_at + MAX_COPYING_TIME),
        }
    }

    /// Whether the current record is known to be a copy.
    pub fn is_certain(&self) -> bool {
        matches!(self, Self::UntilTurnFrom(_))
    }

    /// Whether a record written at `at` may be one.
    pub fn may_cover(&self, at: Millis) -> bool {
        match self {
            Self::Over => false,
            Self::UntilTurnFrom(_) => true,
            Self::WhileBefore(end) => at < *end,
        }
    }

    /// Notes the start of a turn. Returns whether all that came before it was a copy.
    pub fn start_turn(&mut self, turn_id: &str, at: Millis) -> bool {
        let follows_copy = self.may_cover(at);
        if let Self::UntilTurnFrom(created_at) = *self {
            match time_in_id(turn_id) {
                Some(started_at) if started_at < created_at => {}
                Some(_) => *self = Self::Over,
                None => *self = Self::WhileBefore(at + MAX_COPYING_TIME),
            }
        }
        follows_copy
    }
}

/// A UUID of version 7 starts with the time at which it was made.
fn time_in_id(id: &str) -> Option<Millis> {
    let [high, low, version, _, _] = id.split('-').collect::<Vec<_>>()[..] else { return None };
    if !version.starts_with('7') {
        return None;
    }
    Millis::from_str_radix(&format!("{high}{low}"), 16).ok()
}
