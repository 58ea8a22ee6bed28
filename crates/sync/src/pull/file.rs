//! Adds the store's chunks of one file to the archive.

use std::{
    collections::BTreeSet,
    io::{self, Read, Seek},
    ops::Range,
    sync::Arc,
};

use recall_archive::{Archive, FileKey, pack, unpack};
use recall_config::private::if_present;
use recall_ingest::Sieve;
use recall_store::Result;

use crate::{
    Report, blocking,
    held::HeldFile,
    log::{Chunk, data_path},
    mend::may_mask,
    remote::{Flaw, Remote},
};

/// A file that was synced as it grew has thousands of small chunks, and each write opens it again.
const BYTES_PER_WRITE: usize = 4 << 20;

pub struct FilePull<'a> {
    remote: &'a Remote,
    archive: &'a Archive,
    sieve: &'a Arc<Sieve>,
    /// The names of the chunks for which this machine's file has been moved aside before.
    disputed: &'a BTreeSet<String>,
    pub newly_disputed: BTreeSet<String>,
    /// How many chunks it was given.
    pub count: usize,
    /// Those whose bytes are here now, in order.
    pub taken: Vec<Chunk>,
    /// Skipped, or behind one that was.
    pub waiting: Vec<Chunk>,
    pub flaws: Vec<Flaw>,
    pub report: Report,
}

impl<'a> FilePull<'a> {
    pub fn new(
        remote: &'a Remote,
        archive: &'a Archive,
        sieve: &'a Arc<Sieve>,
        disputed: &'a BTreeSet<String>,
    ) -> Self {
        Self {
            remote,
            archive,
            sieve,
            disputed,
            newly_disputed: BTreeSet::new(),
            count: 0,
            taken: Vec::new(),
            waiting: Vec::new(),
            flaws: Vec::new(),
            report: Report::default(),
        }
    }

    pub async fn run(mut self, key: FileKey, mut chunks: Vec<Chunk>) -> Result<Self> {
        self.count = chunks.len();
        chunks.sort_by_cached_key(|chunk| (chunk.generation, chunk.range.start, chunk.name.clone()));
        chunks.dedup();

        for chunks in chunks.chunk_by(|a, b| a.generation == b.generation) {
            match self.pull_generation(&key, chunks).await {
                // One name that this file system refuses must not stop the rest.
                Err(recall_store::Error::Io(error)) if error.kind() == io::ErrorKind::InvalidFilename => {
                    self.report.problems.push(format!("{} cannot be kept here: {error}", key.as_str()));
                }
                outcome => outcome?,
            }
        }
        Ok(self)
    }

    async fn pull_generation(&mut self, key: &FileKey, chunks: &[Chunk]) -> Result<()> {
        let key = self.archive.place_generation(key, chunks[0].generation)?;

        let disputes_before = self.newly_disputed.len();
        let mut chunks = self.compare(&key, chunks).await?;
        if self.newly_disputed.len() > disputes_before {
            self.archive.move_aside(&key)?;
            // The version that was here is safe now, so where two chunks start together, the disputed one goes first.
            chunks.sort_by_key(|chunk| (chunk.range.start, !self.newly_disputed.contains(&chunk.name)));
        }

        self.extend_file(key, chunks).await
    }

    async fn extend_file(&mut self, key: FileKey, chunks: Vec<Chunk>) -> Result<()> {
        let mut length = self.archive.length(&key)?;
        self.archive.rely_on(&key);
        // With rules, new bytes wait in a file that has no name until the whole can be sifted.
        let mut staged = if self.sieve.is_empty() { None } else { Some(self.archive.scratch_file()?) };
        let mut unwritten = Vec::new();

        for chunk in chunks {
            if chunk.range.end > length {
                let Some(members) = self.fetch_next(&chunk, length).await? else {
                    self.waiting.push(chunk);
                    continue;
                };
                if let Some(staged) = &mut staged {
                    unpack(&members, length, staged)?;
                } else {
                    unwritten.extend(members);
                }
                length = chunk.range.end;
            }
            self.taken.push(chunk);
            if unwritten.len() >= BYTES_PER_WRITE {
                self.append(&key, std::mem::take(&mut unwritten)).await?;
            }
        }

        if !unwritten.is_empty() {
            self.append(&key, unwritten).await?;
        }
        if let Some(staged) = staged
            && staged.metadata()?.len() > 0
        {
            let archive = self.archive.clone();
            let sieve = Arc::clone(self.sieve);
            blocking(move || append_sifted(&archive, &sieve, &key, &staged)).await?;
        }
        Ok(())
    }

