//! Row numbers that are the same in every index.

/// A stable 63-bit hash.
pub fn stable_number(parts: &[&[u8]]) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        let length = part.len() as u64;
        hasher.update(&length.to_le_bytes());
        hasher.update(part);
    }
    let mut start = [0; 8];
    start.copy_from_slice(&hasher.finalize().as_bytes()[..8]);
    i64::from_be_bytes(start) & i64::MAX
}
