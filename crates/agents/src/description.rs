//! What an agent's folder must say of it, and what it may.

use std::path::{Path, PathBuf};

use recall_model::{FileEdit, Segment, ToolCall};

use crate::{
    Files, Head, Home, Hooks, Lists, Object, RecordShape, Resume, ShellOutput, Surroundings, Wiring, Worktrees,
    parse::RecordReader, tools::Input,
};

/// The methods without a body are enough for an agent's history to be kept, searched, exported and forgotten.
pub trait Description: Sync {
    fn home(&self) -> Home;

    /// Which files under its home are kept, and what each is.
    fn files(&self) -> &dyn Files;

    /// Whether a record could only be this agent's. It tells whose a file is that was imported by name.
    fn wrote(&self, record: &Object<'_>) -> bool;

    /// A reader for the transcript at `path`. It fills in what the path alone tells of `head`.
    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader>;

    /// What a call of the tool `name` is.
    fn tool_call(&self, name: &str, input: &Input<'_>) -> ToolCall;

    /// The changes that such a call asks for.
    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit>;

    /// What must stay of a record when its words are taken out.
    fn shape(&self) -> &'static RecordShape;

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

    fn resume(&self) -> Option<&dyn Resume> {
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

    /// Folders that some of its releases used in place of its home.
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
