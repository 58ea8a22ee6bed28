//! Cuts the archive's new bytes into chunks, and sends them.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Read},
    sync::Arc,
};

use futures::{StreamExt, TryStreamExt, stream};
use recall_archive::{Archive, FileKey, ListedFile, Rule, pack};
use recall_config::private;
use recall_ingest::Outgoing;
use recall_store::Result;

use crate::{
    AT_ONCE, Progress, Run, blocking,
    keys::Keys,
    log::{Chunk, Entry, PUSH_ONLY},
};

const CHUNK_BYTES: usize = 4 << 20;
/// What a sync that is cut off may have to send again.
const CHUNKS_PER_ENTRY: usize = 250;

#[derive(Clone)]
struct Unsent {
    /// It has no name yet.
    chunk: Chunk,
    /// The file that it is cut from.
    key: FileKey,
}

/// A chunk's content, ready to leave.
struct Packed {
    name: String,
    members: Vec<u8>,
    /// The file, if it is this machine's and something excluded was left out.
    in_part: Option<FileKey>,
}

enum Attempt {
    Sent { chunk: Chunk, size: u64, in_part: Option<FileKey> },
    Unreadable { file: String, cause: io::Error },
}

/// Which generation of which file an archived file is.
struct Generation<'a> {
    /// The key of the file's current generation.
    current: &'a FileKey,
    number: u32,
}

impl Run<'_> {
    pub(super) async fn push_files(&mut self) -> Result<()> {
        let mut unsent = self.unsent()?;
        if unsent.is_empty() {
            return Ok(());
        }
        let outgoing = self.outgoing().await?;
        self.hold_back(&mut unsent, &outgoing);

        let mut broken_files = HashSet::new();
        for (number, batch) in unsent.chunks(CHUNKS_PER_ENTRY).enumerate() {
            let progress = Progress { is_sending: true, done: number * CHUNKS_PER_ENTRY, total: unsent.len() };
            let attempts = self.send_batch(batch, &outgoing, progress).await?;
            let entry = self.note_attempts(attempts, &mut broken_files);
            self.commit(entry).await?;
        }
        Ok(())
    }

    /// Every machine's files are offered, so that a new store gets all that any member has.
    fn unsent(&mut self) -> io::Result<Vec<Unsent>> {
        let archive = &self.store.archive;
        let files = archive.files()?;
        let by_name: HashMap<&str, &FileKey> = files.iter().map(|file| (file.key.as_str(), &file.key)).collect();

        let is_member = self.remote.keys.can_read();
        let prefix = if is_member { "" } else { PUSH_ONLY };
        // What was erased here alone must not stand in for another machine's copy.
        let offers_all = is_member && !Rule::has_local(self.store.folder())?;

        let mut unsent = Vec::new();
        for ListedFile { key, stored_size } in &files {
            if !offers_all && !archive.is_own(key.machine()) {
                continue;
            }
            let generation = Generation::of(key, &by_name);
            let file = format!("{prefix}{}", generation.current.as_str());
            let progress = self.state.progress_of(&file, generation.number);
            if progress.settled_size == *stored_size {
                continue;
            }

            let Some(archived) = private::if_present(archive.read(key))? else { continue };
            let ranges = archived.runs(progress.stored_length, CHUNK_BYTES);
            if ranges.is_empty() {
                progress.settled_size = *stored_size;
            }
            for range in ranges {
                let chunk = Chunk { name: String::new(), file: file.clone(), generation: generation.number, range };
                unsent.push(Unsent { chunk, key: generation.current.clone() });
            }
        }
        Ok(unsent)
    }

    /// The files of an excluded project are not looked at again until they, or the exclusions, change.
    fn hold_back(&mut self, unsent: &mut Vec<Unsent>, outgoing: &Outgoing) {
        let archive = &self.store.archive;
        for Unsent { chunk, key } in std::mem::take(unsent) {
            let place = archive.generation_key(&key, chunk.generation);
            if outgoing.withholds(&place) {
                // A size that cannot be read only has the file looked at again.
                let size = archive.path(&place).metadata().map_or(0, |file| file.len());
                self.state.progress_of(&chunk.file, chunk.generation).settled_size = size;
            } else {
                unsent.push(Unsent { chunk, key });
            }
        }
    }

    /// `progress` is as it stands before the batch.
    async fn send_batch(
        &self,
        batch: &[Unsent],
        outgoing: &Arc<Outgoing>,
        mut progress: Progress,
    ) -> Result<Vec<Attempt>> {
        let sends: Vec<_> = batch.iter().map(|unsent| self.send(unsent.clone(), Arc::clone(outgoing))).collect();
        let mut sends = stream::iter(sends).buffered(AT_ONCE);

        let mut attempts = Vec::new();
        while let Some(attempt) = sends.try_next().await? {
            attempts.push(attempt);
            progress.done += 1;
            self.show(progress);
        }
        Ok(attempts)
    }

    async fn send(&self, unsent: Unsent, outgoing: Arc<Outgoing>) -> Result<Attempt> {
        let mut chunk = unsent.chunk.clone();
        let archive = self.store.archive.clone();
        let keys = Arc::clone(&self.remote.keys);
        let packed = match blocking(move || unsent.read(&archive, &outgoing, &keys)).await {
            Ok(packed) => packed,
            Err(cause) => return Ok(Attempt::Unreadable { file: chunk.file, cause }),
        };

        chunk.name = packed.name;
        self.copies.add_unnamed(&chunk.name)?;
        let size = self.remote.put_data(&chunk.name, packed.members).await?;
        Ok(Attempt::Sent { chunk, size, in_part: packed.in_part })
    }

    /// Returns the entry that names what was sent. A file is cut off at a chunk that cannot be read, as nothing after
    /// it could be used.
    fn note_attempts(&mut self, attempts: Vec<Attempt>, broken_files: &mut HashSet<String>) -> Entry {
        let mut entry = Entry::default();
        for attempt in attempts {
            match attempt {
                Attempt::Sent { chunk, size, in_part } => {
                    if broken_files.contains(&chunk.file) {
                        continue;
                    }
                    self.count_sent(size);
                    if let Some(key) = in_part {
                        self.state.sent_in_part.insert(key.as_str().to_owned());
                    }
                    self.state.note_stored(&chunk);
                    entry.chunks.push(chunk);
                }
                Attempt::Unreadable { file, cause } => {
                    self.report.problems.push(format!("{file} was not sent: {cause}"));
                    broken_files.insert(file);
                }
            }
        }
        entry
    }
}

