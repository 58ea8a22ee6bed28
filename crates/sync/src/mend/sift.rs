//! Masks what was forgotten in the store's own bytes.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use recall_archive::{Archive, FileKey, pack};
use recall_ingest::Sieve;

use crate::log::Chunk;

/// A chunk as the store has it.
pub struct StoredChunk {
    pub chunk: Chunk,
    /// Unpacked.
    pub bytes: Vec<u8>,
}

/// The new content of a chunk's object.
pub struct Replacement {
    pub name: String,
    pub members: Vec<u8>,
}

/// Returns a replacement for each chunk that a rule changes. All are of one generation of one file.
pub fn sift_stored(archive: &Archive, sieve: &Sieve, stored: Vec<StoredChunk>) -> io::Result<Vec<Replacement>> {
    let Some(first) = stored.first() else { return Ok(Vec::new()) };
    let key = key_of(&first.chunk)?;
    let whole = file_as_stored(archive, &key, first.chunk.generation, &stored)?;

    let open_whole = || -> io::Result<Box<dyn Read>> {
        let mut copy = whole.try_clone()?;
        copy.rewind()?;
        Ok(Box::new(copy))
    };
    let mut sifted = archive.scratch_file()?;
    io::copy(&mut sieve.sifted(&key, &open_whole)?, &mut sifted)?;

    let mut replacements = Vec::new();
    for StoredChunk { chunk, bytes: old } in stored {
        let mut new = vec![0; old.len()];
        sifted.seek(SeekFrom::Start(chunk.range.start))?;
        sifted.read_exact(&mut new)?;
        if is_masked_form(&new, &old) {
            let mut members = Vec::new();
            pack(&new[..], chunk.range.start, &mut members)?;
            replacements.push(Replacement { name: chunk.name, members });
        }
    }
    Ok(replacements)
}

/// A rule needs the whole file. This lays the store's chunks over the copy here, since the rest of it is the same.
fn file_as_stored(archive: &Archive, key: &FileKey, generation: u32, stored: &[StoredChunk]) -> io::Result<File> {
    let mut whole = archive.scratch_file()?;
    let mut held = archive.read_generation(key, generation)?.whole_reader();
    io::copy(&mut held, &mut whole)?;

    for StoredChunk { chunk, bytes } in stored {
        whole.seek(SeekFrom::Start(chunk.range.start))?;
        whole.write_all(bytes)?;
    }
    Ok(whole)
}

pub fn key_of(chunk: &Chunk) -> io::Result<FileKey> {
    chunk.key().ok_or(io::ErrorKind::NotFound.into())
}

/// Whether `held` is `stored` with some bytes masked. No other difference may cost the store its own copy.
pub fn is_masked_form(held: &[u8], stored: &[u8]) -> bool {
    held != stored
        && held.len() == stored.len()
        && held.iter().zip(stored).all(|(new, old)| new == old || may_mask(*new))
}

/// Whether `forget` writes this byte in place of others.
pub fn may_mask(byte: u8) -> bool {
    b"* \x7f\"".contains(&byte)
}
