//! Sends what the store lacks: objects first, then the entry that names them, then the head.

use std::{
    collections::{HashMap, HashSet},
    io::{self, Read},
    sync::Arc,
};

use futures::{StreamExt, TryStreamExt, stream};
use recall_archive::{Archive, FileKey, Rule, pack};
use recall_config::private;
use recall_ingest::Outgoing;
use recall_store::{
    Exclusions, Result,
    library::{Fact, Kind},
    repository::remote_of,
};

use crate::{
    AT_ONCE, Run, blocking,
    keys::Author,
    log::{Chunk, Entry, PUSH_ONLY, Place},
    remote::pack_json,
    state::file_id,
};

const CHUNK_BYTES: usize = 4 << 20;
/// What a sync that is cut off may have to send again.
const CHUNKS_PER_ENTRY: usize = 250;

/// A chunk that has no name yet, and the file that it is cut from.
type Unsent = (Chunk, FileKey);

struct Sent {
    size: u64,
    /// The file, if it is this machine's and something excluded was left out.
    in_part: Option<FileKey>,
}

impl Run<'_> {
    pub(crate) async fn push(&mut self) -> Result<()> {
        self.state.follow_exclusions(Exclusions::load(&self.store.locations).entries(), &self.store.archive)?;
        if self.remote.keys.can_read() {
            self.describe_machine().await?;
            self.push_library().await?;
        }
        let mut unsent = self.unsent()?;
        if unsent.is_empty() {
            return Ok(());
        }
        let outgoing = self.outgoing().await?;
        self.hold_back(&mut unsent, &outgoing);
        // A file is cut off at a chunk that cannot be read, as nothing after it could be used.
        let mut broken = HashSet::new();
        for (number, batch) in unsent.chunks(CHUNKS_PER_ENTRY).enumerate() {
            let sends: Vec<_> = batch.iter().cloned().map(|unsent| self.send(unsent, Arc::clone(&outgoing))).collect();
            let (mut sends, mut sent) = (stream::iter(sends).buffered(AT_ONCE), Vec::new());
            while let Some(outcome) = sends.try_next().await? {
                sent.push(outcome);
                self.show(true, number * CHUNKS_PER_ENTRY + sent.len(), unsent.len());
            }
            drop(sends);
            let mut entry = Entry::default();
            for (chunk, outcome) in sent {
                match outcome {
                    Ok(_) if broken.contains(&chunk.file) => {}
                    Ok(Sent { size, in_part }) => {
                        self.count_sent(size);
                        self.state.sent_in_part.extend(in_part.map(|key| key.as_str().to_owned()));
                        self.state.note_held(&chunk);
                        entry.chunks.push(chunk);
                    }
                    Err(cause) => {
                        self.report.problems.push(format!("{} was not sent: {cause}", chunk.file));
                        broken.insert(chunk.file);
                    }
                }
            }
            self.commit(entry).await?;
        }
        Ok(())
    }

    /// The files of an excluded project are not looked at again until they, or the exclusions, change.
    fn hold_back(&mut self, unsent: &mut Vec<Unsent>, outgoing: &Outgoing) {
        unsent.retain(|(chunk, key)| {
            let place = self.store.archive.generation_key(key, chunk.generation);
            if !outgoing.withholds(&place) {
                return true;
            }
            let (_, size_then) = self.state.files.entry(file_id(&chunk.file, chunk.generation)).or_default();
            *size_then = self.store.archive.path(&place).metadata().map_or(0, |file| file.len());
            false
        });
    }

    /// Its name, and the git remotes of its projects, which can be added at any time.
    async fn describe_machine(&self) -> Result<()> {
        let (library, machine) = (&self.store.library, self.store.archive.machine());
        library.record_new(&[Fact::new(Kind::Machine, machine, "", Some(&recall_config::host_name()))]).await?;
        let own: HashSet<_> = library
            .folder_projects()
            .await?
            .into_iter()
            .filter(|((owner, _), _)| owner == machine)
            .map(|(_, project)| project)
            .collect();
        let remotes = own
            .iter()
            .filter(|project| self.store.locations.can_look_unasked(project.as_ref()))
            .filter_map(|project| Some(Fact::new(Kind::Remote, project, machine, Some(&remote_of(project.as_ref())?))));
        library.record(&remotes.collect::<Vec<_>>()).await
    }

    async fn push_library(&mut self) -> Result<()> {
        let (mut entry, mut position, folder) = (Entry::default(), self.state.library, self.store.folder());
        let rules = Rule::names(folder)?;
        for name in rules.difference(&self.state.rules) {
            let rule = Rule::read(folder, name)?;
            if rule.reach.is_everywhere() {
                entry.shortcuts.extend(rule.shortcuts.clone());
                entry.rules.push(rule);
            }
        }
        loop {
            let mut rows = self.store.library.rows_after(&mut position).await?;
            if rows.is_empty() {
                break;
            }
            rows.retain(|id| !self.stored_rows.contains(id));
            if !rows.is_empty() {
                self.outgoing().await?.rows(&mut rows);
            }
            if !rows.is_empty() {
                let json = serde_json::to_vec(&rows).map_err(io::Error::from)?;
                let name = self.remote.keys.namer(Author::Member).update(&json).finalize().to_hex().to_string();
                self.copies.add_unnamed(&name)?;
                let size = self.remote.put_data(&name, pack_json(&rows)?).await?;
                self.copies.keep_row_ids(&name, &rows.ids())?;
                self.count_sent(size);
                entry.libraries.push(name);
            }
        }
        self.state.library = position;
        self.state.library_mark = self.store.library.mark().await?;
        self.state.rules.extend(rules);
        self.commit(entry).await
    }

    /// Every machine's files are offered, so that a new store gets all that any member has.
    fn unsent(&mut self) -> io::Result<Vec<Unsent>> {
        let (archive, is_member) = (&self.store.archive, self.remote.keys.can_read());
        let files = archive.files()?;
        // What was erased here alone must not stand in for another machine's copy.
        let offers_all = is_member && !Rule::has_local(self.store.folder())?;
        let (names, mut unsent): (HashMap<&str, &FileKey>, _) =
            (files.iter().map(|(key, _)| (key.as_str(), key)).collect(), Vec::new());
        for (key, size) in files.iter().filter(|(key, _)| offers_all || archive.is_own(key.machine())) {
            let earlier = key
                .as_str()
                .rsplit_once('.')
                .and_then(|(name, number)| Some((*names.get(name)?, number.parse::<u32>().ok()?)));
            let next =
                || (1..).find(|number| !names.contains_key(format!("{}.{number}", key.as_str()).as_str())).unwrap_or(1);
            let (current, generation) = earlier.unwrap_or_else(|| (key, next()));
            let file = format!("{}{}", if is_member { "" } else { PUSH_ONLY }, current.as_str());
            let (held, size_then) = self.state.files.entry(file_id(&file, generation)).or_default();
            let Some(archived) =
                (size_then != size).then(|| private::if_present(archive.read(key))).transpose()?.flatten()
            else {
                continue;
            };
            let runs = archived.runs(*held, CHUNK_BYTES);
            if runs.is_empty() {
                *size_then = *size;
            }
            unsent.extend(
                runs.into_iter().map(|range| {
                    (Chunk { name: String::new(), file: file.clone(), generation, range }, current.clone())
                }),
            );
        }
        Ok(unsent)
    }

    /// The named chunk, with what was sent or the reason why it could not be read.
    async fn send(&self, (mut chunk, key): Unsent, outgoing: Arc<Outgoing>) -> Result<(Chunk, io::Result<Sent>)> {
        let (archive, keys, unnamed) = (self.store.archive.clone(), Arc::clone(&self.remote.keys), chunk.clone());
        let read = blocking(move || {
            // This also refuses a range that is damaged.
            let whole = archive.read_generation(&key, unnamed.generation)?.members_for(unnamed.range.clone())?;
            let sifted = without_excluded(&archive, &outgoing, &key, &unnamed, &whole)?;
            let in_part = (sifted.is_some() && archive.is_own(key.machine())).then_some(key);
            let members = sifted.unwrap_or(whole);
            Ok((unnamed.name_for(&keys, keys.author(), &members)?, members, in_part))
        });
        let (members, in_part);
        (chunk.name, members, in_part) = match read.await {
            Ok(read) => read,
            Err(cause) => return Ok((chunk, Err(cause))),
        };
        self.copies.add_unnamed(&chunk.name)?;
        let size = self.remote.put_data(&chunk.name, members).await?;
        Ok((chunk, Ok(Sent { size, in_part })))
    }

    fn count_sent(&mut self, size: u64) {
        self.report.objects_sent += 1;
        self.report.bytes_sent += size;
    }

    /// Adds an entry to this machine's log.
    pub(crate) async fn commit(&mut self, entry: Entry) -> Result<()> {
        if entry.is_empty() {
            return Ok(());
        }
        self.state.written += 1;
        self.state.outbox = Some(entry);
        self.flush().await
    }

    /// Sends the entry in the outbox. It never writes over another.
    pub(crate) async fn flush(&mut self) -> Result<()> {
        let Some(entry) = self.state.outbox.clone() else { return Ok(()) };
        let author = self.remote.keys.author();
        if self.state.writer.is_empty() {
            self.state.leave_log(author)?;
        }
        let (place, stamp) = loop {
            // Saved first, so that the number is never used for anything else.
            self.save()?;
            let place = Place::new(&self.state.writer, self.state.written);
            match self.remote.create_json(&place.path(), &entry).await? {
                Some(stamp) => break (place, stamp),
                // Containers made from one image all take themselves for the same writer.
                None => self.state.leave_log(author)?,
            }
        };
        self.copies.keep_entry(&place, &entry)?;
        self.copies.drop_unnamed(entry.names())?;
        self.put_head(&place.writer, place.number).await?;
        self.state.entries.insert(place, Some(stamp));
        self.state.outbox = None;
        Ok(())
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
    io::copy(&mut bytes.by_ref().take(chunk.range.start), &mut io::sink())?;
    let mut sifted = Vec::new();
    pack(bytes.take(chunk.range.end - chunk.range.start), chunk.range.start, &mut sifted)?;
    let is_changed = chunk.source(&sifted)? != chunk.source(whole)?;
    Ok(is_changed.then_some(sifted))
}
