//! pi: `sessions/<folder>/<time>_<session>.jsonl`. It has no hooks, so `recall.ts` sends its events.

mod files;
mod reader;
mod resume;
mod subagents;
mod tools;
mod wiring;

use std::path::{Path, PathBuf};

use recall_model::{FileEdit, ToolCall};

use crate::{
    Description, Format, Head, Object, RecordShape, Resume, ShellOutput, Surroundings, Transcripts, Wiring,
    parse::RecordReader,
    resume::words,
    tools::{Input, Tools},
};

pub struct Pi;

impl Description for Pi {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".pi/agent"))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("PI_CODING_AGENT_DIR")
    }

    fn mark(&self) -> Option<&'static str> {
        Some("PI_CODING_AGENT")
    }

    fn format(&self) -> Format<'_> {
        Format::Transcripts(self)
    }

    fn tools(&self) -> &dyn Tools {
        self
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["pi", prompt]))
    }

    fn folder_in_variable(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable("PI_CODING_AGENT_SESSION_DIR")
    }

    fn folder_in_settings(&self, home: &Path, around: &dyn Surroundings) -> Option<PathBuf> {
        let bytes = around.read(&home.join("settings.json"), u64::MAX)?;
        let settings: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
        let setting = settings.get("sessionDir")?.as_str()?;
        let folder = around.expand(Path::new(setting));
        folder.is_absolute().then_some(folder)
    }

    fn is_flat(&self, folder: &Path, around: &dyn Surroundings) -> bool {
        let signs_of_a_home = ["sessions", "settings.json", "auth.json"];
        !signs_of_a_home.iter().any(|name| around.exists(&folder.join(name)))
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        tools::shell_output(result)
    }

    fn resume(&self) -> Option<&dyn Resume> {
        Some(self)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }
}

impl Transcripts for Pi {
    fn wrote(&self, record: &Object<'_>) -> bool {
        record.kind() == "session" && record.has("id")
    }

    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader> {
        reader::new(path, head)
    }

    fn shape(&self) -> &'static RecordShape {
        &RecordShape::COMMON
    }
}

impl Tools for Pi {
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        tools::call(name, input)
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        tools::edits(name, input)
    }
}
