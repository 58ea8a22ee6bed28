//! Finds likely credentials. One pass looks for the words that announce one, and a rule for each word looks closer.
//!
//! Every transcript goes through here when it is indexed, and every command that prints pays for starting it, so
//! there are no regular expressions. Text may be JSON, so a value never runs past a quote or an escape.

mod bytes;
mod commands;
mod looks;
mod named;
mod names;
mod private_key;
mod providers;
mod quotes;
mod sentence;
mod setting;
mod triggers;
mod web;

use std::{ops::Range, sync::LazyLock};

pub(crate) use bytes::{ends_word, starts_word};
pub(crate) use looks::is_random;
pub use names::names_a_secret;
use triggers::{Group, Triggers};

/// More than any key has, and a bound on the work for a text that is all secrets.
const MAX_TELLING_VALUES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A key that is known by how it starts, with the title of such keys.
    Provider(&'static str),
    PrivateKey,
    Assigned,
    InSentence,
    InCommand,
    InUrl,
    Webhook,
    Bearer,
    Cookie,
}

/// A likely credential in a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub kind: Kind,
    pub place: Range<usize>,
}

impl Kind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Provider(title) => title,
            Self::PrivateKey => "private key",
            Self::Assigned => "assigned secret",
            Self::InSentence => "secret in a sentence",
            Self::InCommand => "password in a command",
            Self::InUrl => "URL password",
            Self::Webhook => "webhook",
            Self::Bearer => "bearer token",
            Self::Cookie => "cookie",
        }
    }
}

impl Secret {
    /// The secret itself, the same however `text` quotes it.
    pub fn value(&self, text: &[u8]) -> String {
        self.parts(text).join("\n")
    }

    /// The parts that give it away wherever else they stand. A dummy such as `postgres` gives nothing away.
    pub fn telling_values(&self, text: &[u8]) -> Vec<String> {
        if named::is_word_given_as_key(text, &self.place) {
            return Vec::new();
        }
        let mut parts = self.parts(text);
        parts.retain(|part| !looks::is_dummy(part.as_bytes()));
        parts.truncate(MAX_TELLING_VALUES);
        parts
    }

    /// Takes in a secret that starts inside this one.
    fn absorb(&mut self, later: Self) {
        if later.place.len() > self.place.len() {
            self.kind = later.kind;
        }
        self.place.end = self.place.end.max(later.place.end);
    }

    /// The lines of a private key, or the whole of any other secret.
    fn parts(&self, text: &[u8]) -> Vec<String> {
        let places = match self.kind {
            Kind::PrivateKey => private_key::lines(text, self.place.start),
            _ => vec![self.place.clone()],
        };
        places.into_iter().map(|place| String::from_utf8_lossy(&text[place]).into_owned()).collect()
    }
}

/// What gives away the secrets of `text` wherever else they stand.
pub fn telling_values(text: &[u8]) -> Vec<String> {
    find(text).iter().flat_map(|secret| secret.telling_values(text)).collect()
}

/// Sorted, and not overlapping. Of two that overlap, the longer gives the kind.
pub fn find(text: &[u8]) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    TRIGGERS.each(text, |word, rule| {
        // Looking again inside a long secret would take time that grows with its square.
        let is_inside_last =
            found.last().is_some_and(|last| last.place.start < word.start && word.end < last.place.end);
        if !is_inside_last && let Some(mut secret) = rule(text, word) {
            secret.place.end = bytes::end_of_long_token(text, &secret.place);
            found.push(secret);
        }
    });
    merge_overlapping(found)
}

static TRIGGERS: LazyLock<Triggers> = LazyLock::new(|| {
    Triggers::new([
        Group { words: names::TRIGGERS.to_vec(), rule: named::after_name },
        Group { words: sentence::OTHER_LANGUAGES.to_vec(), rule: sentence::after_other_language },
        Group { words: providers::prefixes(), rule: providers::key },
        Group { words: commands::programs(), rule: commands::password },
        Group { words: vec!["-----BEGIN "], rule: private_key::block },
        Group { words: vec!["://"], rule: web::in_url },
        Group { words: vec!["bearer ", "authorization"], rule: web::authorization },
        Group { words: vec!["cookie"], rule: web::cookies },
    ])
});

fn merge_overlapping(mut found: Vec<Secret>) -> Vec<Secret> {
    // A provider's key comes first, so that it is named for its provider even where it is also assigned.
    found.sort_by_key(|secret| (secret.place.start, !matches!(secret.kind, Kind::Provider(_))));
    let mut merged: Vec<Secret> = Vec::new();
    for secret in found {
        match merged.last_mut() {
            Some(last) if secret.place.start < last.place.end => last.absorb(secret),
            _ => merged.push(secret),
        }
    }
    merged
}
