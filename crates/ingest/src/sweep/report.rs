//! What a sweep tells its caller: its progress, its counts, and the problems that it met.

use std::{io, path::Path};

use recall_archive::FileKey;
use recall_model::{Account, TurnId};
use serde::Serialize;

/// What a sweep did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub files_found: usize,
    pub files_changed: usize,
    pub files_parsed: usize,
    pub bytes_archived: u64,
    pub turns_written: usize,
    pub sessions_changed: usize,
    /// For the files that were parsed.
    pub lines: Account,
    pub problems: Vec<Problem>,
    /// Turns whose archived bytes are lost. Their prompts, prose and tool input are kept.
    pub rescued: Vec<TurnId>,
    /// Nothing was swept, since a `forget` is unfinished and this sweep was not to finish it.
    #[serde(skip)]
    pub awaits_forget: bool,
    /// Transcripts that were parsed to be judged, and again because something had to be taken out of them.
    #[serde(skip)]
    pub files_parsed_twice: usize,
    /// Files of which only the end was read.
    #[serde(skip)]
    pub files_resumed: usize,
    /// Those of the sessions that were read from stores.
    #[serde(skip)]
    pub journals: Vec<FileKey>,
    /// The deadline came first.
    #[serde(skip)]
    pub is_behind: bool,
    #[serde(skip)]
    pub active: super::ActiveFiles,
}

/// Something about one file that its owner should hear of. The sweep went on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub path: String,
    pub message: String,
    /// None of the file's new bytes could be archived.
    pub unread: bool,
    /// It is another program's store, which may be locked or mid-write. That holds up no answer.
    #[serde(skip)]
    pub is_of_store: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub files_done: usize,
    pub files: usize,
    pub bytes_done: u64,
    pub bytes: u64,
}

impl Report {
    pub(super) fn add(&mut self, file: Self) {
        self.files_changed += file.files_changed;
        self.files_parsed += file.files_parsed;
        self.files_parsed_twice += file.files_parsed_twice;
        self.files_resumed += file.files_resumed;
        self.bytes_archived += file.bytes_archived;
        self.lines += &file.lines;
        self.problems.extend(file.problems);
        self.journals.extend(file.journals);
        self.rescued.extend(file.rescued);
        self.is_behind |= file.is_behind;
    }
}

impl Problem {
    pub(crate) fn new(path: &Path, message: impl Into<String>) -> Self {
        Self { path: path.display().to_string(), message: message.into(), unread: false, is_of_store: false }
    }

    /// Like [`Self::unreadable`].
    pub(crate) fn of_store(path: &Path, cause: &io::Error) -> Option<Self> {
        Some(Self { is_of_store: true, ..Self::unreadable(path, cause)? })
    }

    /// `None` if the file is simply gone, as files do go.
    pub(crate) fn unreadable(path: &Path, cause: &io::Error) -> Option<Self> {
        let is_gone = matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        if is_gone {
            return None;
        }
        Some(Self { unread: true, ..Self::new(path, format!("cannot be read: {cause}")) })
    }
}
