//! Brings an archived file up to date with its source.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use recall_config::{durable, private};

use super::{Archive, ArchivedFile, FileKey, member, reader::Damage};

/// How much of a grown source is compared at its start, and before the place where reading goes on.
const SAMPLE_BYTES: u64 = 4 << 20;

#[derive(Debug, Default, PartialEq)]
pub struct Kept {
    pub length: u64,
    pub stored_size: u64,
    pub appended: u64,
    /// What the file held before, if the source no longer starts with it.
    pub earlier: Option<FileKey>,
    /// Damage was set aside and written again from the source.
    pub mended: bool,
}

/// A source that cannot be read costs one file. An archive that cannot be written stops the sweep.
#[derive(Debug)]
pub enum KeepError {
    Source(io::Error),
    Archive(io::Error),
}

impl From<io::Error> for KeepError {
    fn from(error: io::Error) -> Self {
        Self::Archive(error)
    }
}

impl Archive {
    /// Makes the archived file equal to its source, and loses nothing that it held. [`Self::flush`] makes that durable.
    ///
    /// All source bytes come through `open`, for comparing as well as for writing. `trusted` is how
    /// much an earlier call is known to have finished: the rest may have met a power cut, and is checked.
    /// `None` leaves that check to a later call.
    pub fn keep<R: Read>(
        &self,
        key: &FileKey,
        open: impl Fn() -> io::Result<R>,
        trusted: Option<u64>,
    ) -> Result<Kept, KeepError> {
        let _only_writer = self.lock(key)?;
        let path = self.path(key);
        if !path.exists() && self.holds_from_before_move(key, &open)? {
            return Ok(Kept::default());
        }

        super::share::unshare(&path)?;
        let mut source = open().map_err(KeepError::Source)?;
        let mut archived = ArchivedFile::new(private::open(&path)?)?;
        let mut kept = Kept { length: archived.length(), ..Kept::default() };
        if !starts_with(&mut source, &archived).map_err(KeepError::Source)? {
            source = open().map_err(KeepError::Source)?;
            drop(archived);
            kept.earlier = Some(self.retire(key)?);
            kept.length = 0;
            archived = ArchivedFile::new(private::open(&path)?)?;
        } else if let Some(damage) = archived.first_damage(trusted.unwrap_or(u64::MAX))? {
            source = open().map_err(KeepError::Source)?;
            skip(&mut source, damage.offset).map_err(KeepError::Source)?;
            set_aside(&mut archived, damage, &path)?;
            kept.mended = true;
            kept.length = damage.offset;
        }

        // What was appended before a failure is flushed too.
        let appended = append(&mut source, &mut archived, &mut kept);
        let may_be_new_file = matches!(trusted, None | Some(0)) || kept.earlier.is_some();
        if may_be_new_file {
            self.unflushed.add_with_folder(&path);
        } else {
            self.unflushed.add(&path);
        }
        appended?;
        Ok(Kept { stored_size: archived.size, ..kept })
    }

    /// A shortcut for [`Self::keep`], for a source that seems only to have grown. It compares the start, and all from
    /// shortly before `from`. `None` if those differ or the file is damaged, and then nothing is written.
    pub fn keep_growth(
        &self,
        key: &FileKey,
        mut source: impl Read + Seek,
        from: u64,
        trusted: u64,
    ) -> Result<Option<Kept>, KeepError> {
        let _only_writer = self.lock(key)?;
        let path = self.path(key);
        if !path.exists() {
            return Ok(None);
        }
        super::share::unshare(&path)?;
        let mut archived = ArchivedFile::new(private::open(&path)?)?;
        if archived.length() < trusted || archived.first_damage(trusted)?.is_some() {
            return Ok(None);
        }
        if !has_same_ends(&mut source, &archived, from).map_err(KeepError::Source)? {
            return Ok(None);
        }

        let mut kept = Kept { length: archived.length(), ..Kept::default() };
        let appended = append(&mut source, &mut archived, &mut kept);
        self.unflushed.add(&path);
        appended?;
        Ok(Some(Kept { stored_size: archived.size, ..kept }))
    }

