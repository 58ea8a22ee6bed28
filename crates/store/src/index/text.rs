//! A turn's text as the index holds it.

use std::{array, cell::RefCell, collections::BTreeMap};

use recall_model::{
    lineage::{key_in_part, split_part},
    stable_number,
};
use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};

use super::opening::{likeness, opening};
use crate::{Error, Result, search::Tokenizer, sql};

/// Stands between the parts of a packed text. UTF-8 never holds this byte.
const SEPARATOR: u8 = 0xff;
const COMPRESSION_LEVEL: i32 = 1;
/// A damaged text may claim any length.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

thread_local! {
    // Most texts are short, and making either of these takes longer than using it.
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(COMPRESSION_LEVEL).unwrap_or_default());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// The searchable text of a response.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResponseText {
    pub prose: String,
    pub tools: String,
    /// Teammates, and subagents that were inline in the transcript.
    pub subagents: String,
    /// What the person typed during it, without starting a turn.
    pub typed: String,
    /// Subagents with transcripts of their own.
    pub subagent_files: String,
    passages: Vec<Passage>,
}

/// The text of one segment and of all that is nested in it.
#[derive(Clone, Debug, Default)]
pub struct SegmentText {
    pub prose: String,
    pub tools: String,
    pub subagents: String,
    pub typed: String,
}

/// What one segment gave, so that an edit can take its place.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredPassage", into = "StoredPassage")]
struct Passage {
    key_hash: u32,
    /// Among the turn's segments.
    position: usize,
    /// The number of the turn's part that it is in, or 0.
    part: usize,
    /// In bytes, in the order of [`SegmentText`]'s fields.
    lengths: [usize; 4],
}

/// A passage is stored as a list of its fields, which is shorter.
type StoredPassage = (u32, usize, usize, [usize; 4]);

impl From<StoredPassage> for Passage {
    fn from((key_hash, position, part, lengths): StoredPassage) -> Self {
        Self { key_hash, position, part, lengths }
    }
}

impl From<Passage> for StoredPassage {
    fn from(passage: Passage) -> Self {
        (passage.key_hash, passage.position, passage.part, passage.lengths)
    }
}

fn key_hash(key: &str) -> u32 {
    stable_number(&[key.as_bytes()]) as u32
}

impl SegmentText {
    fn replace_with(&mut self, edit: &str) {
        // What a subagent did inside a call is not part of that call's own text.
        let own = if !self.prose.is_empty() {
            self.tools.clear();
            &mut self.prose
        } else if !self.tools.is_empty() {
            &mut self.tools
        } else if !self.typed.is_empty() {
            &mut self.typed
        } else {
            &mut self.subagents
        };
        *own = format!("{edit}\n");
    }
}

impl ResponseText {
    /// Adds the text of the turn's segment with this position and key.
    pub fn push(&mut self, position: usize, key: &str, text: &SegmentText) {
        let part = split_part(key).map_or(0, |(part, _)| part);
        self.append(Passage { key_hash: key_hash(key), position, part, lengths: [0; 4] }, text);
    }

    fn append(&mut self, passage: Passage, text: &SegmentText) {
        let lengths = [&text.prose, &text.tools, &text.subagents, &text.typed].map(String::len);
        if lengths == [0; 4] {
            return;
        }
        self.passages.push(Passage { lengths, ..passage });
        self.prose.push_str(&text.prose);
        self.tools.push_str(&text.tools);
        self.subagents.push_str(&text.subagents);
        self.typed.push_str(&text.typed);
    }

    /// The bytes of prose and of tools, without subagents.
    pub(super) fn own_length(&self) -> usize {
        self.prose.len() + self.tools.len()
    }

    /// With each of `edits`, by its segment's key, in place of what it replaced, and without the deleted parts.
    pub(crate) fn edited(self, edits: &BTreeMap<String, String>) -> Self {
        if edits.is_empty() {
            return self;
        }
        let is_deleted = |part: usize| part > 0 && edits.contains_key(&key_in_part(part, ""));
        let is_shown = |key: &str| split_part(key).is_none_or(|(part, _)| part > 0 && !is_deleted(part));
        let shown_edits = edits.iter().filter(|(key, _)| is_shown(key));
        let mut unplaced: BTreeMap<u32, &String> = shown_edits.map(|(key, text)| (key_hash(key), text)).collect();

        let mut edited = Self { subagent_files: self.subagent_files.clone(), ..Self::default() };
        for (passage, mut text) in self.by_passage().filter(|(passage, _)| !is_deleted(passage.part)) {
            if let Some(edit) = unplaced.remove(&passage.key_hash) {
                text.replace_with(edit);
            }
            edited.append(*passage, &text);
        }

        // These replaced segments that gave no text.
        for edit in unplaced.into_values() {
            edited.prose.extend([edit, "\n"]);
        }
        edited
    }

    /// Each segment that gave any text, with its position in the turn.
    pub(crate) fn by_segment(&self) -> impl Iterator<Item = (usize, SegmentText)> {
        self.by_passage().map(|(passage, text)| (passage.position, text))
    }

