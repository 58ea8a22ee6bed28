//! Files and folders that only their owner can read, and writes that survive a power cut.

use std::{
    io::{self, Write},
    path::Path,
    time::Duration,
};

use fs_err::{File, OpenOptions};

use crate::{Platform, durable};

/// How the name of a file starts while it is being written.
pub const DRAFT: &str = ".draft-";

/// What a write does about a file that is already there.
#[derive(Clone, Copy)]
enum IfExists {
    Replace,
    Fail,
}

/// Creates `folder` and its missing parents. They are as durable as what is then written in them.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    if folder.as_os_str().is_empty() || folder.is_dir() {
        return Ok(());
    }
    create_folder(parent(folder))?;
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| {
        io::Error::new(error.kind(), format!("failed to create the folder `{}`: {error}", folder.display()))
    })?;
    durable::hand_over_folder(parent(folder))
}

/// Opens for reading and writing, creating the file and its folder if need be.
pub fn open(path: &Path) -> io::Result<File> {
    create_folder(parent(path))?;
    for_owner_alone().read(true).write(true).create(true).truncate(false).open(path)
}

/// Each write goes to the end, even if another process has written meanwhile.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    create_folder(parent(path))?;
    for_owner_alone().append(true).create(true).open(path)
}

fn for_owner_alone() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Readers see the old content or the new, never a part.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    write_with(path, |draft| draft.write_all(content))
}

pub fn write_with(path: &Path, fill: impl FnOnce(&mut std::fs::File) -> io::Result<()>) -> io::Result<()> {
    put(path, fill, IfExists::Replace)
}

/// Fails if the file is already there.
pub fn create_with(path: &Path, fill: impl FnOnce(&mut std::fs::File) -> io::Result<()>) -> io::Result<()> {
    put(path, fill, IfExists::Fail)
}

fn put(path: &Path, fill: impl FnOnce(&mut std::fs::File) -> io::Result<()>, if_exists: IfExists) -> io::Result<()> {
    create_folder(parent(path))?;
    let attempt = || {
        let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(parent(path))?;
        fill(draft.as_file_mut())?;
        durable::flush(draft.as_file())?;
        match if_exists {
            IfExists::Replace => move_into_place(draft, path)?,
            IfExists::Fail => {
                draft.persist_noclobber(path)?;
            }
        }
        durable::flush_folder(parent(path))
    };
    attempt().map_err(|error| io::Error::new(error.kind(), format!("failed to write `{}`: {error}", path.display())))
}

/// Replaces `path` with a finished draft, even while a reader has it open, which `tempfile` cannot do on Windows.
pub fn move_into_place(draft: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    let draft = draft.into_temp_path().keep()?;
    let moved = until_let_go(Platform::HERE, || std::fs::rename(&draft, path));
    if moved.is_err() {
        // The failed rename is the error to report.
        let _ = remove(&draft);
    }
    moved
}

/// On Windows a virus scanner or an indexer holds a new file for a moment, and a rename is denied meanwhile.
fn until_let_go(platform: Platform, mut rename: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    const RETRIES: usize = 40;
    const PAUSE: Duration = Duration::from_millis(25);
    let is_held = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for _ in 0..RETRIES {
        match rename() {
            Err(error) if platform == Platform::Windows && is_held(&error) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
    rename()
}

pub fn remove(path: &Path) -> io::Result<()> {
    if_present(fs_err::remove_file(path)).map(drop)
}

/// Whether macOS left this file: `._NAME` beside each file on a foreign disk, and a folder's icon and view.
pub fn is_litter(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b"._") || name == "Icon\r" || name == ".DS_Store"
}

/// What is in a folder, less any litter. Nothing, if the folder is not there.
pub fn list(folder: &Path) -> io::Result<Vec<std::path::PathBuf>> {
    let Some(entries) = if_present(fs_err::read_dir(folder))? else { return Ok(Vec::new()) };
    let mut paths = Vec::new();
    for entry in entries {
        let entry = entry?;
        if !is_litter(&entry.file_name()) {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

/// Text as an editor or a shell saved it: UTF-8, or what a byte order mark says.
pub fn decode(bytes: &[u8]) -> String {
    Decoded::from_bytes(bytes).text
}

pub(crate) struct Decoded {
    pub text: String,
    /// Some bytes were not text, and became U+FFFD.
    pub has_errors: bool,
}

impl Decoded {
    /// The one place where a byte order mark is stripped.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let (text, _encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
        Self { text: text.into_owned(), has_errors }
    }
}

pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(decode(&fs_err::read(path)?))
}

/// For a file that Recall wrote and can do without. `None` if it is missing, or damaged, which is logged.
pub fn read_own_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    let read = || -> io::Result<T> {
        let bytes = fs_err::read(path)?;
        // The parser's own error could quote the file.
        serde_json::from_slice(&bytes).map_err(|_| io::Error::other(format!("{} is damaged", path.display())))
    };
    match if_present(read()) {
        Ok(value) => value,
        Err(error) => {
            tracing::warn!("{error}");
            None
        }
    }
}

/// Turns "not found" into `None`.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn random_hex(bytes: usize) -> io::Result<String> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denied_rename_is_tried_again_only_on_windows() {
        for (platform, succeeds) in [(Platform::Windows, true), (Platform::MacOs, false)] {
            let mut denials = (0..3).map(|_| io::Error::from(io::ErrorKind::PermissionDenied));
            assert_eq!(until_let_go(platform, || denials.next().map_or(Ok(()), Err)).is_ok(), succeeds);
        }
    }

    #[test]
    fn a_file_is_replaced_while_a_reader_has_it_open() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("state");
        write(&path, b"old").unwrap();
        let reader = File::open(&path).unwrap();
        write(&path, b"new").unwrap();
        assert_eq!(io::read_to_string(reader).unwrap(), "old");
        assert_eq!(fs_err::read(&path).unwrap(), b"new");
    }
}
