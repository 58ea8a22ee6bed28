//! Claude Code finds a session only from the folder that it is filed under.

use std::path::PathBuf;

use recall_archive::FileKey;
use recall_model::text::file_name;

use super::{Claude, project_folder};
use crate::{Destination, Resume, resume::words};

impl Resume for Claude {
    fn place(&self, file: &FileKey, to: &Destination<'_>) -> PathBuf {
        if crate::is_backup(file) {
            return to.home.join(file.path());
        }
        // The session may have been filed here before, though its latest copy is from another folder.
        let has_copy_here = to.copies.iter().any(|copy| self.is_filed_under(copy.path(), to.cwd));
        let folder = match filed_under(to.transcript.path()) {
            Some(folder) if to.keeps_place(file) && !has_copy_here => folder.to_owned(),
            _ => project_folder(to.cwd),
        };
        // What follows `projects/<folder>/`.
        let inside = file.path().splitn(3, '/').nth(2).unwrap_or(file_name(file.path()));
        to.home.join(format!("projects/{folder}/{inside}"))
    }

    fn command(&self, session_id: &str, _to: &Destination<'_>) -> Vec<String> {
        words(&["claude", "--resume", session_id])
    }

    fn is_filed_under(&self, path: &str, cwd: &str) -> bool {
        filed_under(path) == Some(&project_folder(cwd))
    }
}

fn filed_under(path: &str) -> Option<&str> {
    path.split('/').nth(1)
}
