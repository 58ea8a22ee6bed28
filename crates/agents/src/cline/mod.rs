//! Cline: `sessions/` from its command line since version 3, and `tasks/` from its extension. Both are rewritten whole.

mod sessions;
mod task_reader;
mod task_results;
pub(crate) mod tasks;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, McpFile, Revive, SavedPrompt, ShellOutput, Surroundings, Wiring, editors,
    journal::{Disk, Journals, Keeper, KeptSession, Line, LineReader, Store},
    resume::words,
    toolbox::Toolbox,
    tools::Tools,
};

const TOOLS: Toolbox = Toolbox {
    shells: &[tasks::SHELL, sessions::SHELL],
    replacements: &["editor"],
    patches: &["editedExistingFile", "apply_patch"],
    subagents: &["spawn_agent"],
    task_field: &["task"],
    ..tasks::TOOLS
};

pub struct Cline;

impl Description for Cline {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".cline/data"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable("CLINE_DATA_DIR").or_else(|| Some(around.folder_variable("CLINE_DIR")?.join("data")))
    }

    fn folder_in_variable(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable("CLINE_SESSION_DATA_DIR")
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        editors::extension_folders(&["saoudrizwan.claude-dev"], around)
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        tasks::shell_output(result)
    }

    fn revive(&self) -> Option<&dyn Revive> {
        Some(self)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }
}

impl Journals for Cline {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        // The folder that the variable names holds sessions directly.
        [sessions::stores(&home.join("sessions"), disk), sessions::stores(home, disk), tasks::stores(home, disk)]
            .concat()
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        if store.name() == tasks::SHOWN_FILE {
            tasks::gather(store, disk, keeper)
        } else {
            keeper.keep(sessions::session(store, disk)?)
        }
    }

    fn side_files(&self, store: &Store, _disk: &dyn Disk) -> Vec<PathBuf> {
        tasks::side_files(store)
    }

    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        if tasks::is_of_task(turn) { tasks::reader(turn) } else { Box::new(sessions::read) }
    }

    fn watched(&self) -> &'static [&'static str] {
        &["sessions"]
    }
}

impl Revive for Cline {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        session.has(sessions::MESSAGE).then(|| words(&["cline", "--id", session.id]))
    }
}

impl Wiring for Cline {
    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join("settings").join("cline_mcp_settings.json"))
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home.parent().unwrap_or(home), name, format!("/{name}"))
    }
}
