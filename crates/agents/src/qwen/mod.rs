//! Qwen Code: `projects/<folder>/chats/<session>.jsonl`. Its first releases wrote Gemini CLI's chats.

mod chats;
mod reader;
mod wiring;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, Hooks, Revive, ShellOutput, Surroundings, Wiring, gemini,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    resume::words,
    tools::Tools,
};

pub struct Qwen;

impl Description for Qwen {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".qwen"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &gemini::tools::TOOLS
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("QWEN_HOME")
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable("QWEN_RUNTIME_DIR").or_else(|| around.folder_variable("QWEN_HOME"))
    }

    fn mark(&self) -> Option<&'static str> {
        Some("QWEN_CODE")
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["qwen", "--prompt-interactive", prompt]))
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        gemini::tools::shell_output(result)
    }

    fn instructions_file(&self) -> &'static str {
        "QWEN.md"
    }

    fn revive(&self) -> Option<&dyn Revive> {
        Some(self)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }
}

impl Journals for Qwen {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        [chats::stores(home, disk), gemini::chats::stores(home, disk)].concat()
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        chats::recognises(path, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        let is_early = store.name().starts_with("session-");
        keeper.keep(if is_early { gemini::chats::session(store, disk)? } else { chats::session(store, disk)? })
    }

    fn side_files(&self, store: &Store, disk: &dyn Disk) -> Vec<PathBuf> {
        let Some(projects) = store.path.ancestors().find(|folder| folder.ends_with("projects")) else {
            return Vec::new();
        };
        disk.list(&projects.with_file_name("tmp")).iter().map(|project| project.join("logs.json")).collect()
    }

    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        let is_early = turn.iter().all(|line| line.kind != chats::RECORD);
        if is_early { gemini::reader::reader(turn) } else { Box::new(reader::read) }
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }

    fn watched(&self) -> &'static [&'static str] {
        &["projects"]
    }
}
