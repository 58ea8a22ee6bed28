//! Overwrites a forgotten text without holding it. A mask is as long as what it covers, so positions hold.

mod escapes;
mod fingerprint;
mod json;
mod reader;
mod slow;
mod spellings;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    io::Read,
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use escapes::rest_of_escape;
pub use fingerprint::Fingerprint;
use fingerprint::{HINT_BYTES, HINTS, hint};
pub use json::{Shape, is_field_name, keep_shape};
pub use reader::Masked;
pub use slow::SlowPrint;
pub use spellings::ESCAPE_LEVELS;
use spellings::Spelling;

use crate::find::is_random;

/// Anything shorter is in too many other words.
pub const MIN_FORGOTTEN_BYTES: usize = 6;
pub const MASK: u8 = b'*';
/// Nobody guesses this many random characters.
const UNGUESSABLE_BYTES: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Masker {
    /// By hint, longest first. Empty if there are no fingerprints.
    table: Arc<Vec<Vec<Fingerprint>>>,
    /// Texts that have no fingerprint here. They are found where they stand as whole words.
    slow: Arc<Vec<SlowPrint>>,
    /// Whether each candidate that was tried is one of those.
    tried: Arc<Mutex<HashMap<Vec<u8>, bool>>>,
    /// The most bytes that a match can stretch over.
    reach: usize,
}

impl Masker {
    pub fn new(fingerprints: Vec<Fingerprint>, slow: Vec<SlowPrint>) -> Self {
        let quick_reaches = fingerprints.iter().map(Fingerprint::reach);
        let slow_reaches = slow.iter().map(SlowPrint::reach);
        let reach = quick_reaches.chain(slow_reaches).max().unwrap_or(0);
        let table = table_by_hint(fingerprints);
        Self { table: Arc::new(table), slow: Arc::new(slow), tried: Arc::default(), reach }
    }

    /// All the fingerprints of `text`: one for each spelling, and for what this masker has left of each.
    pub fn fingerprints(&self, text: &str, salt: &str) -> Vec<Fingerprint> {
        let mut spellings = whole_and_by_line(text);
        for mut spelling in spellings.clone() {
            for line in &mut spelling {
                self.mask_text(line);
            }
            let has_remainder = spelling.iter().any(|line| line.bytes().any(|byte| byte != MASK));
            if has_remainder {
                spellings.insert(spelling);
            }
        }
        fingerprint_each(&spellings, salt)
    }

    /// Those that are safe to keep anywhere, since nothing that they recognise could be guessed.
    pub fn unguessable_fingerprints(text: &str, salt: &str) -> Vec<Fingerprint> {
        let mut spellings = BTreeSet::new();
        for line in text.lines().map(str::trim) {
            if is_line_of_key(line) {
                spellings.extend(spellings::escaped(&[line]));
            }
        }
        if is_unguessable(text) {
            spellings.extend(spellings::escaped(&[text]));
        }
        fingerprint_each(&spellings, salt)
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_empty() && self.slow.is_empty()
    }

    /// Returns whether it masked anything.
    pub fn mask(&self, bytes: &mut [u8]) -> bool {
        self.mask_between(bytes, 0, bytes.len())
    }

    pub fn mask_text(&self, text: &mut String) -> bool {
        change_bytes(text, |bytes| self.mask(bytes))
    }

    /// For text that is valid JSON, and must stay so.
    pub fn mask_json(&self, json: &mut String, shape: Shape) -> bool {
        if self.is_empty() {
            return false;
        }
        let original = json.clone();
        change_bytes(json, |bytes| {
            if self.mask(bytes) {
                keep_shape(original.as_bytes(), bytes, shape);
            }
            bytes != original.as_bytes()
        })
    }

    pub fn reader<R: Read>(&self, inner: R) -> Masked<R> {
        Masked::new(inner, self.clone())
    }

