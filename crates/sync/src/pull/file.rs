//! Adds the store's chunks of one file to the archive.

use std::{
    collections::BTreeSet,
    io::{self, Read, Seek},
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
            match self.generation(&key, chunks).await {
                // One name that this file system refuses must not stop the rest.
                Err(recall_store::Error::Io(error)) if error.kind() == io::ErrorKind::InvalidFilename => {
                    self.report.problems.push(format!("{} cannot be kept here: {error}", key.as_str()));
                }
                outcome => outcome?,
            }
        }
        Ok(self)
    }

    async fn generation(&mut self, key: &FileKey, chunks: &[Chunk]) -> Result<()> {
        let key = self.archive.place_generation(key, chunks[0].generation)?;
        let disputes_before = self.newly_disputed.len();
        let mut chunks = self.compare(&key, chunks).await?;
        if self.newly_disputed.len() > disputes_before {
            self.archive.move_aside(&key)?;
            // The story that was here is safe now, so the other takes its place.
            chunks.sort_by_key(|chunk| (chunk.range.start, !self.newly_disputed.contains(&chunk.name)));
        }
        let mut length = self.archive.length(&key)?;
        // With rules, new bytes wait in a file that has no name until the whole can be sifted.
        let mut staged = (!self.sieve.is_empty()).then(|| self.archive.scratch_file()).transpose()?;
        let mut unwritten = Vec::new();
        for chunk in chunks {
            if chunk.range.end > length {
                let Some(members) = self.fetch_next(&chunk, length).await? else {
                    self.waiting.push(chunk);
                    continue;
                };
                match &mut staged {
                    Some(staged) => drop(unpack(&members, length, staged)?),
                    None => unwritten.extend(members),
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
        if let Some(staged) = staged.filter(|staged| staged.metadata().is_ok_and(|file| file.len() > 0)) {
            let (archive, sieve) = (self.archive.clone(), Arc::clone(self.sieve));
            blocking(move || append_sifted(&archive, &sieve, &key, &staged)).await?;
        }
        Ok(())
    }

    async fn append(&self, key: &FileKey, members: Vec<u8>) -> io::Result<()> {
        let (archive, key) = (self.archive.clone(), key.clone());
        blocking(move || archive.append_members(&key, &members)).await
    }

    /// Notes the chunks that tell another story than the file here, as when a session goes on from a backup.
    /// Returns all but those that could not be fetched in order to tell, which wait.
    async fn compare(&mut self, key: &FileKey, chunks: &[Chunk]) -> Result<Vec<Chunk>> {
        // Without its start, the store's file could not take this one's place.
        let held = if_present(self.archive.read(key))?.filter(|_| chunks[0].range.start == 0);
        let Some(file) = held.map(HeldFile::new) else { return Ok(chunks.to_vec()) };
        let mut usable = Vec::new();
        for chunk in chunks {
            let needs_look = chunk.range.start < file.length && !self.disputed.contains(&chunk.name);
            // Damage here is no disagreement.
            let held = if needs_look { file.part(chunk, &self.remote.keys).await.ok() } else { None };
            if let Some(held) = held.filter(|held| !held.is_as_sent) {
                let Some(stored) = self.fetch(chunk, chunk.range.start).await? else {
                    self.waiting.push(chunk.clone());
                    continue;
                };
                let (held, stored) = (chunk.source(&held.members)?, chunk.source(&stored)?);
                if !held.iter().zip(&stored).all(|(a, b)| a == b || may_mask(*a) || may_mask(*b)) {
                    self.newly_disputed.insert(chunk.name.clone());
                }
            }
            usable.push(chunk.clone());
        }
        Ok(usable)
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
        let (path, range) = (data_path(&chunk.name), chunk.range.clone());
        let fetched = self.remote.get_data(chunk.author(), &chunk.name).await?;
        let trim = move |members: Vec<u8>| {
            let (mut source, mut rest) = (Vec::new(), Vec::new());
            let end = if from == range.start {
                unpack(&members, from, &mut io::sink())
            } else {
                unpack(&members, range.start, &mut source)
            };
            end.ok().filter(|end| *end == range.end)?;
            if from == range.start {
                Some(members)
            } else {
                pack(&source[(from - range.start) as usize..], from, &mut rest).ok().map(|()| rest)
            }
        };
        let members = blocking(move || {
            Ok(fetched
                .and_then(|members| trim(members).ok_or_else(|| Flaw::new(&path, "does not hold what its entry says"))))
        })
        .await?;
        self.report.objects_received += u64::from(members.is_ok());
        Ok(members.map_err(|flaw| self.flaws.push(flaw)).ok())
    }
}

fn append_sifted(archive: &Archive, sieve: &Sieve, key: &FileKey, staged: &std::fs::File) -> io::Result<()> {
    let whole = || {
        let mut new = staged.try_clone()?;
        new.rewind()?;
        let held = if_present(archive.read(key))?;
        let held: Box<dyn Read> = held.map_or(Box::new(io::empty()), |held| Box::new(held.reader(0..u64::MAX, None)));
        Ok(Box::new(held.chain(new)) as Box<dyn Read>)
    };
    let mut sifted = sieve.sifted(key, &whole)?;
    let mut copy = archive.scratch_file()?;
    io::copy(&mut sifted, &mut copy)?;
    copy.rewind()?;
    archive.rewrite(key, || Ok(Some(copy))).map(drop)
}
