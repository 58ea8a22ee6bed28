//! Prompts on their way into the library: one file each, so that no database need be working.

use std::{io, path::PathBuf};

use recall_model::{Agent, Millis, TurnId};
use serde::{Deserialize, Serialize};

use crate::{DataFolder, private};

/// A prompt as the hook caught it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caught {
    pub agent: Agent,
    pub session_id: String,
    pub cwd: String,
    pub prompt_id: Option<String>,
    pub at: Millis,
    pub text: String,
}

pub struct Spooled {
    path: PathBuf,
    /// From the file's name, so a file that is replayed gives the same prompt again.
    pub id: TurnId,
}

pub struct Spool(PathBuf);

impl Spool {
    pub fn new(folder: &DataFolder) -> Self {
        Self(folder.join("spool"))
    }

    /// The prompt is durable when this returns.
    pub fn put(&self, prompt: &Caught) -> io::Result<Spooled> {
        let name = format!("{}-{}", prompt.at, private::random_hex(8)?);
        let path = self.0.join(format!("{name}.json"));
        private::write(&path, &serde_json::to_vec(prompt)?)?;
        Ok(Spooled { path, id: TurnId::of_hook(&name) })
    }

    /// Oldest first.
    pub fn waiting(&self) -> io::Result<Vec<Spooled>> {
        self.with_extension("json")
    }

    /// Files that could not be understood, and were set aside.
    pub fn unreadable(&self) -> io::Result<Vec<Spooled>> {
        self.with_extension("unreadable")
    }

    fn with_extension(&self, extension: &str) -> io::Result<Vec<Spooled>> {
        let mut files = Vec::new();
        for entry in private::if_present(fs_err::read_dir(&self.0))?.into_iter().flatten() {
            let path = entry?.path();
            if let Some(name) = path.file_stem().filter(|_| path.extension() == Some(extension.as_ref())) {
                files.push(Spooled { id: TurnId::of_hook(&name.to_string_lossy()), path });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }
}

impl Spooled {
    /// When it was spooled.
    pub fn at(&self) -> Option<Millis> {
        self.path.file_stem()?.to_str()?.split('-').next()?.parse().ok()
    }

    /// `None` if another process took it, or if it is unreadable: it is then set aside.
    pub fn read(&self) -> io::Result<Option<Caught>> {
        let Some(bytes) = private::if_present(fs_err::read(&self.path))? else { return Ok(None) };
        let prompt = serde_json::from_slice(&bytes).ok();
        if prompt.is_none() {
            fs_err::rename(&self.path, self.path.with_extension("unreadable"))?;
        }
        Ok(prompt)
    }

    pub(crate) fn remove(&self) -> io::Result<()> {
        private::remove(&self.path)
    }
}
