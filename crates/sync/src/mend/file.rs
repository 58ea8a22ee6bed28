//! Mends the chunks of one generation of one file.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    io::{self, Read, Seek, SeekFrom, Write},
    sync::Arc,
};

use recall_archive::{Archive, FileKey, pack};
use recall_ingest::{Outgoing, Sieve};
use recall_store::Result;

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
    /// The chunks of another story than this machine had.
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
        let file = chunks.first().and_then(|chunk| self.archive.read_generation(&chunk.key()?, chunk.generation).ok());
        let file = file.map(HeldFile::new);
        for chunk in chunks {
            let is_sound = self.sound.contains_key(&chunk.name);
            let Some(held) = self.held(file.as_ref(), &chunk).await else {
                // It stays on the list, to be cleaned when this machine has it.
                // The pull tries one that is waiting.
                if !is_sound && (self.is_repair || !self.waiting.contains(&chunk.name)) {
                    match self.stored(&chunk).await? {
                        Ok(_) => outcome.fetched += 1,
                        Err(flaw) => outcome.flaws.push(flaw),
                    }
                }
                continue;
            };
            if is_sound && held.is_as_sent {
                outcome.done.push(chunk.name);
                continue;
            }
            let replacement = match self.stored(&chunk).await? {
                Ok(stored) => {
                    outcome.fetched += 1;
                    let own = chunk.source(&held.members)?;
                    let is_masked = self.is_like_store() && is_masked_form(&own, &stored);
                    if stored != own && !is_masked {
                        differing.push((chunk.clone(), stored));
                    }
                    is_masked.then_some(held.members)
                }
                Err(flaw) => {
                    let Some(members) = self.substitute(chunk.clone(), held).await? else {
                        outcome.flaws.push(flaw);
                        continue;
                    };
                    Some(members)
                }
            };
            if let Some(members) = replacement {
                self.remote.put_data(&chunk.name, members).await?;
                outcome.replaced += 1;
            }
            outcome.done.push(chunk.name);
        }
        // This machine's copy has only shown where to look. The store's own bytes are put through the shared rules.
        for (chunk, members) in self.sifted(differing).await? {
            self.remote.put_data(&chunk.name, members).await?;
            outcome.replaced += 1;
        }
        Ok(outcome)
    }

    /// Two stories of one range cannot be laid over the file at once, so each disputed chunk is sifted alone.
    async fn sifted(&self, stored: Vec<(Chunk, Vec<u8>)>) -> io::Result<Vec<(Chunk, Vec<u8>)>> {
        let (disputed, agreed): (Vec<_>, Vec<_>) =
            stored.into_iter().partition(|(chunk, _)| self.disputed.contains(&chunk.name));
        let (archive, sieve) = (self.archive.clone(), Arc::clone(&self.sieve));
        blocking(move || {
            let mut changed = sift_stored(&archive, &sieve, agreed)?;
            for one in disputed {
                changed.extend(sift_stored(&archive, &sieve, vec![one])?);
            }
            Ok(changed)
        })
        .await
    }

    /// False if this machine has erased more than the store should, or has kept more.
    fn is_like_store(&self) -> bool {
        !self.has_local_rules && self.outgoing.is_open()
    }

    /// `None` unless this machine has all of the chunk's range, undamaged.
    async fn held(&self, file: Option<&HeldFile>, chunk: &Chunk) -> Option<Held> {
        file.filter(|file| file.length >= chunk.range.end)?.part(chunk, &self.remote.keys).await.ok()
    }

    /// The chunk's bytes in the store.
    async fn stored(&self, chunk: &Chunk) -> Result<Fetched<Vec<u8>>> {
        let fetched = self.remote.get_data(chunk.author(), &chunk.name).await?;
        Ok(fetched.and_then(|members| {
            let bytes = chunk.source(&members).ok();
            let whole = bytes.filter(|bytes| chunk.range.start + bytes.len() as u64 == chunk.range.end);
            whole.ok_or_else(|| Flaw::new(&data_path(&chunk.name), Flaw::DAMAGED))
        }))
    }

    /// What may take the place of a lost chunk: the very bytes that were sent, or those as the shared rules leave them.
    async fn substitute(&self, chunk: Chunk, held: Held) -> io::Result<Option<Vec<u8>>> {
        let (archive, keys) = (self.archive.clone(), Arc::clone(&self.remote.keys));
        let outgoing = Arc::clone(&self.outgoing);
        let is_one_story =
            !self.disputed.contains(&chunk.name) && (self.is_repair || !self.waiting.contains(&chunk.name));
        let may_be_masked = is_one_story && !self.sieve.is_empty() && !self.has_local_rules;
        blocking(move || {
            let key = key_of(&chunk)?;
            if outgoing.withholds(&archive.generation_key(&key, chunk.generation)) {
                return Ok(None);
            }
            Ok(match without_excluded(&archive, &outgoing, &key, &chunk, &held.members)? {
                Some(part) => chunk.is_named_after(&keys, &part)?.then_some(part),
                None => (held.is_as_sent || may_be_masked).then_some(held.members),
            })
        })
        .await
    }
}

fn key_of(chunk: &Chunk) -> io::Result<FileKey> {
    chunk.key().ok_or(io::ErrorKind::NotFound.into())
}

/// Takes chunks with their stored bytes, and returns those that a rule changes, with their new members.
fn sift_stored(archive: &Archive, sieve: &Sieve, stored: Vec<(Chunk, Vec<u8>)>) -> io::Result<Vec<(Chunk, Vec<u8>)>> {
    let Some((first, _)) = stored.first() else { return Ok(Vec::new()) };
    let key = key_of(first)?;
    // A rule needs the whole file. The rest of it is the same here as there.
    let mut whole = archive.scratch_file()?;
    io::copy(&mut archive.read_generation(&key, first.generation)?.reader(0..u64::MAX, None), &mut whole)?;
    for (chunk, bytes) in &stored {
        whole.seek(SeekFrom::Start(chunk.range.start))?;
        whole.write_all(bytes)?;
    }
    let open = || {
        let mut copy = whole.try_clone()?;
        copy.rewind()?;
        Ok(Box::new(copy) as Box<dyn Read>)
    };
    let mut sifted = archive.scratch_file()?;
    io::copy(&mut sieve.sifted(&key, &open)?, &mut sifted)?;

    let mut changed = Vec::new();
    for (chunk, old) in stored {
        let mut new = vec![0; old.len()];
        sifted.seek(SeekFrom::Start(chunk.range.start))?;
        sifted.read_exact(&mut new)?;
        if is_masked_form(&new, &old) {
            let mut members = Vec::new();
            pack(&new[..], chunk.range.start, &mut members)?;
            changed.push((chunk, members));
        }
    }
    Ok(changed)
}

/// Whatever else may have made two copies differ, it must not cost the store its own.
fn is_masked_form(held: &[u8], stored: &[u8]) -> bool {
    held != stored
        && held.len() == stored.len()
        && held.iter().zip(stored).all(|(new, old)| new == old || may_mask(*new))
}

/// Whether `forget` writes this byte in place of others.
pub fn may_mask(byte: u8) -> bool {
    b"* \x7f\"".contains(&byte)
}
