//! What the server sends for the pages that are not about one turn.

pub mod answers;
pub mod audit;
pub mod docs;
pub mod files;
pub mod prompts;
pub mod settings;
pub mod status;
pub mod usage;
pub mod week;

use serde::{Deserialize, Serialize};

/// A value, and what it is of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub label: String,
    pub value: String,
}

/// One page of a longer list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paged<T> {
    pub items: Vec<T>,
    pub paging: Paging,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Paging {
    pub skipped: usize,
    pub page_size: usize,
    pub total: usize,
}
