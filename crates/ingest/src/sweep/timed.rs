//! A reader with a deadline.

use std::{
    io::{self, BufRead, Read, Seek, SeekFrom},
    time::Instant,
};

/// Fails once the deadline has passed, so that even one huge file cannot hold up an answer.
pub struct Timed<R> {
    pub inner: R,
    deadline: Option<Instant>,
}

impl<R> Timed<R> {
    pub fn new(inner: R, deadline: Option<Instant>) -> Self {
        Self { inner, deadline }
    }

    fn check(&self) -> io::Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            Err(io::ErrorKind::TimedOut.into())
        } else {
            Ok(())
        }
    }
}

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.check()?;
        self.inner.read(into)
    }
}

impl<R: BufRead> BufRead for Timed<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.check()?;
        self.inner.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.inner.consume(amount);
    }
}

impl<R: Seek> Seek for Timed<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to)
    }
}
