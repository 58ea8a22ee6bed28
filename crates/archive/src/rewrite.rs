//! What `forget`, backups and other machines need of an archived file, beyond appending and reading.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

use recall_config::private;

use super::{Archive, ArchivedFile, FileKey, member, writer::skip};
use crate::ArchiveReader;

impl ArchiveReader {
    /// 0 if there is no such file.
    pub fn length(&self, key: &FileKey) -> io::Result<u64> {
        let archived = private::if_present(self.read(key))?;
        Ok(archived.map_or(0, |archived| archived.length()))
    }

    /// The number that the current file will have when it becomes an earlier generation.
    pub fn current_generation(&self, key: &FileKey) -> u32 {
        let mut generation = 1;
        while self.path(&key.at_generation(generation)).exists() {
            generation += 1;
        }
        generation
    }

    pub fn generation_key(&self, key: &FileKey, generation: u32) -> FileKey {
        if generation < self.current_generation(key) { key.at_generation(generation) } else { key.clone() }
    }

    /// Copies a file while nothing is being added to it.
    pub fn copy_to(&self, key: &FileKey, to: &Path) -> io::Result<()> {
        let _no_writer = self.lock_to_read(key);
        self.copy_unlocked(key, to)
    }

    fn copy_unlocked(&self, key: &FileKey, to: &Path) -> io::Result<()> {
        private::write_with(to, |draft| {
            let mut original = std::fs::File::open(self.path(key))?;
            io::copy(&mut original, draft)?;
            Ok(())
        })
    }
}

impl Archive {
    /// Replaces a file's content all at once. `content` is called with the file locked, and `None` leaves it alone.
    /// What was damaged becomes a gap, which `verify` still names and the source can still mend.
    pub fn rewrite<R: Read>(&self, key: &FileKey, content: impl FnOnce() -> io::Result<Option<R>>) -> io::Result<bool> {
        let _only_writer = self.lock(key)?;
        let Some(mut content) = content()? else { return Ok(false) };
        let gaps = match private::if_present(self.read(key))? {
            Some(archived) => archived.gaps()?,
            None => Vec::new(),
        };

        private::write_with(&self.path(key), |draft| {
            let mut offset = 0;
            for gap in gaps {
                pack(content.by_ref().take(gap.start - offset), offset, draft)?;
                let skipped = skip(&mut content, gap.end - gap.start)?;
                offset = gap.start + skipped;
            }
            pack(content, offset, draft)
        })?;
        Ok(true)
    }

    /// Empties a file, and keeps what it held under a root of its own. It is named as an earlier
    /// generation, since those are indexed once the current files have given up their turns.
    pub fn move_aside(&self, key: &FileKey) -> io::Result<()> {
        let agent = key.agent().map_or(key.root(), |agent| agent.key());
        let root = format!("{agent}-{}", private::random_hex(4)?);
        let aside = self.key(&root, key.path()).at_generation(1);

        let _only_writer = self.lock(key)?;
        self.copy_unlocked(key, &self.path(&aside))?;
        self.write_empty(key)
    }

    fn write_empty(&self, key: &FileKey) -> io::Result<()> {
        private::write_with(&self.path(key), |draft| pack(io::empty(), 0, draft))
    }

    /// Adds whole members that another machine wrote. They must continue the file, and be sound.
    /// [`Self::flush`] makes them durable.
    pub fn append_members(&self, key: &FileKey, members: &[u8]) -> io::Result<()> {
        let _only_writer = self.lock(key)?;
        let path = self.path(key);
        let mut archived = ArchivedFile::new(private::open(&path)?)?;

        // A pull that was killed may have left part of a member.
        let end = archived.members.last().map_or(0, |last| last.end_position());
        archived.file.set_len(end)?;
        archived.file.seek(SeekFrom::Start(end))?;
        archived.file.write_all(members)?;

        if end == 0 {
            self.unflushed.add_with_folder(&path);
        } else {
            self.unflushed.add(&path);
        }
        Ok(())
    }

    /// Where a generation of `key` is now. If it is a new one, those before it are retired.
    pub fn place_generation(&self, key: &FileKey, generation: u32) -> io::Result<FileKey> {
        let _only_writer = self.lock(key)?;
        while self.current_generation(key) < generation {
            if !self.path(key).exists() {
                self.write_empty(key)?;
            }
            self.retire(key)?;
        }
        Ok(self.generation_key(key, generation))
    }

