//! Prompts on their way into the library: one file each, so that no database need be working.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_config::{DataFolder, dates, private};
use recall_model::{Agent, MINUTE, Millis, TurnId};
use serde::{Deserialize, Serialize};

/// The extension of a prompt that is ready for the library.
const READY: &str = "json";
/// The extension of a prompt whose transcript has yet to appear.
const AWAITING: &str = "awaiting";
/// The extension of a file that could not be understood.
const UNREADABLE: &str = "unreadable";

/// An agent that keeps a transcript has begun it by then.
const LONGEST_WAIT_FOR_TRANSCRIPT: Millis = 10 * MINUTE;

/// A prompt as the hook caught it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caught {
    pub agent: Agent,
    pub session_id: String,
    pub cwd: String,
    pub prompt_id: Option<String>,
    pub at: Millis,
    pub text: String,
    /// A transcript that must appear before the prompt is kept, since the session may have asked for no record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<PathBuf>,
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
        let extension = if prompt.awaits.is_some() { AWAITING } else { READY };
        let path = self.0.join(format!("{name}.{extension}"));
        private::write(&path, &serde_json::to_vec(prompt)?)?;
        Ok(Spooled { path, id: TurnId::of_hook(&name) })
    }

    /// Lets in the prompts whose transcript has appeared, and drops those whose transcript never will.
    /// `ended` is the transcript of a session which has just ended.
    pub fn settle(&self, ended: Option<&Path>) -> io::Result<()> {
        for file in self.with_extension(AWAITING)? {
            let Some(Caught { awaits: Some(transcript), at, .. }) = file.read()? else { continue };
            if transcript.exists() {
                private::if_present(fs_err::rename(&file.path, file.path.with_extension(READY)))?;
            } else if ended == Some(&transcript) || dates::now() - at > LONGEST_WAIT_FOR_TRANSCRIPT {
                file.remove()?;
            }
        }
        Ok(())
    }

    /// Oldest first.
    pub fn waiting(&self) -> io::Result<Vec<Spooled>> {
        self.with_extension(READY)
    }

    /// Files that could not be understood, and were set aside.
    pub fn unreadable(&self) -> io::Result<Vec<Spooled>> {
        self.with_extension(UNREADABLE)
    }

    fn with_extension(&self, extension: &str) -> io::Result<Vec<Spooled>> {
        let mut files = Vec::new();
        for path in private::list(&self.0)? {
            if path.extension() == Some(extension.as_ref())
                && let Some(name) = path.file_stem()
            {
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
        let name = self.path.file_stem()?.to_str()?;
        let time = name.split('-').next()?;
        time.parse().ok()
    }

    /// `None` if another process took it, or if it is unreadable: it is then set aside.
    pub fn read(&self) -> io::Result<Option<Caught>> {
        let Some(bytes) = private::if_present(fs_err::read(&self.path))? else { return Ok(None) };
        let prompt = serde_json::from_slice(&bytes).ok();
        if prompt.is_none() {
            fs_err::rename(&self.path, self.path.with_extension(UNREADABLE))?;
        }
        Ok(prompt)
    }

    pub(crate) fn remove(&self) -> io::Result<()> {
        private::remove(&self.path)
    }
}
