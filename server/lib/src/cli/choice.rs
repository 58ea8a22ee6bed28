//! How a command is told which turn or session to work on.

use anyhow::Result;
use clap::Args;
use recall_model::{SessionKey, TurnId};
use recall_service::Visit;

#[derive(Args, Default)]
#[group(required = true, multiple = false)]
pub struct IdOrLast {
    /// A turn's or a session's id, or its start
    pub id: Option<String>,
    /// The latest session of this project, or of all outside one
    #[arg(long)]
    last: bool,
}

impl IdOrLast {
    pub fn of(id: &TurnId) -> Self {
        Self { id: Some(id.to_string()), last: false }
    }
}

/// The session that `id` names or is in, or else the last one.
pub async fn session_meant(id: Option<&str>, visit: &Visit) -> Result<SessionKey> {
    match id {
        Some(id) => Ok(visit.resolve_session(id).await?),
        None => Ok(visit.last_session(&std::env::current_dir()?).await?),
    }
}
