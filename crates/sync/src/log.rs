//! What the shared store holds, once decrypted.

use std::{collections::BTreeMap, io, ops::Range};

use recall_archive::{FileKey, Rule};
use serde::{Deserialize, Serialize};

use crate::keys::{Author, Keys};

/// How the id of a push-only writer starts, and the machine that its files are kept under.
pub const PUSH_ONLY: &str = "push-";
/// Holds, for each writer, the number of entries in its log.
pub const HEADS: &str = "heads";

/// Where an entry is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Place {
    pub writer: String,
    pub number: u64,
}

/// One step in a writer's log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub chunks: Vec<Chunk>,
    /// The names of objects that hold rows of the library.
    pub libraries: Vec<String>,
    pub rules: Vec<Rule>,
    /// The quick fingerprints of those rules' texts, which only a member can decrypt.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shortcuts: BTreeMap<String, Vec<recall_secrets::Fingerprint>>,
}

/// An object that holds part of an archived file, as gzip members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub name: String,
    /// The key that the file has while it is the current generation.
    pub file: String,
    pub generation: u32,
    /// Its bytes in the unpacked file.
    pub range: Range<u64>,
}

/// More than any file has, and a bound on what one entry can make a machine create.
const MAX_GENERATION: u32 = 100_000;

impl Place {
    pub fn new(writer: &str, number: u64) -> Self {
        Self { writer: writer.to_owned(), number }
    }

    /// `None` if `path` is not an entry's.
    pub fn at(path: &str) -> Option<Self> {
        let (writer, number) = path.strip_prefix("log/")?.split_once('/')?;
        let number = number.parse().ok()?;
        is_a_writer(writer).then(|| Self::new(writer, number))
    }

    pub fn path(&self) -> String {
        format!("log/{}/{}", self.writer, self.number)
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.path()
    }
}

impl TryFrom<String> for Place {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        Self::at(&path).ok_or("not the path of an entry")
    }
}

impl Entry {
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty() && self.libraries.is_empty() && self.rules.is_empty()
    }

    /// The names of its data objects.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.chunks.iter().map(|chunk| &chunk.name).chain(&self.libraries)
    }

    pub fn is_within_rights_of(&self, author: Author) -> bool {
        let has_sound_names = self.chunks.iter().all(|chunk| chunk.key().is_some())
            && self.libraries.iter().all(|name| is_an_objects_name(name));
        let has_only_pushed_files = self.libraries.is_empty()
            && self.rules.is_empty()
            && self.chunks.iter().all(|chunk| chunk.author() == Author::PushOnly);
        has_sound_names && (author == Author::Member || has_only_pushed_files)
    }
}

impl Chunk {
    /// `None` if the chunk is not well formed.
    pub fn key(&self) -> Option<FileKey> {
        let is_sound = (1..=MAX_GENERATION).contains(&self.generation) && is_an_objects_name(&self.name);
        if is_sound { FileKey::checked(&self.file) } else { None }
    }

    /// The weakest key that may vouch for it.
    pub fn author(&self) -> Author {
        author_of(&self.file)
    }

    /// Unpacks the chunk's gzip members.
    pub fn source(&self, members: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        recall_archive::unpack(members, self.range.start, &mut bytes)?;
        Ok(bytes)
    }

    /// Whether `members` hold the very bytes that were sent. A member may have passed on a push-only machine's file.
    pub fn is_named_after(&self, keys: &Keys, members: &[u8]) -> io::Result<bool> {
        let author = self.author();
        if self.name_for(keys, author, members)? == self.name {
            return Ok(true);
        }
        Ok(author == Author::PushOnly && self.name_for(keys, Author::Member, members)? == self.name)
    }

    /// The name that `members` would have in this place.
    pub fn name_for(&self, keys: &Keys, author: Author, members: &[u8]) -> io::Result<String> {
        let mut namer = keys.namer(author);
        namer.update(format!("{}\0{}\0{}\0", self.file, self.generation, self.range.start).as_bytes());
        recall_archive::unpack(members, self.range.start, &mut namer)?;
        Ok(namer.finalize().to_hex().to_string())
    }
}

pub fn author_of(writer: &str) -> Author {
    if writer.starts_with(PUSH_ONLY) { Author::PushOnly } else { Author::Member }
}

pub fn data_path(name: &str) -> String {
    format!("data/{}/{name}", name.get(..2).unwrap_or_default())
}

pub fn head_path(writer: &str) -> String {
    format!("{HEADS}/{writer}")
}

/// `None` if `path` is not a head's.
pub fn writer_of_head(path: &str) -> Option<String> {
    let writer = path.strip_prefix(HEADS)?.strip_prefix('/')?;
    is_a_writer(writer).then(|| writer.to_owned())
}

/// Whatever syncs a folder leaves files of its own in it.
fn is_a_writer(name: &str) -> bool {
    let id = name.strip_prefix(PUSH_ONLY).unwrap_or(name);
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_an_objects_name(name: &str) -> bool {
    name.len() == 2 * blake3::OUT_LEN && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a member may write it, and whether a push-only machine may.
    fn rights(entry: &Entry) -> [bool; 2] {
        [Author::Member, Author::PushOnly].map(|author| entry.is_within_rights_of(author))
    }

    #[test]
    fn no_entry_names_a_file_outside_its_authors_part_of_the_archive() {
        for (file, expected) in [
            ("a/root/../../../x", [false, false]),
            ("/etc/a/b", [false, false]),
            ("a/b", [false, false]),
            ("rules/a/b", [false, false]),
            ("a/root/x", [true, false]),
            ("push-a/root/x", [true, true]),
        ] {
            let chunk = Chunk { name: "0".repeat(64), file: file.to_owned(), generation: 1, range: 0..1 };
            assert_eq!(rights(&Entry { chunks: vec![chunk], ..Entry::default() }), expected, "{file}");
        }
    }

    #[test]
    fn only_a_member_writes_rules_and_rows() {
        assert_eq!(rights(&Entry { rules: vec![Rule::default()], ..Entry::default() }), [true, false]);
        assert_eq!(rights(&Entry { libraries: vec!["0".repeat(64)], ..Entry::default() }), [true, false]);
        assert_eq!(rights(&Entry { libraries: vec!["../x".to_owned()], ..Entry::default() }), [false, false]);
    }
}
