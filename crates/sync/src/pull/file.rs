//! Adds the store's chunks of one file to the archive.

use std::{
    io::{self, Read, Seek},
    sync::Arc,
};

use recall_ingest::Sieve;
use recall_store::{
    Result,
    archive::{Archive, FileKey, pack, unpack},
};

use crate::{
    Report, blocking,
    log::{Chunk, data_path},
    mend::may_mask,
    remote::{Flaw, Remote},
};

pub struct FilePull<'a> {
    remote: &'a Remote,
    archive: &'a Archive,
    sieve: &'a Arc<Sieve>,
    pub count: usize,
    /// Skipped, or behind one that was.
    pub waiting: Vec<Chunk>,
    pub flaws: Vec<Flaw>,
    pub report: Report,
}

impl<'a> FilePull<'a> {
    pub fn new(remote: &'a Remote, archive: &'a Archive, sieve: &'a Arc<Sieve>) -> Self {
        Self { remote, archive, sieve, count: 0, waiting: Vec::new(), flaws: Vec::new(), report: Report::default() }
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
        match self.agrees(&key, chunks).await? {
            Some(true) => {}
            Some(false) => self.archive.move_aside(&key)?,
            None => {
                self.waiting.extend_from_slice(chunks);
                return Ok(());
            }
        }
        let mut length = self.archive.length(&key)?;
        // With rules, new bytes wait in a file that has no name until the whole can be sifted.
        let mut staged = (!self.sieve.is_empty()).then(|| self.archive.scratch_file()).transpose()?;
        for chunk in chunks {
            if chunk.range.end <= length {
                continue;
            }
            let members = if chunk.range.start > length { None } else { self.fetch(chunk, length).await? };
            let Some(members) = members else {
                self.waiting.push(chunk.clone());
                continue;
            };
            let (archive, key) = (self.archive.clone(), key.clone());
            match &mut staged {
                Some(staged) => drop(unpack(&members, length, staged)?),
                None => blocking(move || archive.append_members(&key, &members)).await?,
            }
            length = chunk.range.end;
        }
        if let Some(staged) = staged.filter(|staged| staged.metadata().is_ok_and(|file| file.len() > 0)) {
            let (archive, sieve) = (self.archive.clone(), Arc::clone(self.sieve));
            blocking(move || append_sifted(&archive, &sieve, &key, &staged)).await?;
        }
        Ok(())
    }

    /// Whether the file here and the store's are one story. They part when a session goes on from a backup.
    /// `None` if a chunk that would tell was skipped.
    async fn agrees(&mut self, key: &FileKey, chunks: &[Chunk]) -> Result<Option<bool>> {
        let length = self.archive.length(key)?;
        // Without its start, the store's file could not take this one's place.
        for chunk in chunks.iter().filter(|chunk| chunks[0].range.start == 0 && chunk.range.start < length) {
            let (archive, key, range) =
                (self.archive.clone(), key.clone(), chunk.range.start..chunk.range.end.min(length));
            // Damage is no disagreement.
            let Ok(held) = blocking(move || archive.read(&key)?.members_for(range)).await else { continue };
            if chunk.is_named_after(&self.remote.keys, &held)? {
                continue;
            }
            let Some(stored) = self.fetch(chunk, chunk.range.start).await? else { return Ok(None) };
            let (held, stored) = (chunk.source(&held)?, chunk.source(&stored)?);
            if !held.iter().zip(&stored).all(|(a, b)| a == b || may_mask(*a) || may_mask(*b)) {
                return Ok(Some(false));
            }
        }
        Ok(Some(true))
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
        let held = recall_store::private::if_present(archive.read(key))?;
        let held: Box<dyn Read> = held.map_or(Box::new(io::empty()), |held| Box::new(held.reader(0..u64::MAX, None)));
        Ok(Box::new(held.chain(new)) as Box<dyn Read>)
    };
    let mut sifted = sieve.sifted(key, &whole)?;
    let mut copy = archive.scratch_file()?;
    io::copy(&mut sifted, &mut copy)?;
    copy.rewind()?;
    archive.rewrite(key, || Ok(Some(copy))).map(drop)
}
