//! What an agent recorded of a file beyond the change itself. It takes this to give a version back byte for byte.

use crate::{Change, Millis};

/// Of the one file that a call changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileRecord {
    pub before: Before,
    /// As they were carried out. Empty if that is not known, as when the person altered them first.
    pub changes: Vec<Change>,
    /// A replacement was made wherever its text stood.
    pub replaces_all: bool,
}

/// The file as a call found it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Before {
    #[default]
    Untold,
    Missing,
    Text(String),
}

/// What a turn's records say of a file, apart from any call.
#[derive(Clone, Debug, PartialEq)]
pub enum FileNote {
    Backup(Backup),
    /// Something other than the agent changed it.
    ChangedOutside {
        path: String,
    },
}

/// A copy that the agent made, which is a side file.
#[derive(Clone, Debug, PartialEq)]
pub struct Backup {
    pub path: String,
    pub name: String,
    pub at: Millis,
    /// It was made just before an edit. Otherwise it was made as a prompt was given.
    pub is_before_edit: bool,
}
