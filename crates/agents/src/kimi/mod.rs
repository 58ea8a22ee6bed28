//! Kimi Code: `sessions/<workspace>/<session>/`, with `state.json` and a `wire.jsonl` for each of its agents.

mod reader;
mod wire;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, McpFile, Revive, SavedPrompt, ShellOutput, Surroundings, Wiring,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    tools::Tools,
};

pub struct Kimi;

impl Description for Kimi {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".kimi-code"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some("KIMI_CODE_HOME")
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
}

impl Journals for Kimi {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        wire::stores(home, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        keeper.keep(wire::session(store, disk)?)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(reader::read)
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }

    fn watched(&self) -> &'static [&'static str] {
        &["sessions"]
    }
}

/// It gets no hook, since whatever one prints is shown to the person as well.
impl Wiring for Kimi {
    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join("mcp.json"))
    }

    fn skill(&self, _home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::shared_skill(name, format!("/skill:{name}"), around)
    }
}
