//! What the shared store holds, once decrypted.

use std::{collections::BTreeMap, io, ops::Range};

use recall_store::{Rule, archive::FileKey};
use serde::{Deserialize, Serialize};

use crate::keys::{Author, Keys};

/// How the id of a push-only writer starts, and the machine that its files are kept under.
pub const PUSH_ONLY: &str = "push-";

/// One step in a writer's log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// In the source.
    pub range: Range<u64>,
}

/// More than any file has, and a bound on what one entry can make a machine create.
const MAX_GENERATION: u32 = 100_000;

impl Entry {
    /// Drops what its author has no right to say. Returns whether there was any.
    pub fn confine(&mut self, author: Author) -> bool {
        let size = |entry: &Self| entry.chunks.len() + entry.libraries.len() + entry.rules.len();
        let before = size(self);
        self.chunks.retain(|chunk| chunk.key().is_some() && (author == Author::Member || chunk.author() == author));
        if author == Author::PushOnly {
            (self.libraries, self.rules) = Default::default();
        }
        size(self) < before
    }
}

impl Chunk {
    pub fn key(&self) -> Option<FileKey> {
        let is_sound = (1..=MAX_GENERATION).contains(&self.generation)
            && self.name.len() == 64
            && self.name.bytes().all(|byte| byte.is_ascii_hexdigit());
        FileKey::checked(&self.file).filter(|_| is_sound)
    }

    /// The weakest key that may vouch for it.
    pub fn author(&self) -> Author {
        author_of(&self.file)
    }

    pub fn source(&self, members: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        recall_store::archive::unpack(members, self.range.start, &mut bytes).map(|_| bytes)
    }

    /// The name that `members` would have in this place.
    pub fn name_for(&self, keys: &Keys, author: Author, members: &[u8]) -> io::Result<String> {
        let mut namer = keys.namer(author);
        namer.update(format!("{}\0{}\0{}\0", self.file, self.generation, self.range.start).as_bytes());
        recall_store::archive::unpack(members, self.range.start, &mut namer)?;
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
    format!("heads/{writer}")
}

pub fn entry_path(writer: &str, number: u64) -> String {
    format!("log/{writer}/{number}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files_kept(author: Author, files: &[&str]) -> Vec<String> {
        let chunk = |file: &&str| Chunk { name: "0".repeat(64), file: (*file).to_owned(), generation: 1, range: 0..1 };
        let mut entry =
            Entry { chunks: files.iter().map(chunk).collect(), rules: vec![Rule::default()], ..Entry::default() };
        entry.confine(author);
        assert_eq!(entry.rules.len(), usize::from(author == Author::Member));
        entry.chunks.into_iter().map(|chunk| chunk.file).collect()
    }

    #[test]
    fn no_entry_names_a_file_outside_its_authors_part_of_the_archive() {
        let files = ["a/claude/../../../x", "/etc/a/b", "a/b", "rules/a/b", "a/claude/x", "push-a/claude/x"];
        assert_eq!(files_kept(Author::Member, &files), ["a/claude/x", "push-a/claude/x"]);
        assert_eq!(files_kept(Author::PushOnly, &files), ["push-a/claude/x"]);
    }
}
