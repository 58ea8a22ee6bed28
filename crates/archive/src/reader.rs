//! Reads an archived file back, and finds where it is damaged.

use std::{
    io::{self, BufRead, Read},
    ops::Range,
    path::Path,
};

use fs_err::File;
use recall_config::private::if_present;

use super::{
    FileKey,
    member::{self, Member},
};
use crate::ArchiveReader;

pub struct ArchivedFile {
    pub(super) file: File,
    pub(super) members: Vec<Member>,
    pub(super) size: u64,
}

/// What reading the whole of an archived file found.
#[derive(Clone, Copy, Debug)]
pub struct Inspection {
    /// The length of what was archived.
    pub length: u64,
    /// As an offset in the source.
    pub first_damage: Option<u64>,
}

/// Where a file stops being whole.
#[derive(Clone, Copy)]
pub(super) struct Damage {
    /// In the archived file.
    pub position: u64,
    /// In the source.
    pub offset: u64,
}

impl ArchiveReader {
    pub fn read(&self, key: &FileKey) -> io::Result<ArchivedFile> {
        ArchivedFile::new(File::open(self.path(key))?)
    }

    /// For a side file. A session that went on elsewhere has left its earlier ones where it began.
    pub fn read_from_any_machine(&self, key: &FileKey) -> io::Result<Option<ArchivedFile>> {
        if let Some(file) = if_present(self.read(key))? {
            return Ok(Some(file));
        }
        for machine in self.machines()? {
            if let Some(file) = if_present(self.read(&key.on_machine(&machine)))? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// Inflates everything.
    pub fn verify(&self, key: &FileKey) -> io::Result<Inspection> {
        // A member that is being written would look torn.
        let _no_writer = self.lock_to_read(key);
        let mut archived = self.read(key)?;
        let damage = archived.first_damage(0)?;
        Ok(Inspection { length: archived.length(), first_damage: damage.map(|damage| damage.offset) })
    }
}

impl ArchivedFile {
    pub(super) fn new(mut file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        let members = member::list(&mut file, size)?;
        Ok(Self { file, members, size })
    }

    /// The length of what was archived.
    pub fn length(&self) -> u64 {
        self.members.last().map_or(0, Member::end)
    }

    pub fn stored_size(&self) -> u64 {
        self.size
    }

    /// Members that end at or before `trusted` are judged by their headers alone.
    pub(super) fn first_damage(&mut self, trusted: u64) -> io::Result<Option<Damage>> {
        let mut whole_to = Damage { position: 0, offset: 0 };
        let mut bytes = Vec::new();
        for member in &self.members {
            let is_next = member.position == whole_to.position && member.offset == whole_to.offset;
            if !is_next {
                return Ok(Some(whole_to));
            }
            if member.end() > trusted && !member.inflate(&mut self.file, &mut bytes)? {
                return Ok(Some(whole_to));
            }
            whole_to = Damage { position: member.end_position(), offset: member.end() };
        }

        let has_torn_end = whole_to.position < self.size;
        Ok(has_torn_end.then_some(whole_to))
    }

    /// Reads all of it, or whatever range it is then moved to, from the archive alone.
    pub fn whole_reader(self) -> ByteReader {
        self.reader(0..u64::MAX, None)
    }

    /// It reads nothing outside `range`, wherever it is moved.
    ///
    /// Where `source` still has a member's bytes, they are taken from it, which is faster than inflating.
    pub fn reader(self, range: Range<u64>, source: Option<&Path>) -> ByteReader {
        // Opening a FIFO would block.
        let source = source.filter(|path| path.is_file()).and_then(|path| std::fs::File::open(path).ok());
        let bounds = range.start..range.end.min(self.length());
        ByteReader {
            archived: self,
            source,
            rest: bounds.clone(),
            bounds,
            chunk: Vec::new(),
            chunk_start: 0,
            lost_bytes: 0,
        }
    }

    pub fn read_all(self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.whole_reader().read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Holds one member at a time. Damaged bytes read as blank lines, so that offsets hold.
pub struct ByteReader {
    archived: ArchivedFile,
    source: Option<std::fs::File>,
    /// All that may be read, as offsets in the source.
    bounds: Range<u64>,
    /// What is still to be read.
    rest: Range<u64>,
    /// The source's bytes from `chunk_start` on.
    chunk: Vec<u8>,
    chunk_start: u64,
    lost_bytes: u64,
}

impl ByteReader {
    /// The length of the whole file.
    pub fn length(&self) -> u64 {
        self.archived.length()
    }

    pub fn lost_bytes(&self) -> u64 {
        self.lost_bytes
    }

    /// Reads another range next, without loading again a member that both share.
    pub fn move_to(&mut self, range: Range<u64>) {
        self.rest = range.start.max(self.bounds.start)..range.end.min(self.bounds.end);
    }

    /// Makes `chunk` hold the next byte to be read.
    fn load(&mut self) -> io::Result<()> {
        let members = &self.archived.members;
        let index = members.partition_point(|member| member.end() <= self.rest.start);
        let member = members[index];
        if member.offset > self.rest.start {
            let gap = (member.offset - self.rest.start).min(member::MAX_LENGTH as u64);
            self.blank(self.rest.start, gap as usize);
            return Ok(());
        }

        if self.load_from_source(&member) {
            return Ok(());
        }
        self.chunk_start = member.offset;
        let is_sound = member.inflate(&mut self.archived.file, &mut self.chunk)?;
        if !is_sound {
            self.blank(member.offset, member.length);
        }
        Ok(())
    }

    /// Returns whether the source still has the member's bytes. If it cannot be read, the archive has them.
    fn load_from_source(&mut self, member: &Member) -> bool {
        let Some(source) = &mut self.source else { return false };
        let part = member.offset.max(self.bounds.start)..member.end().min(self.bounds.end);
        self.chunk_start = part.start;
        member.read_part(source, part, &mut self.chunk).unwrap_or(false)
    }

    fn blank(&mut self, start: u64, length: usize) {
        self.chunk = vec![b'\n'; length];
        self.chunk_start = start;
        self.lost_bytes += length as u64;
    }
}

impl BufRead for ByteReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.rest.is_empty() {
            return Ok(&[]);
        }
        let loaded = self.chunk_start..self.chunk_start + self.chunk.len() as u64;
        if !loaded.contains(&self.rest.start) {
            self.load()?;
        }

        let start = self.rest.start - self.chunk_start;
        let end = (self.rest.end - self.chunk_start).min(self.chunk.len() as u64);
        Ok(&self.chunk[start as usize..end as usize])
    }

    fn consume(&mut self, amount: usize) {
        self.rest.start += amount as u64;
    }
}

impl Read for ByteReader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
