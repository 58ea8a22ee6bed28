//! Codex: `sessions/<date>/rollout-<time>-<session>.jsonl`.

mod event;
mod files;
mod hooks;
mod item;
mod lists;
pub(crate) mod patch;
mod prompt;
mod reader;
mod replay;
mod reports;
mod resume;
mod tools;
mod wiring;
mod wrappers;

use std::path::PathBuf;

use recall_model::{FileEdit, Segment, ToolCall};

use crate::{
    Description, Format, Head, Hooks, Lists, Object, RecordShape, Resume, ShellOutput, Surroundings, Transcripts,
    Wiring, Worktrees,
    parse::RecordReader,
    resume::words,
    tools::{Input, Tools},
};

pub struct Codex;

impl Description for Codex {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".codex"))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("CODEX_HOME")
    }

    fn mark(&self) -> Option<&'static str> {
        Some("CODEX_THREAD_ID")
    }

    fn format(&self) -> Format<'_> {
        Format::Transcripts(self)
    }

    fn tools(&self) -> &dyn Tools {
        self
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["codex", prompt]))
    }

    fn worktrees(&self) -> Option<Worktrees> {
        Some(Worktrees::ById { folder: ".codex" })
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

impl Transcripts for Codex {
    fn wrote(&self, record: &Object<'_>) -> bool {
        match record.kind().as_ref() {
            "session_meta" | "response_item" | "event_msg" => true,
            "" => reader::is_bare_header(record),
            _ => false,
        }
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        reader::new(path, head)
    }

    fn shape(&self) -> &'static RecordShape {
        &RecordShape::COMMON
    }
}

impl Tools for Codex {
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        tools::call(name, input)
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        tools::edits(name, input)
    }
}
