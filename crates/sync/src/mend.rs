//! The only thing that replaces an object: for `forget`, with its masked form, and on request, with a sound copy.

use std::{
    collections::BTreeMap,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::Arc,
};

use futures::{StreamExt, TryStreamExt, stream};
use recall_ingest::Sieve;
use recall_store::{
    Result, Rule,
    archive::{Archive, FileKey, pack},
    library::Rows,
};

use crate::{
    AT_ONCE, Run, blocking,
    keys::Author,
    log::{Chunk, Entry, data_path, entry_path, head_path},
};

impl Run<'_> {
    pub(crate) async fn mend(&mut self) -> Result<()> {
        let (is_repair, sieve) = (self.exchange.repair, Arc::new(Sieve::of(Rule::load_shared(self.store.folder())?)));
        let (mut places, mut has_lost, mut all) = (Vec::new(), false, Entry::default());
        for (writer, _, count) in self.counts(self.remote.writers().await?).await? {
            let count = match count {
                Ok(count) => count,
                Err(_) if is_repair => {
                    let count = self
                        .remote
                        .bucket
                        .list(&format!("log/{writer}"))
                        .await?
                        .keys()
                        .filter_map(|name| name.parse().ok())
                        .max()
                        .unwrap_or(0_u64);
                    self.replace_json(head_path(&writer), &count).await?;
                    count
                }
                Err(_) => 0,
            };
            places.extend((1..=count).map(|number| (writer.clone(), number)));
        }
        for ((writer, number), entry) in self.entries(places).await? {
            match entry {
                Ok(entry) => {
                    all.chunks.extend(entry.chunks);
                    all.libraries.extend(entry.libraries);
                }
                // What it named is sent again, as far as this machine has it.
                Err(_) if is_repair => {
                    has_lost = self.replace_json(entry_path(&writer, number), &Entry::default()).await?
                }
                Err(_) => {}
            }
        }
        for path in all.libraries.iter().map(|name| data_path(name)) {
            match self.remote.get_json::<Rows>(Author::Member, path.clone()).await? {
                Ok(mut rows) => {
                    if sieve.rows(&mut rows) {
                        self.replace_json(path, &rows).await?;
                    }
                }
                Err(_) if is_repair => has_lost = self.replace_json(path, &Rows::default()).await?,
                Err(_) => {}
            }
        }
        let mut by_file: BTreeMap<(String, u32), Vec<Chunk>> = BTreeMap::new();
        for chunk in all.chunks {
            by_file.entry((chunk.file.clone(), chunk.generation)).or_default().push(chunk);
        }
        let is_like_store = !Rule::has_local(self.store.folder())? && self.outgoing().await?.is_open();
        let mends: Vec<_> =
            by_file.into_values().map(|chunks| self.mend_file(chunks, Arc::clone(&sieve), is_like_store)).collect();
        let replaced: Vec<u64> = stream::iter(mends).buffer_unordered(AT_ONCE).try_collect().await?;
        self.report.objects_replaced += replaced.into_iter().sum::<u64>();
        if has_lost {
            (self.state.files, self.state.library, self.state.rules, self.arrived) = Default::default();
        }
        self.state.store_holds_forgotten = false;
        Ok(())
    }

    async fn replace_json(&mut self, path: String, value: &impl serde::Serialize) -> Result<bool> {
        self.report.objects_replaced += 1;
        self.remote.put_json(path, value).await.map(|_| true)
    }

    /// `chunks` are of one generation of one file. Returns how many it replaced.
    ///
    /// Unless `is_like_store`, this machine has erased more than the store should, or has kept more. Its copy then
    /// only shows where to look, and the store's own bytes are put through the shared rules.
    async fn mend_file(&self, chunks: Vec<Chunk>, sieve: Arc<Sieve>, is_like_store: bool) -> Result<u64> {
        let mut replacements = Vec::new();
        let mut differing = Vec::new();
        for chunk in chunks {
            // What this machine lacks, it cleans when that arrives.
            let Ok((is_as_sent, members)) = self.held(chunk.clone()).await else { continue };
            if is_as_sent && !self.exchange.repair {
                continue;
            }
            let stored = self.remote.get(chunk.author(), data_path(&chunk.name)).await?.ok();
            match stored.and_then(|stored| chunk.source(&stored).ok()) {
                None if is_as_sent || is_like_store => replacements.push((chunk, members)),
                Some(stored) if is_like_store && is_masked_form(&chunk.source(&members)?, &stored) => {
                    replacements.push((chunk, members))
                }
                Some(stored) if stored != chunk.source(&members)? => differing.push((chunk, stored)),
                _ => {}
            }
        }
        let archive = self.store.archive.clone();
        replacements.extend(blocking(move || sift_stored(&archive, &sieve, differing)).await?);
        let count = replacements.len() as u64;
        for (chunk, members) in replacements {
            self.remote.put(data_path(&chunk.name), members).await?;
        }
        Ok(count)
    }

    /// Whether this machine's copy of a chunk is the one that was sent, and its members.
    async fn held(&self, chunk: Chunk) -> io::Result<(bool, Vec<u8>)> {
        let (archive, keys) = (self.store.archive.clone(), Arc::clone(&self.remote.keys));
        blocking(move || {
            let archived = archive.read_generation(&key_of(&chunk)?, chunk.generation)?;
            if archived.length() < chunk.range.end {
                return Err(io::ErrorKind::NotFound.into());
            }
            let members = archived.members_for(chunk.range.clone())?;
            Ok((chunk.name_for(&keys, chunk.author(), &members)? == chunk.name, members))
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
        if new != old {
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