    pub fn read_generation(&self, key: &FileKey, generation: u32) -> io::Result<ArchivedFile> {
        let _no_retiring = self.lock(key)?;
        if generation > self.current_generation(key) {
            Err(io::ErrorKind::NotFound.into())
        } else {
            self.read(&self.generation_key(key, generation))
        }
    }

    /// A file with no name, on the archive's own disk.
    pub fn scratch_file(&self) -> io::Result<std::fs::File> {
        tempfile::tempfile_in(self.folder.path())
    }
}

impl ArchivedFile {
    /// The ranges of the source that cannot be read.
    pub fn gaps(mut self) -> io::Result<Vec<Range<u64>>> {
        let mut gaps = Vec::new();
        let mut whole_to = 0;
        let mut bytes = Vec::new();
        for member in &self.members {
            if member.inflate(&mut self.file, &mut bytes)? {
                gaps.push(whole_to..member.offset);
                whole_to = member.end();
            }
        }
        gaps.push(whole_to..self.length());
        gaps.retain(|gap| !gap.is_empty());
        Ok(gaps)
    }

    /// Splits what follows `from` into runs of whole members, each stored in about `size` bytes.
    pub fn runs(&self, from: u64, size: usize) -> Vec<Range<u64>> {
        let mut runs = Vec::new();
        let mut start = from;
        let mut stored = 0;
        for member in self.members.iter().filter(|member| member.end() > from) {
            stored += member.size;
            if stored >= size || member.end() == self.length() {
                runs.push(start..member.end());
                start = member.end();
                stored = 0;
            }
        }
        runs
    }

    /// A range of the source as members: those that are stored if they fit it, else new ones.
    pub fn members_for(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut packed = Vec::new();
        if let Some(stored) = self.positions_of(&range) {
            let size = (stored.end - stored.start) as usize;
            member::read_at(&mut self.file, stored.start, size, &mut packed)?;
            // Only to check that they are sound.
            unpack(&packed, range.start, &mut io::sink())?;
            return Ok(packed);
        }

        let again = Self { file: self.file.try_clone()?, members: self.members.clone(), size: self.size };
        let mut reader = again.reader(range.clone(), None);
        pack(&mut reader, range.start, &mut packed)?;
        if reader.lost_bytes() > 0 { Err(damaged()) } else { Ok(packed) }
    }

    /// Where a range of the source is stored. `None` unless it starts and ends where members do.
    fn positions_of(&self, range: &Range<u64>) -> Option<Range<u64>> {
        let index_of = |offset: u64| self.members.partition_point(|member| member.offset < offset);
        let inside = &self.members[index_of(range.start)..index_of(range.end.max(range.start))];
        let first = inside.iter().find(|member| member.length > 0)?;
        let last = inside.last()?;

        let fits = first.offset == range.start && last.end() == range.end;
        fits.then_some(first.position..last.end_position())
    }
}

/// Writes `content` as members, the first of them at `offset` in the source.
pub fn pack(mut content: impl Read, mut offset: u64, into: &mut impl Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    let mut member = Vec::new();
    loop {
        member::read_next(&mut content, member::MAX_LENGTH, &mut bytes)?;
        // Even nothing gets one member, so that the file is valid gzip.
        if bytes.is_empty() && !member.is_empty() {
            return Ok(());
        }
        member::encode(&bytes, offset, &mut member)?;
        into.write_all(&member)?;
        offset += bytes.len() as u64;
    }
}

/// Inflates members that must run on from `offset` without a gap or a flaw. Returns where they end.
pub fn unpack(members: &[u8], mut offset: u64, into: &mut impl Write) -> io::Result<u64> {
    let mut cursor = io::Cursor::new(members);
    let mut bytes = Vec::new();
    let mut position = 0;
    for member in member::list(&mut cursor, members.len() as u64)? {
        let is_next = member.position == position && member.offset == offset;
        if !is_next || !member.inflate(&mut cursor, &mut bytes)? {
            return Err(damaged());
        }
        into.write_all(&bytes)?;
        position = member.end_position();
        offset = member.end();
    }
    if position == members.len() as u64 { Ok(offset) } else { Err(damaged()) }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "its archived bytes are damaged")
}
