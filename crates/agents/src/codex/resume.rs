//! Codex finds a session by its id, from any folder.

use std::path::PathBuf;

use recall_archive::FileKey;
use recall_model::text::file_name;

use super::Codex;
use crate::{Destination, Resume, resume::words};

const ANY_DATE: &str = "1970-01-01";

impl Resume for Codex {
    /// It will not resume from `archived_sessions/`. Any date's folder will do.
    fn place(&self, file: &FileKey, to: &Destination<'_>) -> PathBuf {
        let name = file_name(file.path());
        let date_folder = date_in(name).unwrap_or(ANY_DATE).replace('-', "/");
        to.home.join(format!("sessions/{date_folder}/{name}"))
    }

    fn command(&self, session_id: &str, to: &Destination<'_>) -> Vec<String> {
        if to.has_moved {
            words(&["codex", "resume", session_id, "-C", to.cwd])
        } else {
            words(&["codex", "resume", session_id])
        }
    }

    fn needs_ancestors(&self) -> bool {
        true
    }
}

/// It becomes part of a path, so it must not hold a `..` that leads out of the folder.
fn date_in(name: &str) -> Option<&str> {
    let date = name.strip_prefix("rollout-")?.get(..ANY_DATE.len())?;
    if date.contains('.') { None } else { Some(date) }
}
