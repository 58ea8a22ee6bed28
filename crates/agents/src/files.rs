//! What an archived file is, from its name alone.

use recall_archive::FileKey;
use recall_model::{Agent, SessionKey};

use crate::{Role, format};

/// What an archived file is, from its name alone.
pub fn role(key: &FileKey) -> Option<(Agent, Role)> {
    let agent = key.agent()?;
    Some((agent, format(agent).role(key.path())?))
}

pub fn is_transcript(key: &FileKey) -> bool {
    role(key).is_some_and(|(_, role)| role == Role::Transcript)
}

/// The session that a side file is filed under.
pub fn owner(key: &FileKey) -> Option<SessionKey> {
    let agent = key.agent()?;
    Some(SessionKey::new(agent, format(agent).owner(key.path())?))
}
