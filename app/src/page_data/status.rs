//! How whole the history is, and how it is grouped.

use recall_model::{LikelyClone, MergedFolder, ProjectCount, TagCount};
use serde::{Deserialize, Serialize};

use super::{Figure, settings::Capture};
use crate::{
    change::Jobs,
    data::{Failure, SourceFolder},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub problems: Vec<Failure>,
    /// Their paths.
    pub damaged_files: Vec<String>,
    pub capture: Capture,
    pub sweeps: Vec<Figure>,
    pub account: Vec<Figure>,
    pub sizes: Vec<Figure>,
    pub sources: Vec<SourceFolder>,
    pub backups: Vec<Backup>,
    pub jobs: Jobs,
}

/// A snapshot of the library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backup {
    pub name: String,
    pub when: String,
    pub size: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    pub projects: Vec<ProjectCount>,
    pub merges: Vec<MergedFolder>,
    pub clones: Vec<LikelyClone>,
    pub tags: Vec<TagCount>,
}