    fn by_passage(&self) -> impl Iterator<Item = (&Passage, SegmentText)> {
        let mut left = [&self.prose, &self.tools, &self.subagents, &self.typed].map(String::as_str);
        self.passages.iter().map(move |passage| {
            let [prose, tools, subagents, typed] =
                array::from_fn(|at| take(&mut left[at], passage.lengths[at]).to_owned());
            (passage, SegmentText { prose, tools, subagents, typed })
        })
    }

    pub(crate) fn pack(&self) -> Vec<u8> {
        let passages = sql::json(&self.passages);
        let parts = [&self.prose, &self.tools, &self.subagents, &self.subagent_files, &self.typed, &passages];
        compress(&parts.map(String::as_bytes).join(&SEPARATOR))
    }

    pub(crate) fn unpack(packed: &[u8]) -> Result<Self> {
        let bytes = decompress(packed)?;
        let mut ends = memchr::memchr_iter(SEPARATOR, &bytes);
        let mut start = 0;
        let mut next_part = || {
            let end = ends.next().unwrap_or(bytes.len());
            let part = bytes.get(start..end).unwrap_or_default();
            start = end + 1;
            String::from_utf8(part.to_vec()).map_err(|_| Error::DamagedIndex("a text is not UTF-8".to_owned()))
        };

        let mut text = Self {
            prose: next_part()?,
            tools: next_part()?,
            subagents: next_part()?,
            subagent_files: next_part()?,
            typed: next_part()?,
            passages: Vec::new(),
        };
        // The first release's index has no passages, and turns are still rescued from it.
        let passages = next_part()?;
        if !passages.is_empty() {
            text.passages = sql::from_json(&passages)?;
        }
        Ok(text)
    }
}

/// Cuts `length` bytes off the start of `text`.
fn take<'a>(text: &mut &'a str, length: usize) -> &'a str {
    let (taken, rest) = text.split_at_checked(length).unwrap_or_default();
    *text = rest;
    taken
}

/// It fails only for want of memory. What it then gives is refused as damage when it is read.
pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes)).unwrap_or_default()
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    let damaged = || Error::DamagedIndex("a text cannot be unpacked".to_owned());
    let Ok(Some(length)) = zstd::zstd_safe::get_frame_content_size(bytes) else { return Err(damaged()) };
    let capacity = length.min(MAX_UNPACKED_BYTES) as usize;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(bytes, capacity)).map_err(|_| damaged())
}

/// A turn's text, ready to insert.
#[derive(Default)]
pub struct Searchable {
    /// A packed [`ResponseText`].
    pub(crate) response: Vec<u8>,
    pub(crate) words: Words,
    /// Each word that was new to the tokenizer, with its stem.
    pub(crate) spellings: Vec<(String, String)>,
    pub(crate) traits: Traits,
}

/// What ranking knows of a turn without reading it.
#[derive(Default, Serialize)]
pub(crate) struct Traits {
    /// In tokens.
    pub length: i64,
    /// A hash of its opening, which is the key of its vector.
    pub opening: i64,
    pub likeness: i64,
}

/// The tokens for each column of the `words` table.
#[derive(Default)]
pub(crate) struct Words {
    pub prompt: String,
    pub prose: String,
    pub tools: String,
    pub subagents: String,
}

impl Searchable {
    pub fn new(prompt: &str, response: &ResponseText, tokenizer: &mut Tokenizer) -> Self {
        let mut words = Words {
            prompt: tokenizer.tokens(prompt),
            prose: tokenizer.tokens(&response.prose),
            tools: tokenizer.tokens(&response.tools),
            subagents: tokenizer.tokens(&response.subagents),
        };
        words.prompt += &tokenizer.tokens(&response.typed);
        words.subagents += &tokenizer.tokens(&response.subagent_files);

        let columns = [&words.prompt, &words.prose, &words.tools, &words.subagents];
        let length: usize = columns.iter().map(|column| memchr::memchr_iter(b' ', column.as_bytes()).count()).sum();
        let opening = opening(prompt, &response.prose);
        let traits = Traits {
            length: length as i64,
            opening: stable_number(&[opening.as_bytes()]),
            likeness: likeness(&opening),
        };
        Self { response: response.pack(), words, spellings: tokenizer.take_spellings(), traits }
    }

    /// The bytes of its response and its words.
    pub fn weight(&self) -> usize {
        let Words { prompt, prose, tools, subagents } = &self.words;
        self.response.len() + prompt.len() + prose.len() + tools.len() + subagents.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prose(text: &str) -> SegmentText {
        SegmentText { prose: text.into(), ..SegmentText::default() }
    }

    #[test]
    fn an_edit_takes_the_place_of_its_segment() {
        let mut text = ResponseText::default();
        text.push(0, "a", &prose("The walrus.\n"));
        text.push(1, "b", &SegmentText { tools: "cat walrus\n".into(), ..SegmentText::default() });
        text.push(2, "c", &prose("Done.\n"));
        text.push(3, "1/d", &prose("The deleted walrus.\n"));
        let edits = [("a", "The deal."), ("b", "cat deal"), ("thinking", "Hm."), ("1/", "")];
        let edits = edits.map(|(key, text)| (key.to_owned(), text.to_owned())).into();
        let edited = ResponseText::unpack(&text.pack()).unwrap().edited(&edits);
        assert_eq!([edited.prose, edited.tools], ["The deal.\nDone.\nHm.\n", "cat deal\n"]);
    }
}
