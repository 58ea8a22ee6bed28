//! pi resumes a session by the path of its transcript.

use std::path::PathBuf;

use recall_archive::FileKey;
use recall_model::text::file_name;

use super::Pi;
use crate::{Destination, Resume, resume::words};

impl Resume for Pi {
    fn place(&self, file: &FileKey, to: &Destination<'_>) -> PathBuf {
        let name = file_name(file.path());
        if let Some(folder) = to.flat_folder {
            return folder.join(name);
        }
        if to.keeps_place(file) && file.path().contains('/') {
            return to.home.join(file.path());
        }
        let folder = to.cwd.trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-");
        to.home.join(format!("sessions/--{folder}--/{name}"))
    }

    fn command(&self, _session_id: &str, to: &Destination<'_>) -> Vec<String> {
        // pi insists on the folder in the file's header, unless it forks.
        let flag = if to.has_moved { "--fork" } else { "--session" };
        words(&["pi", flag, &self.place(to.transcript, to).to_string_lossy()])
    }

    fn needs_own_home(&self) -> bool {
        false
    }
}
