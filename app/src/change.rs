//! What a person can ask the server to do.

use std::collections::BTreeMap;

use recall_model::Agent;
use serde::{Deserialize, Serialize};

use crate::{address::Address, data::Failure, route::ListQuery};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    Bookmark {
        turn: String,
        is_on: bool,
    },
    Tag {
        turn: String,
        name: String,
        is_on: bool,
    },
    /// With no new name, removes the tag from every turn.
    RenameTag {
        old: String,
        new: Option<String>,
    },
    Note {
        turn: String,
        text: String,
    },
    /// With no text, reverts to the original.
    Edit {
        turn: String,
        path: Address,
        text: Option<String>,
    },
    /// A turn or a session.
    Delete {
        id: String,
    },
    Undelete {
        turns: Vec<String>,
    },
    /// Takes all of a session out of the trash.
    RestoreSession {
        id: String,
    },
    /// Deletes those of these turns that are still empty.
    CleanUp {
        turns: Vec<String>,
    },
    Alias {
        project: String,
        name: String,
    },
    /// With no project to merge into, separates it again.
    Merge {
        project: String,
        into: Option<String>,
    },
    Mute {
        source: String,
        is_on: bool,
    },
    /// Adds a lesson's rule to a project's instructions, if it still reads as the person saw it.
    Adopt {
        lesson: String,
        rule: String,
        filters: ListQuery,
    },
    Set {
        setting: Setting,
        is_on: bool,
    },
    Start(Task),
}

/// Something in `config.toml` that is there or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Setting {
    Exclusion { folder: String },
    AgentFolder { agent: Agent, path: String },
    Documents { glob: String },
    Memory(MemoryOption),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MemoryOption {
    OnPrompt,
    OnStart,
    OnEnd,
    OnFailure,
    AllProjects,
}

/// Work that can take a while, and goes on if the page is closed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    Sweep,
    Rebuild,
    Check,
    Install { has_hourly_sweep: bool },
    Memory { is_on: bool },
    Meaning { is_on: bool },
    JoinSync { url: String, passphrase: String },
    Sync,
    LeaveSync,
    EraseSecret { id: String, cleans_sources: bool },
    EraseExcluded,
}

/// Of the tasks of one job, one runs at a time, and the page shows how the last one went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Job {
    Upkeep,
    Install,
    Memory,
    Meaning,
    Sync,
    EraseSecret,
    EraseExcluded,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum JobState {
    Running {
        percent: Option<u8>,
    },
    /// What came of it, a sentence to a line.
    Done(Vec<String>),
    Failed(Failure),
}

pub type Jobs = BTreeMap<Job, JobState>;

impl Change {
    /// The key of why it cannot be made, if that is plain without asking.
    pub fn objection(&self) -> Option<&'static str> {
        match self {
            Self::Edit { text: Some(text), .. } if text.trim().is_empty() => Some("refusal.empty_edit"),
            Self::Tag { name, .. } | Self::RenameTag { new: Some(name), .. } if tag_name(name).is_empty() => {
                Some("refusal.empty_tag")
            }
            _ => None,
        }
    }
}

/// As it will be kept.
pub fn tag_name(typed: &str) -> &str {
    typed.trim().trim_start_matches('#').trim()
}

impl MemoryOption {
    /// In `config.toml`, and in the locale files.
    pub fn key(self) -> &'static str {
        match self {
            Self::OnPrompt => "on_prompt",
            Self::OnStart => "on_start",
            Self::OnEnd => "on_end",
            Self::OnFailure => "on_failure",
            Self::AllProjects => "all_projects",
        }
    }
}

#[cfg(feature = "ssr")]
impl Task {
    pub fn job(&self) -> Job {
        match self {
            Self::Sweep | Self::Rebuild | Self::Check => Job::Upkeep,
            Self::Install { .. } => Job::Install,
            Self::Memory { .. } => Job::Memory,
            Self::Meaning { .. } => Job::Meaning,
            Self::JoinSync { .. } | Self::Sync | Self::LeaveSync => Job::Sync,
            Self::EraseSecret { .. } => Job::EraseSecret,
            Self::EraseExcluded => Job::EraseExcluded,
        }
    }
}
