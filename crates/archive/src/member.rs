//! An archived file is a run of gzip members. Each says in its header which bytes of the source it
//! holds, so a file describes itself and a damaged member can be stepped over.
//!
//! The header's extra field is `Rc`, with these little-endian values: format (1 byte), source
//! offset (8), source length (4), the member's whole size (4), BLAKE3 of the source bytes (first
//! 16), and BLAKE3 of those 33 bytes (first 4).

use std::{
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
};

use flate2::bufread::GzDecoder;
use libdeflater::{CompressionLvl, Compressor};

pub const MAX_LENGTH: usize = 1 << 20;
const MAX_SIZE: usize = 2 * MAX_LENGTH;
/// Level 1 would save a tenth of a first import's time, and make the archive 7% larger for good.
const COMPRESSION_LEVEL: i32 = 3;

const GZIP_START: &[u8] = b"\x1f\x8b\x08\x04";
/// No time, no hints, an unknown platform, and the length of the extra field.
const GZIP_REST: &[u8] = b"\0\0\0\0\0\xff\x29\0";
/// The field's name, the length of what follows, and the first value: the format.
const FIELD_START: &[u8] = b"Rc\x25\x00\x01";
const FIELD_AT: usize = GZIP_START.len() + GZIP_REST.len();
/// Within the field, after its name and its length.
const VALUES_AT: usize = 4;
const VALUES_SIZE: usize = 33;
/// The hash of the values, which follows them.
const CHECK_SIZE: usize = 4;
const HEADER_SIZE: usize = FIELD_AT + VALUES_AT + VALUES_SIZE + CHECK_SIZE;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Where it is in the archived file.
    pub position: u64,
    pub size: usize,
    /// Where its bytes are in the source.
    pub offset: u64,
    pub length: usize,
    hash: [u8; 16],
}

impl Member {
    /// Where its bytes end in the source.
    pub fn end(&self) -> u64 {
        self.offset + self.length as u64
    }

    /// Where it ends in the archived file.
    pub fn end_position(&self) -> u64 {
        self.position + self.size as u64
    }

    pub fn holds(&self, bytes: &[u8]) -> bool {
        bytes.len() == self.length && hash(bytes) == self.hash
    }

    /// Fills `bytes` with a `part` of it from its `source`, and returns whether that still has all that was archived.
    pub fn read_part(
        &self,
        source: &mut (impl Read + Seek),
        part: Range<u64>,
        bytes: &mut Vec<u8>,
    ) -> io::Result<bool> {
        let mut hasher = blake3::Hasher::new();
        source.seek(SeekFrom::Start(self.offset))?;
        hasher.update_reader(source.take(part.start - self.offset))?;
        read_next(source, (part.end - part.start) as usize, bytes)?;
        hasher.update(bytes);
        hasher.update_reader(source.take(self.end() - part.end))?;
        Ok(hasher.finalize().as_bytes().starts_with(&self.hash))
    }

    /// Fills `bytes`, and returns whether they are the ones that were archived.
    pub fn inflate(&self, file: &mut (impl Read + Seek), bytes: &mut Vec<u8>) -> io::Result<bool> {
        let mut stored = Vec::new();
        read_at(file, self.position, self.size, &mut stored)?;

        // One byte more shows whether it inflates to too much.
        bytes.clear();
        bytes.reserve(self.length + 1);
        let inflated = GzDecoder::new(&stored[..]).take(self.length as u64 + 1).read_to_end(bytes);
        Ok(inflated.is_ok() && self.holds(bytes))
    }