    /// Whether the source is archived, whole and sound, under an id that this machine had on another host.
    fn holds_from_before_move<R: Read>(
        &self,
        key: &FileKey,
        open: impl Fn() -> io::Result<R>,
    ) -> Result<bool, KeepError> {
        for earlier in self.earlier_keys(key) {
            let Some(mut archived) = private::if_present(self.read(&earlier))? else { continue };
            let source = open().map_err(KeepError::Source)?;
            let is_equal = equals(source, &archived).map_err(KeepError::Source)?;
            if is_equal && archived.first_damage(0)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether `source` starts with what the file holds, so that keeping it would not start a new generation.
    pub fn is_start_of(&self, key: &FileKey, mut source: impl Read) -> io::Result<bool> {
        let Some(archived) = private::if_present(self.read(key))? else { return Ok(true) };
        starts_with(&mut source, &archived)
    }

    /// Starts a new generation that holds the same bytes.
    pub fn repeat(&self, key: &FileKey) -> io::Result<()> {
        let _only_writer = self.lock(key)?;
        let Some(mut current) = private::if_present(fs_err::File::open(self.path(key)))? else { return Ok(()) };
        self.mark_ahead_of_index()?;
        let earlier = key.at_generation(self.current_generation(key));
        private::write_with(&self.path(&earlier), |copy| io::copy(&mut current, copy).map(drop))
    }

    /// Makes the current file an earlier generation, and returns its new key.
    pub(super) fn retire(&self, key: &FileKey) -> io::Result<FileKey> {
        let earlier = key.at_generation(self.current_generation(key));
        fs_err::rename(self.path(key), self.path(&earlier))?;
        self.unflushed.add_with_folder(&self.path(&earlier));
        Ok(earlier)
    }
}

/// Returns how many bytes there were to skip.
pub(super) fn skip(source: &mut impl Read, length: u64) -> io::Result<u64> {
    io::copy(&mut source.take(length), &mut io::sink())
}

fn equals(mut source: impl Read, archived: &ArchivedFile) -> io::Result<bool> {
    if !starts_with(&mut source, archived)? {
        return Ok(false);
    }
    let bytes_beyond = skip(&mut source, 1)?;
    Ok(bytes_beyond == 0)
}

/// Leaves `source` just past the archived bytes.
fn starts_with(source: &mut impl Read, archived: &ArchivedFile) -> io::Result<bool> {
    let mut offset = 0;
    let mut bytes = Vec::new();
    for member in &archived.members {
        skip(source, member.offset - offset)?;
        member::read_next(source, member.length, &mut bytes)?;
        if !member.holds(&bytes) {
            return Ok(false);
        }
        offset = member.end();
    }
    Ok(true)
}

/// If so, it leaves `source` just past the archived bytes.
fn has_same_ends(source: &mut (impl Read + Seek), archived: &ArchivedFile, from: u64) -> io::Result<bool> {
    let mut bytes = Vec::new();
    for member in &archived.members {
        let is_compared = member.offset < SAMPLE_BYTES || member.end() + SAMPLE_BYTES > from;
        if is_compared {
            member::read_at(source, member.offset, member.length, &mut bytes)?;
            if !member.holds(&bytes) {
                return Ok(false);
            }
        }
    }
    source.seek(SeekFrom::Start(archived.length()))?;
    Ok(true)
}

/// Moves everything from the damage on into a file beside the archived one.
fn set_aside(archived: &mut ArchivedFile, damage: Damage, path: &Path) -> io::Result<()> {
    let extension = format!("damaged-{}", private::random_hex(4)?);
    let mut aside = private::open(&path.with_extension(extension))?;
    archived.file.seek(SeekFrom::Start(damage.position))?;
    io::copy(&mut archived.file, &mut aside)?;
    durable::flush(aside.file())?;
    durable::flush_folder(private::parent(path))?;

    archived.size = damage.position;
    archived.file.set_len(damage.position)
}

fn append(source: &mut impl Read, archived: &mut ArchivedFile, kept: &mut Kept) -> Result<(), KeepError> {
    let mut bytes = Vec::new();
    let mut member = Vec::new();
    archived.file.seek(SeekFrom::Start(archived.size))?;
    loop {
        member::read_next(source, member::MAX_LENGTH, &mut bytes).map_err(KeepError::Source)?;
        // An empty source still gets a member, so that its file is valid gzip.
        if bytes.is_empty() && archived.size > 0 {
            return Ok(());
        }

        member::encode(&bytes, kept.length, &mut member)?;
        if let Err(error) = archived.file.write_all(&member) {
            // On a full disk, leave no torn member. If this fails too, the next sweep sets it aside.
            let _ = archived.file.set_len(archived.size);
            return Err(error.into());
        }

        archived.size += member.len() as u64;
        kept.length += bytes.len() as u64;
        kept.appended += bytes.len() as u64;
    }
}