    async fn append(&self, key: &FileKey, members: Vec<u8>) -> io::Result<()> {
        let archive = self.archive.clone();
        let key = key.clone();
        blocking(move || archive.append_members(&key, &members)).await
    }

    /// Notes the chunks that disagree with the file here, as when a session goes on from a backup.
    /// Returns all but those that could not be fetched in order to tell, which wait.
    async fn compare(&mut self, key: &FileKey, chunks: &[Chunk]) -> Result<Vec<Chunk>> {
        let Some(archived) = if_present(self.archive.read(key))? else { return Ok(chunks.to_vec()) };
        if chunks[0].range.start > 0 {
            // Without its start, the store's file could not take this one's place.
            return Ok(chunks.to_vec());
        }

        let file = HeldFile::new(archived);
        let mut usable = Vec::new();
        for chunk in chunks {
            if let Some(held) = self.held_if_different(&file, chunk).await {
                let Some(stored) = self.fetch(chunk, chunk.range.start).await? else {
                    self.waiting.push(chunk.clone());
                    continue;
                };
                if !agree_but_for_masks(&chunk.source(&held)?, &chunk.source(&stored)?) {
                    self.newly_disputed.insert(chunk.name.clone());
                }
            }
            usable.push(chunk.clone());
        }
        Ok(usable)
    }

    /// This machine's members for the chunk's range, if they are not the ones that were sent and need comparing.
    async fn held_if_different(&self, file: &HeldFile, chunk: &Chunk) -> Option<Vec<u8>> {
        if chunk.range.start >= file.length || self.disputed.contains(&chunk.name) {
            return None;
        }
        // Damage here is no disagreement.
        let held = file.part(chunk, &self.remote.keys).await.ok()?;
        if held.is_as_sent { None } else { Some(held.members) }
    }

    /// What `chunk` adds to a file that is `length` long. `None` if it has to wait.
    async fn fetch_next(&mut self, chunk: &Chunk, length: u64) -> Result<Option<Vec<u8>>> {
        if chunk.range.start <= length {
            return self.fetch(chunk, length).await;
        }
        if self.flaws.is_empty() {
            self.flaws.push(Flaw::new(&data_path(&chunk.name), "follows a part of its file that the store lacks"));
        }
        Ok(None)
    }

    /// The chunk's members from `from` on. Two machines can have sent the same bytes, cut differently.
    async fn fetch(&mut self, chunk: &Chunk, from: u64) -> Result<Option<Vec<u8>>> {
        let fetched = self.remote.get_data(chunk.author(), &chunk.name).await?;
        let members = match fetched {
            Ok(members) => members,
            Err(flaw) => {
                self.flaws.push(flaw);
                return Ok(None);
            }
        };

        let range = chunk.range.clone();
        let wanted = blocking(move || Ok(members_from(members, range, from))).await?;
        if wanted.is_some() {
            self.report.objects_received += 1;
        } else {
            self.flaws.push(Flaw::new(&data_path(&chunk.name), "does not hold what its entry says"));
        }
        Ok(wanted)
    }
}

/// Drops what comes before `from`. `None` unless `members` hold exactly `range`.
fn members_from(members: Vec<u8>, range: Range<u64>, from: u64) -> Option<Vec<u8>> {
    if from == range.start {
        let end = unpack(&members, range.start, &mut io::sink()).ok()?;
        return (end == range.end).then_some(members);
    }

    let mut source = Vec::new();
    let end = unpack(&members, range.start, &mut source).ok()?;
    if end != range.end {
        return None;
    }

    let skipped = (from - range.start) as usize;
    let mut rest = Vec::new();
    pack(&source[skipped..], from, &mut rest).ok()?;
    Some(rest)
}

/// Whether the two are the same as far as both go, except where either may have been masked.
fn agree_but_for_masks(held: &[u8], stored: &[u8]) -> bool {
    held.iter().zip(stored).all(|(a, b)| a == b || may_mask(*a) || may_mask(*b))
}

/// Writes the file again with `staged` at its end, and without what was forgotten.
fn append_sifted(archive: &Archive, sieve: &Sieve, key: &FileKey, staged: &std::fs::File) -> io::Result<()> {
    let open_whole = || -> io::Result<Box<dyn Read>> {
        let mut new = staged.try_clone()?;
        new.rewind()?;
        match if_present(archive.read(key))? {
            Some(held) => Ok(Box::new(held.whole_reader().chain(new))),
            None => Ok(Box::new(new)),
        }
    };
    let mut sifted = sieve.sifted(key, &open_whole)?;

    let mut copy = archive.scratch_file()?;
    io::copy(&mut sifted, &mut copy)?;
    copy.rewind()?;
    archive.rewrite(key, || Ok(Some(copy)))?;
    Ok(())
}