impl Unsent {
    fn read(self, archive: &Archive, outgoing: &Outgoing, keys: &Keys) -> io::Result<Packed> {
        let Self { chunk, key } = self;
        // This also refuses a range that is damaged.
        let whole = archive.read_generation(&key, chunk.generation)?.members_for(chunk.range.clone())?;
        let sifted = without_excluded(archive, outgoing, &key, &chunk, &whole)?;
        let is_own_and_partial = sifted.is_some() && archive.is_own(key.machine());

        let members = sifted.unwrap_or(whole);
        let name = chunk.name_for(keys, keys.author(), &members)?;
        Ok(Packed { name, members, in_part: is_own_and_partial.then_some(key) })
    }
}

impl<'a> Generation<'a> {
    /// An earlier generation's key ends in its number. The current one has the first number that is free.
    fn of(key: &'a FileKey, by_name: &HashMap<&str, &'a FileKey>) -> Self {
        if let Some((name, suffix)) = key.as_str().rsplit_once('.')
            && let Some(current) = by_name.get(name).copied()
            && let Ok(number) = suffix.parse::<u32>()
        {
            return Self { current, number };
        }

        let mut number = 1;
        while by_name.contains_key(format!("{}.{number}", key.as_str()).as_str()) {
            number += 1;
        }
        Self { current: key, number }
    }
}

/// The chunk's members as they may leave. `None` if they may leave `whole`.
pub fn without_excluded(
    archive: &Archive,
    outgoing: &Outgoing,
    key: &FileKey,
    chunk: &Chunk,
    whole: &[u8],
) -> io::Result<Option<Vec<u8>>> {
    if outgoing.is_open() {
        return Ok(None);
    }
    let mut bytes = outgoing.open(archive, &archive.generation_key(key, chunk.generation))?;
    // The stream cannot seek, so what comes before the chunk is read and dropped.
    io::copy(&mut bytes.by_ref().take(chunk.range.start), &mut io::sink())?;

    let mut sifted = Vec::new();
    pack(bytes.take(chunk.range.end - chunk.range.start), chunk.range.start, &mut sifted)?;
    let is_changed = chunk.source(&sifted)? != chunk.source(whole)?;
    Ok(is_changed.then_some(sifted))
}