    /// Masks what starts at `from` or later, and before `to`.
    fn mask_between(&self, bytes: &mut [u8], from: usize, to: usize) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut has_masked = false;
        for at in from..to {
            let Some(start) = bytes[at..].first_chunk() else { break };
            let candidates = self.with_hint(hint(*start));
            let matched = candidates.iter().find_map(|fingerprint| fingerprint.places(bytes, at));
            let mut places = matched.unwrap_or_default();
            if let Some(print) = self.slow.iter().find(|print| self.is_at(print, bytes, at)) {
                places.push(at..at + print.length());
            }
            for place in places {
                overwrite(bytes, place);
                has_masked = true;
            }
        }
        has_masked
    }

    fn with_hint(&self, hint: u16) -> &[Fingerprint] {
        match self.table.get(usize::from(hint)) {
            Some(fingerprints) => fingerprints,
            None => &[],
        }
    }

    /// The slow hash is worked out once for each candidate.
    fn is_at(&self, print: &SlowPrint, bytes: &[u8], at: usize) -> bool {
        let Some(candidate) = print.candidate(bytes, at) else { return false };
        let mut tried = self.tried.lock().unwrap_or_else(PoisonError::into_inner);
        let is_forgotten = || self.slow.iter().any(|known| known.is(candidate));
        *tried.entry(candidate.to_vec()).or_insert_with(is_forgotten)
    }
}

fn table_by_hint(mut fingerprints: Vec<Fingerprint>) -> Vec<Vec<Fingerprint>> {
    if fingerprints.is_empty() {
        return Vec::new();
    }
    fingerprints.sort_by_key(|fingerprint| Reverse(fingerprint.length()));
    let mut table = vec![Vec::new(); HINTS];
    for fingerprint in fingerprints {
        table[fingerprint.hint()].push(fingerprint);
    }
    table
}

/// The spellings of `text` in one piece, and with its lines apart.
fn whole_and_by_line(text: &str) -> BTreeSet<Spelling> {
    let mut found: BTreeSet<Spelling> = spellings::all(text).into_iter().map(|whole| vec![whole]).collect();

    // A patch or a listing puts signs and numbers between the lines. The first must be long enough for a hint.
    let filled_lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let lines: Vec<&str> = filled_lines.skip_while(|line| line.len() < HINT_BYTES).collect();
    if lines.len() > 1 {
        found.extend(spellings::escaped(&lines));
    }
    for line in lines {
        if is_line_of_key(line) {
            found.extend(spellings::escaped(&[line]));
        }
    }
    found
}

fn fingerprint_each(spellings: &BTreeSet<Spelling>, salt: &str) -> Vec<Fingerprint> {
    spellings.iter().filter_map(|lines| Fingerprint::new(lines, salt)).collect()
}

/// One line of a key is a secret by itself.
fn is_line_of_key(line: &str) -> bool {
    !line.contains(' ') && is_unguessable(line)
}

/// Whether a quick fingerprint of `text` is of no use to someone who is guessing.
fn is_unguessable(text: &str) -> bool {
    let mut words = text.split(|character: char| !character.is_ascii_alphanumeric() && !"+/".contains(character));
    words.any(|word| word.len() >= UNGUESSABLE_BYTES && is_random(word.as_bytes()))
}

/// Spares the rest of an escape that began before `place`, since JSON needs it, but never the last byte.
fn overwrite(bytes: &mut [u8], place: Range<usize>) {
    let most_spared = place.len().saturating_sub(1);
    let spared = rest_of_escape(bytes, place.start).min(most_spared);
    bytes[place.start + spared..place.end].fill(MASK);
}

/// Lets `change` edit the bytes of `text`, and returns its answer. A character that it breaks is replaced.
fn change_bytes(text: &mut String, change: impl FnOnce(&mut [u8]) -> bool) -> bool {
    let mut bytes = std::mem::take(text).into_bytes();
    let has_changed = change(&mut bytes);
    *text = match String::from_utf8(bytes) {
        Ok(valid) => valid,
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned(),
    };
    has_changed
}

#[cfg(test)]
mod tests {
    use super::{reader::CHUNK, *};

    fn masker(secret: &str) -> Masker {
        Masker::new(Masker::default().fingerprints(secret, "salt"), Vec::new())
    }

    fn masked(secret: &str, text: &str) -> String {
        let mut masked = String::new();
        masker(secret).reader(text.as_bytes()).read_to_string(&mut masked).unwrap();
        assert_eq!(masked.len(), text.len());
        masked
    }

