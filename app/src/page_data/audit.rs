//! What memory gave to agents, and what they searched for.

use serde::{Deserialize, Serialize};

use super::{Figure, Paged};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditView {
    pub is_on: bool,
    pub muted: Vec<SourceView>,
    pub log: AuditLog,
}

/// Muting a source changes nothing here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditLog {
    pub totals: Vec<Figure>,
    pub dominating: Vec<SourceView>,
    pub entries: Paged<LogEntry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LogEntry {
    Injection(InjectionView),
    /// One that an agent made.
    Search {
        query: String,
        facts: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InjectionView {
    pub prompt: String,
    pub facts: String,
    pub text: String,
    pub sources: Vec<SourceView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    pub id: String,
    pub title: String,
    pub href: Option<String>,
    pub remark: String,
}
