//! What Recall hands to an agent, asked or unasked, and the account of it. No model is called.
//!
//! Every function here takes a store that redacts: see [`redactor`].

pub mod answers;
pub mod audit;
mod brief;
mod digest;
mod frame;
mod leads;
mod notes;
mod scope;
pub mod second_brain;

pub use brief::brief;
pub use digest::Ending;
pub use leads::leads;
pub use notes::{note_project, remember};
use recall_model::TurnSummary;
use recall_secrets::Redactor;
use recall_store::Locations;
pub use scope::{Scope, project_at};

/// Text for an agent. It is empty when there is nothing worth saying.
#[derive(Debug, Default)]
pub struct Injection {
    pub text: String,
    pub turns: Vec<TurnSummary>,
    /// The ids of its turns, sessions and documents.
    pub sources: Vec<String>,
}

/// Knows credentials by their shape, and Recall's own by their value.
pub fn redactor(locations: &Locations) -> Redactor {
    let app_token = fs_err::read_to_string(locations.data.join("token")).ok().map(|token| token.trim().to_owned());
    let sync: serde_json::Value =
        serde_json::from_slice(&fs_err::read(locations.data.join("sync.json")).unwrap_or_default()).unwrap_or_default();
    let sync = ["/keys/secret", "/keys/push_secret", "/settings/AWS_SECRET_ACCESS_KEY"]
        .map(|key| sync.pointer(key)?.as_str().map(str::to_owned));
    let passphrase = std::env::var("RECALL_SYNC_PASSPHRASE").ok();
    Redactor::default()
        .knowing([app_token, passphrase].into_iter().chain(sync).flatten().chain(second_brain::tokens(locations)))
}
