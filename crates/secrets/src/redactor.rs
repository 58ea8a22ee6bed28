//! Replaces secrets in text that is on its way out.

use std::{borrow::Cow, ops::Range};

use crate::find::{ends_word, find, starts_word};

pub const REDACTED: &str = "[redacted]";
/// A shorter value would turn up in ordinary text.
const MIN_KNOWN_BYTES: usize = 6;
/// A shorter value is hidden only where it is a whole word, as it may be part of another.
const UNMISTAKABLE_BYTES: usize = 10;

/// Finds secrets by their shape, and those that it was told of by their value.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    known: Vec<String>,
}

impl Redactor {
    /// One that also hides `values`, wherever they stand.
    pub fn knowing(&self, values: impl IntoIterator<Item = String>) -> Self {
        let mut known = self.known.clone();
        known.extend(values.into_iter().filter(|value| value.len() >= MIN_KNOWN_BYTES));
        known.sort();
        known.dedup();
        Self { known }
    }

    /// The values that it was told of.
    pub fn known(&self) -> &[String] {
        &self.known
    }

    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut places = self.places(text);
        if places.is_empty() {
            return Cow::Borrowed(text);
        }
        places.sort_by_key(|place| place.start);
        let mut redacted = String::new();
        let mut done = 0;
        for place in places {
            // Places that overlap share one replacement.
            if place.start >= done {
                redacted.push_str(&text[done..place.start]);
                redacted.push_str(REDACTED);
            }
            done = done.max(place.end);
        }
        redacted.push_str(&text[done..]);
        Cow::Owned(redacted)
    }

    /// Redacts `text` in place.
    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redact(text) {
            *text = redacted;
        }
    }

    /// What is to be hidden, in no order. The places may overlap.
    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let secrets = find(text.as_bytes());
        let mut places: Vec<_> = secrets.iter().map(|secret| secret.place.clone()).collect();

        // A text can repeat its own secret, without the name that gave it away.
        let own_values = secrets.iter().flat_map(|secret| secret.telling_values(text.as_bytes()));
        let informed = self.knowing(own_values);
        for value in &informed.known {
            for (start, _) in text.match_indices(value.as_str()) {
                let place = start..start + value.len();
                if value.len() >= UNMISTAKABLE_BYTES || is_word(text, &place) {
                    places.push(place);
                }
            }
        }

        // Secrets are found in bytes, so one may start or end inside a character.
        for place in &mut places {
            place.start = text.floor_char_boundary(place.start);
            place.end = text.ceil_char_boundary(place.end);
        }
        places
    }
}

fn is_word(text: &str, place: &Range<usize>) -> bool {
    let bytes = text.as_bytes();
    starts_word(bytes, place.start) && ends_word(bytes, place.end)
}
