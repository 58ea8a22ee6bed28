//! Codex: `sessions/<date>/rollout-<time>-<session>.jsonl`.

mod event;
mod files;
mod hooks;
mod item;
mod lists;
mod patch;
mod prompt;
mod reader;
mod replay;
mod reports;
mod resume;
mod tools;
mod wiring;
mod wrappers;

use recall_model::{FileEdit, Segment, ToolCall};

use crate::{
    Description, Files, Head, Home, Hooks, Lists, Object, RecordShape, Resume, ShellOutput, Wiring, Worktrees,
    parse::RecordReader, tools::Input,
};

pub struct Codex;

impl Description for Codex {
    fn home(&self) -> Home {
        Home { folder: ".codex", variable: "CODEX_HOME", mark: "CODEX_THREAD_ID" }
    }

    fn wrote(&self, record: &Object<'_>) -> bool {
        match record.kind().as_ref() {
            "session_meta" | "response_item" | "event_msg" => true,
            "" => reader::is_bare_header(record),
            _ => false,
        }
    }

    fn worktrees(&self) -> Option<Worktrees> {
        Some(Worktrees::ById { folder: ".codex" })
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

    fn polled_process(&self, call: &Segment) -> Option<String> {
        tools::polled_process(call)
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
