//! GitHub Copilot CLI: `session-state/<session>/events.jsonl`. A rewind replaces the file with a shorter one.

pub(crate) mod events;
pub(crate) mod reader;
mod wiring;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, Hooks, Revive, ShellOutput, Surroundings, Wiring,
    homes::existing,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    resume::words,
    tools::Tools,
};

pub struct Copilot;

impl Description for Copilot {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".copilot"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("COPILOT_HOME")
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        existing(around.folder_variable("XDG_STATE_HOME").map(|state| state.join(".copilot")), around)
    }

    fn mark(&self) -> Option<&'static str> {
        Some("COPILOT_CLI")
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["copilot", "--interactive", prompt]))
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        reader::shell_output(result)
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

impl Journals for Copilot {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        events::stores(home, disk)
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        events::recognises(path, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        keeper.keep(events::session(store, disk)?)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(reader::read)
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }

    fn watched(&self) -> &'static [&'static str] {
        &["session-state"]
    }
}