    fn masked_json(secret: &str, json: &str) -> String {
        let mut json = json.to_owned();
        masker(secret).mask_json(&mut json, Shape { structure: &["type"], payloads: &["input"] });
        serde_json::from_str::<serde_json::Value>(&json).unwrap();
        json
    }

    #[test]
    fn escaped_spellings_are_masked_too() {
        for spelling in [r#"pä"s/s<"#, r#"pä\"s/s<"#, r#"p\u00e4\"s\/s<"#, r#"pä\"s/s\u003c"#, r#"p\\u00E4\\\"s/s<"#]
        {
            assert_eq!(masked(r#"pä"s/s<"#, &format!("a {spelling} b")), format!("a {} b", "*".repeat(spelling.len())));
        }
    }

    #[test]
    fn a_url_and_base64_hide_no_text() {
        assert_eq!(masked("open sesame!", "?p=open%20sesame%21"), "?p=****************");
        // "me:hunter2zq", "bob:hunter2zq" and "anna:hunter2zq".
        let encoded = "bWU6aHVudGVyMnpx Ym9iOmh1bnRlcjJ6cQ== YW5uYTpodW50ZXIyenE=";
        assert_eq!(masked("hunter2zq", encoded), "bWU6************ Ym9iOm***********Q== YW5uYTp***********E=");
    }

    #[test]
    fn lines_are_masked_in_a_patch_and_a_listing_but_not_alone() {
        let text = "user: kim\npin: 4711";
        assert_eq!(masked(text, r#"["+user: kim","+pin: 4711"]"#), r#"["+*********","+*********"]"#);
        assert_eq!(masked(text, "1→user: kim\n2→pin: 4711"), "1→*********\n2→*********");
        assert_eq!(masked(text, "user: kim\npin: 0000"), "user: kim\npin: 0000");
    }

    #[test]
    fn an_escape_that_runs_into_the_text_stays_valid() {
        assert_eq!(masked("nabcdef", r"x\nabcdef"), r"x\n******");
        assert_eq!(masked("e9abcd", r"\u00e9abcd \ne9abcd"), r"\u00e9**** \n******");
        assert_eq!(masked_json("abcde\\", r#"["abcde\""]"#), r#"["*******"]"#);
    }

    #[test]
    fn a_record_keeps_its_counts_its_keys_and_its_kind() {
        assert_eq!(
            masked_json("123456", r#"{"count":123456,"input":{"pin":[1234567]},"text":"123456","n":123456}"#),
            r#"{"count":123456,"input":{"pin":["*****"]},"text":"******","n":123456}"#
        );
        assert_eq!(
            masked_json("message", r#"{"type":"message","message":"message","input":{"type":"message"}}"#),
            r#"{"type":"message","message":"*******","input":{"type":"*******"}}"#
        );
        assert_eq!(masked_json(r#"a","b":"c"#, r#"{"k":"a","b":"c"}"#), r#"{"k":"*","b":"*"}"#);
    }

    #[test]
    fn a_text_is_found_across_the_readers_chunks() {
        for before in (CHUNK - 10..CHUNK + 20).chain(2 * CHUNK..2 * CHUNK + 20).step_by(3) {
            let text = format!("{}hunter2zq{}", " ".repeat(before), " ".repeat(40));
            assert!(masked("hunter2zq", &text) == text.replace("hunter2zq", "*********"), "{before}");
        }
    }

    #[test]
    fn a_slow_print_alone_finds_whole_words() {
        let mut text = "hunter2 hunter3 (hunter2)".to_owned();
        Masker::new(Vec::new(), vec![SlowPrint::new("hunter2", "salt")]).mask_text(&mut text);
        assert_eq!(text, "******* hunter3 (*******)");
    }

    #[test]
    fn nothing_that_could_be_guessed_gets_a_quick_fingerprint_to_keep() {
        for text in ["hunter2", "Summer2026!", "correct horse battery staple", "user: kim\npin: 4711"] {
            assert_eq!(Masker::unguessable_fingerprints(text, "salt"), [], "{text}");
        }
        assert_eq!(Masker::unguessable_fingerprints(&format!("pin\n{}", "x7Qm".repeat(8)), "salt").len(), 5);
    }
}
