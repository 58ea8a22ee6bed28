//! Codex's `history.jsonl` and `session_index.jsonl`.

use super::Codex;
use crate::{Lists, Object, lists::Listed};

impl Lists for Codex {
    fn typed(&self, record: &Object<'_>) -> Listed {
        Listed {
            session_id: record.get("session_id").text().into_owned(),
            folder: String::new(),
            at: record.get("ts").time(),
            text: record.get("text").text().into_owned(),
        }
    }

    fn titled(&self, _path: &str, record: &Object<'_>) -> Listed {
        Listed {
            session_id: record.get("id").text().into_owned(),
            folder: String::new(),
            at: record.get("updated_at").time(),
            text: record.get("thread_name").text().into_owned(),
        }
    }

    fn names_folders(&self) -> bool {
        false
    }

    /// The list does not say who named a session.
    fn lists_chosen_titles(&self) -> bool {
        false
    }
}
