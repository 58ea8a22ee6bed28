//! Claude Code: `projects/<folder>/<session>.jsonl`, and subagents in files of their own.

mod answers;
mod assistant;
mod file_history;
mod files;
mod hooks;
mod lists;
mod prompt;
mod queue;
mod reader;
mod result;
mod resume;
mod tools;
mod user;
mod wiring;
mod wrappers;

use std::path::PathBuf;

use recall_model::{FileEdit, ToolCall};

use crate::{
    Description, Files, Head, Home, Hooks, Lists, Object, RecordShape, Resume, ShellOutput, Surroundings, Wiring,
    Worktrees, parse::RecordReader, tools::Input,
};

pub use files::project_folder;

pub struct Claude;

impl Description for Claude {
    fn home(&self) -> Home {
        Home { folder: ".claude", variable: "CLAUDE_CONFIG_DIR", mark: "CLAUDECODE" }
    }

    fn wrote(&self, record: &Object<'_>) -> bool {
        record.has("parentUuid") || (record.has("sessionId") && record.has("type"))
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        let settings = [Some(around.home().join(".config")), around.folder_variable("XDG_CONFIG_HOME")];
        let homes = settings.into_iter().flatten().map(|folder| folder.join("claude"));
        homes.filter(|home| around.exists(&home.join("projects"))).collect()
    }

    fn worktrees(&self) -> Option<Worktrees> {
        Some(Worktrees::InRepository { folder: ".claude" })
    }

    fn files(&self) -> &dyn Files {
        self
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        reader::new(path, head)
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

    fn tool_call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        tools::call(name, input)
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        tools::edits(name, input)
    }

    fn shape(&self) -> &'static RecordShape {
        &RecordShape::COMMON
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
