//! Gemini CLI: `tmp/<project>/chats/session-….jsonl`, or `.json` in older releases. It deletes them after 30 days.

pub(crate) mod chats;
mod logs;
mod messages;
mod projects;
pub(crate) mod reader;
mod revive;
pub(crate) mod tools;
mod wiring;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, Hooks, Revive, ShellOutput, Surroundings, Wiring,
    homes::existing,
    journal::{Disk, Holds, Journals, Keeper, Line, LineReader, Store},
    resume::words,
    tools::Tools,
};

pub struct Gemini;

impl Description for Gemini {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".gemini"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &tools::TOOLS
    }

    /// Its variable stands for the person's home.
    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.folder_variable("GEMINI_CLI_HOME")?.join(".gemini"))
    }

    /// Where it writes inside the sandbox of macOS.
    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        existing([around.home().join(".cache/.gemini")], around)
    }

    fn mark(&self) -> Option<&'static str> {
        Some("GEMINI_CLI")
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["gemini", "--prompt-interactive", prompt]))
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        tools::shell_output(result)
    }

    fn instructions_file(&self) -> &'static str {
        "GEMINI.md"
    }

    fn typed_part<'a>(&self, message: &'a str) -> Option<&'a str> {
        messages::typed_part(message)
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

impl Journals for Gemini {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        [chats::stores(home, disk), logs::stores(home, disk)].concat()
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        chats::recognises(path, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        if store.holds == Holds::One {
            keeper.keep(chats::session(store, disk)?)
        } else {
            logs::gather(store, disk, keeper)
        }
    }

    fn side_files(&self, store: &Store, disk: &dyn Disk) -> Vec<PathBuf> {
        let checkpoints = disk.list_ending(store.above(2), ".json");
        [vec![store.path.with_extension("json")], checkpoints].concat()
    }

    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        reader::reader(turn)
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }

    fn watched(&self) -> &'static [&'static str] {
        &["tmp"]
    }
}
