//! What Recall hands to an agent, asked or unasked, and the account of it. No model is called.
//!
//! Whatever gives text takes a [`recall_history::Redacted`], so none can forget to hide a secret.

pub mod answers;
pub mod audit;
mod brief;
mod cure;
mod digest;
mod frame;
mod handoff;
mod leads;
mod own_words;
mod scope;
pub mod second_brain;
mod sections;

use recall_model::TurnSummary;

pub use brief::brief;
pub use cure::cure;
pub use digest::{Ending, EndingScope};
pub use handoff::{Handoff, handoff};
pub use leads::leads;
pub use own_words::own_words;
pub use scope::{Scope, own_project, project_at};

/// Text for an agent. It is empty when there is nothing worth saying.
#[derive(Debug, Default)]
pub struct Injection {
    pub text: String,
    pub turns: Vec<TurnSummary>,
    /// The ids of its turns, sessions and documents.
    pub sources: Vec<String>,
}
