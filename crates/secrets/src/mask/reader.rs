use std::io::{self, Read};

use super::{LOOK_BEHIND, Masker};

pub const CHUNK: usize = 1 << 18;

/// Masks a stream as it is read.
pub struct Masked<R> {
    inner: R,
    masker: Masker,
    buffer: Vec<u8>,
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
            self.buffer.drain(..self.settled.saturating_sub(LOOK_BEHIND));
            self.given = self.settled.min(LOOK_BEHIND);
            let wanted = CHUNK + self.masker.reach;
            let has_ended = self.inner.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
            self.settled = self.buffer.len() - if has_ended { 0 } else { self.masker.reach };
            self.masker.mask_between(&mut self.buffer, self.given, self.settled);
        }
        let amount = (&self.buffer[self.given..self.settled]).read(into)?;
        self.given += amount;
        Ok(amount)
    }
}
