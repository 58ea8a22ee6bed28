//! Kilo Code: now OpenCode under another name, and before April 2026 an extension like Roo Code.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, McpFile, Revival, Revive, SavedPrompt, ShellOutput, Surroundings, Wiring,
    cline::tasks,
    editors,
    homes::in_xdg_settings,
    journal::{Disk, Holds, Journals, Keeper, KeptSession, Line, LineReader, Store},
    opencode,
    resume::words,
    toolbox::Toolbox,
    tools::Tools,
};

const PROGRAM: &str = "kilo";
/// Those of both its forms.
const TOOLS: Toolbox = Toolbox {
    shells: &["bash", tasks::SHELL],
    reads: &["read", "readFile"],
    writes: &["write", "newFileCreated"],
    patches: &["apply_patch", "patch", "editedExistingFile", "appliedDiff"],
    subagents: &["task", "newTask"],
    ..opencode::TOOLS
};

pub struct Kilo;

impl Description for Kilo {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".local/share").join(PROGRAM))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.folder_variable("XDG_DATA_HOME")?.join(PROGRAM))
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        editors::extension_folders(&["kilocode.kilo-code"], around)
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&[PROGRAM, "--prompt", prompt]))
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

impl Journals for Kilo {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        [opencode::stores(home, PROGRAM, disk), tasks::stores(home, disk)].concat()
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        if store.holds == Holds::One {
            tasks::gather(store, disk, keeper)
        } else {
            opencode::gather(store, disk, keeper)
        }
    }

    fn side_files(&self, store: &Store, disk: &dyn Disk) -> Vec<PathBuf> {
        [opencode::json_files::side_files(store, disk), tasks::side_files(store)].concat()
    }

    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        if tasks::is_of_task(turn) { tasks::reader(turn) } else { opencode::reader() }
    }

    fn records_results(&self, turn: &[&Line<'_>]) -> bool {
        !tasks::is_of_task(turn)
    }
}

impl Revive for Kilo {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        opencode::revive::command(PROGRAM, session)
    }

    fn revival(&self, session: &KeptSession<'_>, cwd: &str) -> Option<Revival> {
        Some(opencode::revive::import(PROGRAM, session, cwd))
    }
}

impl Wiring for Kilo {
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        in_xdg_settings(PROGRAM, around)
    }

    fn mcp_file(&self, home: &Path, around: &dyn Surroundings) -> McpFile {
        opencode::wiring::mcp_file(home, PROGRAM, around)
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("use the {name} skill"))
    }
}
