//! Gets what was written onto the disk.
//!
//! On a Mac that has two steps. Handing bytes over to the drive is quick, and emptying the drive's cache is slow. So a
//! batch hands over each of its files, and is flushed once. Elsewhere the first step does both.

use std::{fs::File, io, path::Path};

use crate::Platform;

/// Makes the file durable, and all that was handed over to its drive before.
pub fn flush(file: &File) -> io::Result<()> {
    // Most network shares refuse a Mac's full flush.
    unless_refused(file.sync_all(), || hand_over(file))
}

#[cfg(unix)]
pub fn hand_over(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

#[cfg(not(unix))]
pub fn hand_over(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// Makes a folder's new and renamed entries durable.
pub fn flush_folder(folder: &Path) -> io::Result<()> {
    on_folder(folder, flush)
}

pub fn hand_over_folder(folder: &Path) -> io::Result<()> {
    on_folder(folder, hand_over)
}

/// Windows has no such call for a folder, and some file systems refuse it.
fn on_folder(folder: &Path, step: fn(&File) -> io::Result<()>) -> io::Result<()> {
    if Platform::HERE == Platform::Windows {
        return Ok(());
    }
    let folder = fs_err::File::open(folder)?;
    unless_refused(step(folder.file()), || Ok(()))
}

/// A file system that does not know a call has not failed to write.
fn unless_refused(outcome: io::Result<()>, instead: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if is_refusal(&error) => instead(),
        outcome => outcome,
    }
}

#[cfg(unix)]
fn is_refusal(error: &io::Error) -> bool {
    use rustix::io::Errno;
    Errno::from_io_error(error)
        .is_some_and(|errno| [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::INVAL, Errno::NOTTY].contains(&errno))
}

#[cfg(not(unix))]
fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::Unsupported
}

#[cfg(all(test, unix))]
mod tests {
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn a_refused_flush_falls_back_and_a_failed_one_does_not() {
        for (errno, falls_back) in [
            (Errno::NOTSUP, true),
            (Errno::INVAL, true),
            (Errno::NOTTY, true),
            (Errno::IO, false),
            (Errno::NOSPC, false),
        ] {
            assert_eq!(unless_refused(Err(errno.into()), || Ok(())).is_ok(), falls_back, "{errno}");
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_folder_that_cannot_be_flushed_is_allowed() {
        assert!(File::open("/proc").unwrap().sync_all().is_err());
        flush_folder(Path::new("/proc")).unwrap();
    }
}
