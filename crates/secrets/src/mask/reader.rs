//! Masks a stream a chunk at a time, without missing a text that lies across two chunks.

use std::io::{self, Read};

use super::{Masker, escapes::LOOK_BEHIND};

pub const CHUNK: usize = 1 << 18;

/// Masks a stream as it is read.
pub struct Masked<R> {
    inner: R,
    masker: Masker,
    buffer: Vec<u8>,
    /// Bytes before this have been handed out.
    given: usize,
    /// Bytes before this will not change again.
    settled: usize,
}

impl<R> Masked<R> {
    pub(super) fn new(inner: R, masker: Masker) -> Self {
        Self { inner, masker, buffer: Vec::new(), given: 0, settled: 0 }
    }
}

impl<R: Read> Read for Masked<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.given == self.settled {
            self.mask_next_chunk()?;
        }
        let mut ready = &self.buffer[self.given..self.settled];
        let amount = ready.read(into)?;
        self.given += amount;
        Ok(amount)
    }
}

impl<R: Read> Masked<R> {
    fn mask_next_chunk(&mut self) -> io::Result<()> {
        // The last few bytes stay, since an escape may have begun in them.
        let kept = self.settled.min(LOOK_BEHIND);
        self.buffer.drain(..self.settled - kept);
        self.given = kept;

        let wanted = CHUNK + self.masker.reach;
        let received = self.inner.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        let has_ended = received < wanted;
        // A text that starts near the end may go on in bytes that have not been read yet.
        let held_back = if has_ended { 0 } else { self.masker.reach };
        self.settled = self.buffer.len() - held_back;
        self.masker.mask_between(&mut self.buffer, self.given, self.settled);
        Ok(())
    }
}
