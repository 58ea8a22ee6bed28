//! Mends the chunks of one generation of one file.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    io,
    sync::Arc,
};

use recall_archive::Archive;
use recall_ingest::{Outgoing, Sieve};
use recall_store::Result;

use super::sift::{Replacement, StoredChunk, is_masked_form, key_of, sift_stored};
use crate::{
    blocking,
    bucket::Stamp,
    held::{Held, HeldFile},
    log::{Chunk, data_path},
    push::without_excluded,
    remote::{Fetched, Flaw, Remote},
};

pub struct FileMend<'a> {
    pub remote: &'a Remote,
    pub archive: &'a Archive,
    /// The objects that were sound when they were last read, and have not changed.
    pub sound: &'a BTreeMap<String, Stamp>,
    /// The chunks that are not in the archive yet, or not known to agree with it.
    pub waiting: HashSet<&'a String>,
    /// The chunks that disagreed with this machine's version of their file.
    pub disputed: &'a BTreeSet<String>,
    pub is_repair: bool,
    /// Has the rules that the store must follow.
    pub sieve: Arc<Sieve>,
    pub outgoing: Arc<Outgoing>,
    pub has_local_rules: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// The names of the chunks that are now sound, and hold nothing forgotten.
    pub done: Vec<String>,
    pub fetched: u64,
    pub replaced: u64,
    pub flaws: Vec<Flaw>,
}

impl FileMend<'_> {
    pub async fn run(&self, chunks: Vec<Chunk>) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        let mut differing = Vec::new();
        let file = self.held_file(&chunks);
        for chunk in chunks {
            match self.held(file.as_ref(), &chunk).await {
                Some(held) => self.mend_chunk(chunk, held, &mut outcome, &mut differing).await?,
                None => self.check_without_copy(&chunk, &mut outcome).await?,
            }
        }

        // This machine's copy has only shown where to look. The store's own bytes are put through the shared rules.
        for Replacement { name, members } in self.sifted(differing).await? {
            self.replace(&name, members, &mut outcome).await?;
        }
        Ok(outcome)
    }

    /// A chunk that differs from `held` by more than masks is added to `differing`, to be sifted later.
    async fn mend_chunk(
        &self,
        chunk: Chunk,
        held: Held,
        outcome: &mut Outcome,
        differing: &mut Vec<StoredChunk>,
    ) -> Result<()> {
        if held.is_as_sent && self.sound.contains_key(&chunk.name) {
            outcome.done.push(chunk.name);
            return Ok(());
        }

        match self.stored(&chunk).await? {
            Ok(stored) => {
                outcome.fetched += 1;
                let own = chunk.source(&held.members)?;
                if self.is_like_store() && is_masked_form(&own, &stored) {
                    self.replace(&chunk.name, held.members, outcome).await?;
                } else if stored != own {
                    differing.push(StoredChunk { chunk: chunk.clone(), bytes: stored });
                }
            }
            Err(flaw) => {
                let Some(members) = self.substitute(chunk.clone(), held).await? else {
                    outcome.flaws.push(flaw);
                    return Ok(());
                };
                self.replace(&chunk.name, members, outcome).await?;
            }
        }
        outcome.done.push(chunk.name);
        Ok(())
    }

    /// The chunk can only be checked for damage. It stays on the list, to be cleaned when this machine has it.
    async fn check_without_copy(&self, chunk: &Chunk, outcome: &mut Outcome) -> Result<()> {
        if self.sound.contains_key(&chunk.name) || self.is_left_to_pull(chunk) {
            return Ok(());
        }
        match self.stored(chunk).await? {
            Ok(_) => outcome.fetched += 1,
            Err(flaw) => outcome.flaws.push(flaw),
        }
        Ok(())
    }

    async fn replace(&self, name: &str, members: Vec<u8>, outcome: &mut Outcome) -> Result<()> {
        self.remote.put_data(name, members).await?;
        outcome.replaced += 1;
        Ok(())
    }

    /// Two versions of one range cannot be laid over the file at once, so each disputed chunk is sifted alone.
    async fn sifted(&self, stored: Vec<StoredChunk>) -> io::Result<Vec<Replacement>> {
        let (disputed, agreed): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|stored| self.disputed.contains(&stored.chunk.name));
        let archive = self.archive.clone();
        let sieve = Arc::clone(&self.sieve);
        blocking(move || {
            let mut changed = sift_stored(&archive, &sieve, agreed)?;
            for one in disputed {
                changed.extend(sift_stored(&archive, &sieve, vec![one])?);
            }
            Ok(changed)
        })
        .await
    }

    /// The pull tries a chunk that is waiting. A repair does not count on that.
    fn is_left_to_pull(&self, chunk: &Chunk) -> bool {
        !self.is_repair && self.waiting.contains(&chunk.name)
    }

    /// False if this machine has erased more than the store should, or has kept more.
    fn is_like_store(&self) -> bool {
        !self.has_local_rules && self.outgoing.is_open()
    }

    /// This machine's copy of the chunks' file. One that cannot be read can mend nothing, like one that is missing.
    fn held_file(&self, chunks: &[Chunk]) -> Option<HeldFile> {
        let first = chunks.first()?;
        let file = self.archive.read_generation(&first.key()?, first.generation).ok()?;
        Some(HeldFile::new(file))
    }

    /// `None` unless this machine has all of the chunk's range, undamaged.
    async fn held(&self, file: Option<&HeldFile>, chunk: &Chunk) -> Option<Held> {
        let file = file?;
        if file.length < chunk.range.end {
            return None;
        }
        file.part(chunk, &self.remote.keys).await.ok()
    }

    /// The chunk's bytes in the store.
    async fn stored(&self, chunk: &Chunk) -> Result<Fetched<Vec<u8>>> {
        let fetched = self.remote.get_data(chunk.author(), &chunk.name).await?;
        Ok(fetched.and_then(|members| match chunk.source(&members) {
            Ok(bytes) if chunk.range.start + bytes.len() as u64 == chunk.range.end => Ok(bytes),
            _ => Err(Flaw::new(&data_path(&chunk.name), Flaw::DAMAGED)),
        }))
    }

    /// What may take the place of a lost chunk: the very bytes that were sent, or those as the shared rules leave them.
    async fn substitute(&self, chunk: Chunk, held: Held) -> io::Result<Option<Vec<u8>>> {
        let has_one_version = !self.disputed.contains(&chunk.name) && !self.is_left_to_pull(&chunk);
        let may_be_masked = has_one_version && !self.sieve.is_empty() && !self.has_local_rules;

        let archive = self.archive.clone();
        let keys = Arc::clone(&self.remote.keys);
        let outgoing = Arc::clone(&self.outgoing);
        blocking(move || {
            let key = key_of(&chunk)?;
            if outgoing.withholds(&archive.generation_key(&key, chunk.generation)) {
                return Ok(None);
            }
            if let Some(part) = without_excluded(&archive, &outgoing, &key, &chunk, &held.members)? {
                let is_as_sent = chunk.is_named_after(&keys, &part)?;
                return Ok(is_as_sent.then_some(part));
            }
            let is_usable = held.is_as_sent || may_be_masked;
            Ok(is_usable.then_some(held.members))
        })
        .await
    }
}