    fn decode(header: &[u8], position: u64) -> Option<Self> {
        let field = header.get(FIELD_AT..HEADER_SIZE)?;
        if !header.starts_with(GZIP_START) || !field.starts_with(FIELD_START) {
            return None;
        }
        let (values, check) = field[VALUES_AT..].split_at(VALUES_SIZE);
        if hash(values)[..CHECK_SIZE] != *check {
            return None;
        }

        let (_format, rest) = values.split_first()?;
        let (offset, rest) = rest.split_first_chunk::<8>()?;
        let (length, rest) = rest.split_first_chunk::<4>()?;
        let (size, source_hash) = rest.split_first_chunk::<4>()?;
        let member = Self {
            position,
            offset: u64::from_le_bytes(*offset),
            length: u32::from_le_bytes(*length) as usize,
            size: u32::from_le_bytes(*size) as usize,
            hash: source_hash.try_into().ok()?,
        };

        let is_possible = member.length <= MAX_LENGTH && (HEADER_SIZE..=MAX_SIZE).contains(&member.size);
        is_possible.then_some(member)
    }
}

/// `member` is replaced.
pub fn encode(bytes: &[u8], offset: u64, member: &mut Vec<u8>) -> io::Result<()> {
    let mut compressor = Compressor::new(CompressionLvl::new(COMPRESSION_LEVEL).unwrap_or_default());
    member.resize(HEADER_SIZE + compressor.deflate_compress_bound(bytes.len()), 0);
    let deflated = compressor.deflate_compress(bytes, &mut member[HEADER_SIZE..]).map_err(io::Error::other)?;
    member.truncate(HEADER_SIZE + deflated);

    // Gzip's trailer.
    let length = (bytes.len() as u32).to_le_bytes();
    member.extend_from_slice(&libdeflater::crc32(bytes).to_le_bytes());
    member.extend_from_slice(&length);

    // The header is written last, since it holds the member's size.
    let size = (member.len() as u32).to_le_bytes();
    let field = [FIELD_START, &offset.to_le_bytes(), &length, &size, &hash(bytes)].concat();
    let check = hash(&field[VALUES_AT..]);
    let header = [GZIP_START, GZIP_REST, &field, &check[..CHECK_SIZE]].concat();
    member[..HEADER_SIZE].copy_from_slice(&header);
    Ok(())
}

/// The members whose headers are whole, in order. Anything between or after them is damage.
pub fn list(file: &mut (impl Read + Seek), file_size: u64) -> io::Result<Vec<Member>> {
    let mut members: Vec<Member> = Vec::new();
    let mut position = 0;
    let mut buffer = Vec::new();
    while position < file_size {
        read_at(file, position, HEADER_SIZE, &mut buffer)?;
        let source_end = members.last().map_or(0, Member::end);
        match Member::decode(&buffer, position).filter(|member| member.offset >= source_end) {
            Some(member) if member.end_position() > file_size => break,
            Some(member) => {
                position = member.end_position();
                members.push(member);
            }
            None => position = next_possible_header(file, position + 1, &mut buffer)?,
        }
    }
    Ok(members)
}

/// Where a member may start, or else the end of the stretch that was looked through.
fn next_possible_header(file: &mut (impl Read + Seek), from: u64, buffer: &mut Vec<u8>) -> io::Result<u64> {
    const WINDOW: usize = 1 << 16;
    read_at(file, from, WINDOW + GZIP_START.len(), buffer)?;
    let distance = memchr::memmem::find(buffer, GZIP_START).unwrap_or(WINDOW);
    Ok(from + distance as u64)
}

/// Reads up to `length` bytes into `buffer`, replacing what it held.
pub fn read_next(from: &mut impl Read, length: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
    buffer.clear();
    buffer.reserve(length);
    from.take(length as u64).read_to_end(buffer).map(drop)
}

pub fn read_at(file: &mut (impl Read + Seek), position: u64, length: usize, buffer: &mut Vec<u8>) -> io::Result<()> {
    file.seek(SeekFrom::Start(position))?;
    read_next(file, length, buffer)
}

fn hash(bytes: &[u8]) -> [u8; 16] {
    let mut start = [0; 16];
    start.copy_from_slice(&blake3::hash(bytes).as_bytes()[..16]);
    start
}
