//! Crush: a SQLite database inside each project. Its home only lists those.

mod database;
mod reader;

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_config::Platform;
use serde_json::json;

use crate::{
    Description, Format, McpFile, Revive, SavedPrompt, ShellOutput, Surroundings, Wiring,
    homes::{in_xdg_settings, moved_data_folder},
    journal::{Disk, Journals, Keeper, KeptSession, Line, LineReader, Store, raw},
    resume::words,
    tools::Tools,
};

pub struct Crush;

impl Description for Crush {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        let data = if around.platform() == Platform::Windows { "AppData/Local" } else { ".local/share" };
        Some(around.home().join(data).join("crush"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        let data = around.folder_variable("XDG_DATA_HOME").or_else(|| moved_data_folder(around));
        around.folder_variable("CRUSH_GLOBAL_DATA").or_else(|| Some(data?.join("crush")))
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

impl Journals for Crush {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        let list = disk.start_of(&home.join("projects.json"));
        let mut stores = Vec::new();
        for project in raw::lenient(&list).get("projects").array() {
            let folder = PathBuf::from(project.get("path").text().as_ref());
            let data = folder.join(project.get("data_dir").text().as_ref());
            let after_move = || store_of(&folder, &in_present_home(&data, disk.around())?, disk);
            stores.extend(store_of(&folder, &data, disk).or_else(after_move));
        }
        stores
    }

    fn store_in_project(&self, project: &Path, disk: &dyn Disk) -> Option<Store> {
        store_of(project, &project.join(".crush"), disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        database::gather(store, disk, keeper)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(reader::read)
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }
}

fn store_of(project: &Path, data: &Path, disk: &dyn Disk) -> Option<Store> {
    let store = Store::database(data.join("crush.db"), disk)?;
    Some(Store { project: Some(project.display().to_string()), ..store })
}

/// The list keeps its paths when a home is renamed, or is copied to another computer.
fn in_present_home(path: &Path, around: &dyn Surroundings) -> Option<PathBuf> {
    let from_name = path.strip_prefix("/home").or_else(|_| path.strip_prefix("/Users")).ok()?;
    let inside: PathBuf = from_name.components().skip(1).collect();
    Some(around.home().join(inside))
}

impl Revive for Crush {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        Some(words(&["crush", "--session", session.id]))
    }

    fn needs_own_folder(&self) -> bool {
        true
    }
}

impl Wiring for Crush {
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        in_xdg_settings("crush", around)
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::under(home.join("crush.json"), "mcp", json!({ "type": "stdio", "command": "", "args": [] }))
    }

    fn skill(&self, _home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::shared_skill(name, format!("use the {name} skill"), around)
    }
}
