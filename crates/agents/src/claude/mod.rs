//! Claude Code: `projects/<folder>/<session>.jsonl`, and subagents in files of their own.

mod answers;
mod assistant;
mod file_history;
mod files;
mod hooks;
mod lists;
mod prompt;
mod queue;
pub(crate) mod reader;
mod result;
mod resume;
pub(crate) mod tools;
mod user;
mod wiring;
mod wrappers;

use std::path::PathBuf;

use recall_model::{FileEdit, ToolCall};

use crate::{
    Description, Format, Head, Hooks, Lists, Object, RecordShape, Resume, ShellOutput, Surroundings, Transcripts,
    Wiring, Worktrees,
    parse::RecordReader,
    resume::words,
    tools::{Input, Tools},
};

pub use files::project_folder;

pub struct Claude;

impl Description for Claude {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".claude"))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("CLAUDE_CONFIG_DIR")
    }

    fn mark(&self) -> Option<&'static str> {
        Some("CLAUDECODE")
    }

    fn format(&self) -> Format<'_> {
        Format::Transcripts(self)
    }

    fn tools(&self) -> &dyn Tools {
        self
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["claude", prompt]))
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        let settings = [Some(around.home().join(".config")), around.folder_variable("XDG_CONFIG_HOME")];
        let homes = settings.into_iter().flatten().map(|folder| folder.join("claude"));
        homes.filter(|home| around.exists(&home.join("projects"))).collect()
    }

    fn worktrees(&self) -> Option<Worktrees> {
        Some(Worktrees::InRepository { folder: ".claude" })
    }

    fn typed_part<'a>(&self, message: &'a str) -> Option<&'a str> {
        wrappers::typed_part(message)
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        tools::shell_output(result)
    }

    fn instructions_file(&self) -> &'static str {
        "CLAUDE.md"
    }

    fn resume(&self) -> Option<&dyn Resume> {
        Some(self)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }

    fn lists(&self) -> Option<&dyn Lists> {
        Some(self)
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }
}

impl Transcripts for Claude {
    fn wrote(&self, record: &Object<'_>) -> bool {
        record.has("parentUuid") || (record.has("sessionId") && record.has("type"))
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        reader::new(path, head)
    }

    fn shape(&self) -> &'static RecordShape {
        &RecordShape::COMMON
    }
}

impl Tools for Claude {
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        tools::call(name, input)
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        tools::edits(name, input)
    }
}
