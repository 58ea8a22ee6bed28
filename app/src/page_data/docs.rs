//! Documents and notes.

use recall_model::Excerpt;
use serde::{Deserialize, Serialize};

use super::Paged;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DocsView {
    Found { rows: Paged<DocRow>, is_partial: bool },
    Open { id: String, html: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocRow {
    pub id: String,
    pub title: String,
    pub excerpt: Excerpt,
    pub facts: String,
}
