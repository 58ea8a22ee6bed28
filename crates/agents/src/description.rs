//! What an agent's folder must say of it, and what it may.

use std::path::{Path, PathBuf};

use recall_model::Segment;

use crate::{
    Files, Head, Hooks, Lists, Object, RecordShape, Resume, Revive, ShellOutput, Surroundings, Wiring, Worktrees,
    journal::{self, Journals},
    parse::RecordReader,
    tools::Tools,
};

/// How an agent's history is kept.
#[derive(Clone, Copy)]
pub enum Format<'a> {
    /// Its files only grow, and name their own folders. They are archived byte for byte.
    Transcripts(&'a dyn Transcripts),
    /// Its records are copied into journals.
    Journals(&'a dyn Journals),
}

/// How to read an agent's own files. [`Files`] says which of them are kept.
pub trait Transcripts: Files {
    /// Whether a record could only be this agent's. It tells whose a file is that was imported by name.
    fn wrote(&self, record: &Object<'_>) -> bool;

    /// A reader for the transcript at `path`. It fills in what the path alone tells of `head`.
    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader>;

    /// What must stay of a record when its words are taken out.
    fn shape(&self) -> &'static RecordShape;
}

/// The methods without a body are enough for an agent's history to be kept, searched, exported and forgotten.
pub trait Description: Sync {
    /// Its usual folder. `None` if it keeps its history in projects, or not on this machine.
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf>;

    fn format(&self) -> Format<'_>;

    fn tools(&self) -> &dyn Tools;

    /// The variable whose value is its home.
    fn home_variable(&self) -> Option<&'static str> {
        None
    }

    /// Where variables have moved its home, if any is set.
    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable(self.home_variable()?)
    }

    /// A variable that it sets for the commands that it runs.
    fn mark(&self) -> Option<&'static str> {
        None
    }

    /// The program and its arguments, to start a new session with this prompt.
    fn start_command(&self, _prompt: &str) -> Option<Vec<String>> {
        None
    }

    /// A shell command's result, without the agent's own account of it.
    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        ShellOutput { text: result, ..ShellOutput::default() }
    }

    /// The process that a call asks after, if it asks after one that was left running.
    fn polled_process(&self, _call: &Segment) -> Option<String> {
        None
    }

    /// The file in a project from which the agent takes its standing instructions.
    fn instructions_file(&self) -> &'static str {
        "AGENTS.md"
    }

    /// What a person typed of a message that was sent in their name. `None` if the agent wrote all of it.
    fn typed_part<'a>(&self, message: &'a str) -> Option<&'a str> {
        Some(message)
    }

    /// Its lists of typed lines and of titles, if it keeps any.
    fn lists(&self) -> Option<&dyn Lists> {
        None
    }

    /// How its transcripts are put back.
    fn resume(&self) -> Option<&dyn Resume> {
        None
    }

    /// How a session is put back from its journal.
    fn revive(&self) -> Option<&dyn Revive> {
        None
    }

    /// How to understand the events that it sends to `recall-hook`.
    fn hooks(&self) -> Option<&dyn Hooks> {
        None
    }

    /// Where `recall install` and `recall reuse` write.
    fn wiring(&self) -> Option<&dyn Wiring> {
        None
    }

    /// Where it makes git worktrees.
    fn worktrees(&self) -> Option<Worktrees> {
        None
    }

    /// Folders that other releases, editors or systems use in place of its home. They are only read.
    fn other_homes(&self, _around: &dyn Surroundings) -> Vec<PathBuf> {
        Vec::new()
    }

    /// A folder for transcripts that a variable names, apart from its home.
    fn folder_in_variable(&self, _around: &dyn Surroundings) -> Option<PathBuf> {
        None
    }

    /// A folder for transcripts that the settings in `home` name.
    fn folder_in_settings(&self, _home: &Path, _around: &dyn Surroundings) -> Option<PathBuf> {
        None
    }

    /// Whether `folder` holds transcripts directly, and is not a home.
    fn is_flat(&self, _folder: &Path, _around: &dyn Surroundings) -> bool {
        false
    }
}

impl dyn Description {
    /// What each of its archived files is.
    pub fn files(&self) -> &dyn Files {
        match self.format() {
            Format::Transcripts(transcripts) => transcripts,
            Format::Journals(_) => &journal::JournalFiles,
        }
    }

    pub fn shape(&self) -> &'static RecordShape {
        match self.format() {
            Format::Transcripts(transcripts) => transcripts.shape(),
            Format::Journals(_) => &journal::SHAPE,
        }
    }

    pub fn journals(&self) -> Option<&dyn Journals> {
        match self.format() {
            Format::Transcripts(_) => None,
            Format::Journals(journals) => Some(journals),
        }
    }
}
