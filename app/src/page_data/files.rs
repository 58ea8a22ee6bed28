//! The files that agents changed.

use serde::{Deserialize, Serialize};

use super::Paged;
use crate::address::Address;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FileView {
    Recent { summary: String, files: Paged<RecentFile> },
    Timeline { name: String, summary: String, changes: Paged<FileChange> },
    Version(VersionView),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecentFile {
    /// Its path, shortened to show.
    pub name: String,
    pub path: String,
    pub facts: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub turn: String,
    pub prompt: String,
    pub facts: String,
    /// The segment that holds the first edit.
    pub segment: Option<Address>,
    pub diff_html: String,
    pub is_cut: bool,
}

/// A file as one turn found it and left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VersionView {
    pub name: String,
    pub turn: String,
    pub prompt: String,
    pub facts: String,
    pub sides: [SideView; 2],
    /// Otherwise the diff is the turn's own edits.
    pub is_whole_file: bool,
    pub diff_html: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SideView {
    pub label: String,
    pub state: String,
    /// `None` if the history cannot give that version.
    pub download: Option<String>,
    pub has_secret: bool,
}
