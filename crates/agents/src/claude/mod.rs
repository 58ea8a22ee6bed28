//! Claude Code: `projects/<folder>/<session>.jsonl`, and subagents in files of their own.

mod assistant;
mod files;
mod hooks;
mod lists;
mod reader;
mod result;
mod resume;
mod tools;
mod user;
mod wiring;

use recall_model::{FileEdit, ToolCall};

use crate::{
    Description, Files, Head, Home, Hooks, Lists, Object, RecordShape, Resume, Wiring, Worktrees, parse::RecordReader,
    tools::Input,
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

    fn worktrees(&self) -> Option<Worktrees> {
        Some(Worktrees::InRepository { folder: ".claude" })
    }

    fn files(&self) -> &dyn Files {
        self
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        reader::new(path, head)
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
