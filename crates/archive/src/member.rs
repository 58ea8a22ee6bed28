//! An archived file is a run of gzip members. Each says in its header which bytes of the source it
//! holds, so a file describes itself and a damaged member can be stepped over.
//!
//! The header's extra field is `Rc`, with these little-endian values: format (1 byte), source
//! offset (8), source length (4), the member's whole size (4), BLAKE3 of the source bytes (first
//! 16), and BLAKE3 of those 33 bytes (first 4).

use std::io::{self, Read, Seek, SeekFrom};

use flate2::bufread::GzDecoder;
use libdeflater::{CompressionLvl, Compressor};

pub const MAX_LENGTH: usize = 1 << 20;
const MAX_SIZE: usize = 2 * MAX_LENGTH;

const GZIP_START: &[u8] = b"\x1f\x8b\x08\x04";
/// No time, no hints, an unknown platform, and the length of the extra field.
const GZIP_REST: &[u8] = b"\0\0\0\0\0\xff\x29\0";
const FIELD_START: &[u8] = b"Rc\x25\x00\x01";
const FIELD_AT: usize = 12;
const HEADER_SIZE: usize = FIELD_AT + 4 + 37;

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
    pub fn end(&self) -> u64 {
        self.offset + self.length as u64
    }

    pub fn holds(&self, bytes: &[u8]) -> bool {
        bytes.len() == self.length && hash(bytes) == self.hash
    }

    /// Fills `bytes`, and returns whether they are the ones that were archived.
    pub fn inflate(&self, file: &mut (impl Read + Seek), bytes: &mut Vec<u8>) -> io::Result<bool> {
        let mut stored = Vec::new();
        read_at(file, self.position, self.size, &mut stored)?;
        bytes.clear();
        bytes.reserve(self.length + 1);
        let inflated = GzDecoder::new(&stored[..]).take(self.length as u64 + 1).read_to_end(bytes);
        Ok(inflated.is_ok() && self.holds(bytes))
    }

    fn decode(header: &[u8], position: u64) -> Option<Self> {
        let field = header.get(FIELD_AT..HEADER_SIZE).filter(|_| header.starts_with(GZIP_START))?;
        let (values, check) = field[4..].split_at(33);
        if !field.starts_with(FIELD_START) || hash(values)[..4] != *check {
            return None;
        }
        let member = Self {
            position,
            offset: u64::from_le_bytes(values[1..9].try_into().ok()?),
            length: u32::from_le_bytes(values[9..13].try_into().ok()?) as usize,
            size: u32::from_le_bytes(values[13..17].try_into().ok()?) as usize,
            hash: values[17..].try_into().ok()?,
        };
        (member.length <= MAX_LENGTH && (HEADER_SIZE..=MAX_SIZE).contains(&member.size)).then_some(member)
    }
}

/// Compressing is most of an import. libdeflate's fastest level is a third quicker than zlib's
/// second, and no larger. `member` is replaced.
pub fn encode(bytes: &[u8], offset: u64, member: &mut Vec<u8>) -> io::Result<()> {
    let mut compressor = Compressor::new(CompressionLvl::new(1).unwrap_or_default());
    member.resize(HEADER_SIZE + compressor.deflate_compress_bound(bytes.len()), 0);
    let deflated = compressor.deflate_compress(bytes, &mut member[HEADER_SIZE..]).map_err(io::Error::other)?;
    member.truncate(HEADER_SIZE + deflated);
    let length = (bytes.len() as u32).to_le_bytes();
    member.extend([libdeflater::crc32(bytes).to_le_bytes(), length].as_flattened());
    let size = (member.len() as u32).to_le_bytes();
    let field = [FIELD_START, &offset.to_le_bytes(), &length, &size, &hash(bytes)].concat();
    member[..HEADER_SIZE].copy_from_slice(&[GZIP_START, GZIP_REST, &field, &hash(&field[4..])[..4]].concat());
    Ok(())
}

/// The members whose headers are whole, in order. Anything between or after them is damage.
pub fn list(file: &mut (impl Read + Seek), file_size: u64) -> io::Result<Vec<Member>> {
    let (mut members, mut position, mut buffer) = (Vec::<Member>::new(), 0, Vec::new());
    while position < file_size {
        read_at(file, position, HEADER_SIZE, &mut buffer)?;
        let follows = |member: &Member| member.offset >= members.last().map_or(0, Member::end);
        match Member::decode(&buffer, position).filter(follows) {
            Some(member) if position + member.size as u64 > file_size => break,
            Some(member) => {
                position += member.size as u64;
                members.push(member);
            }
            None => {
                const WINDOW: usize = 1 << 16;
                read_at(file, position + 1, WINDOW + GZIP_START.len(), &mut buffer)?;
                position += 1 + memchr::memmem::find(&buffer, GZIP_START).unwrap_or(WINDOW) as u64;
            }
        }
    }
    Ok(members)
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
