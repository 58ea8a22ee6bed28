//! Knows another sighting of a forgotten prompt, by its session, its time and a few bits of its text.

use std::ops::Range;

use recall_config::dates;
use recall_model::{MINUTE, Millis, SessionKey, text::gist};
use recall_secrets::Masker;
use serde::{Deserialize, Serialize};

use super::Rule;

/// Enough to tell the prompts of one session apart, and too few to confirm a guess at one.
const KEY_DIGITS: usize = 3;
const FIRST_RELEASES_DIGITS: usize = 16;
/// How much of a prompt's gist is hashed.
const GIST_LENGTH: usize = 200;
/// By a trusted clock, a sighting is less than this much earlier than the prompt that it shows.
const MAX_LEAD: Millis = MINUTE / 2;

/// When a forgotten prompt was typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptTime {
    at: Millis,
    /// The times that are nearer to it than to any kept turn with the same key.
    own: Range<Millis>,
    /// A transcript held the turn, so it is known by its id in every transcript.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_transcript: bool,
}

/// Older tools may know only when a session began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    Trusted,
    Doubtful,
}

impl PromptTime {
    pub fn new(at: Millis, kept_repeats: &[Millis], has_transcript: bool) -> Self {
        let previous = kept_repeats.iter().copied().filter(|other| *other <= at).max();
        let next = kept_repeats.iter().copied().filter(|other| *other >= at).min();
        let start = previous.map_or(0, |previous| at.midpoint(previous) + 1);
        let end = next.map_or_else(dates::now, |next| at.midpoint(next));
        Self { at, own: start..end, has_transcript }
    }

    fn covers(&self, sighted_at: Millis, clock: Clock) -> bool {
        self.own.contains(&sighted_at) && (clock == Clock::Doubtful || sighted_at > self.at - MAX_LEAD)
    }
}

impl Rule {
    pub fn prompt_key(session: &SessionKey, prompt: &str) -> String {
        format!("{session} {}", &hash(session, prompt)[..KEY_DIGITS])
    }

    /// Whether this is another sighting of a forgotten turn, which may have had a text masked before it went.
    pub fn covers_prompt(&self, masker: &Masker, session: &SessionKey, text: &str, at: Millis, clock: Clock) -> bool {
        self.times_covering(masker, session, text, at, clock).next().is_some()
    }

    /// Whether a transcript's prompt is one that was forgotten before that transcript had been seen. A turn that
    /// merely repeats a forgotten one, and was on another machine at the time, is not.
    pub fn covers_unseen_turn(&self, masker: &Masker, session: &SessionKey, text: &str, at: Millis) -> bool {
        self.times_covering(masker, session, text, at, Clock::Trusted).any(|time| !time.has_transcript)
    }

    fn times_covering(
        &self,
        masker: &Masker,
        session: &SessionKey,
        text: &str,
        at: Millis,
        clock: Clock,
    ) -> impl Iterator<Item = &PromptTime> {
        let mut keys = Vec::new();
        if self.touches(session) {
            let mut masked = text.to_owned();
            masker.mask_text(&mut masked);
            for text in [text, &masked] {
                keys.push(Self::prompt_key(session, text));
                keys.push(hash(session, text)[..FIRST_RELEASES_DIGITS].to_owned());
            }
        }

        let times = keys.into_iter().filter_map(|key| self.prompts.get(&key)).flatten();
        times.filter(move |time| time.covers(at, clock))
    }
}

fn hash(session: &SessionKey, prompt: &str) -> String {
    let hashed = format!("{} {}", session.session_id, gist(prompt, GIST_LENGTH));
    blake3::hash(hashed.as_bytes()).to_hex().to_string()
}
