//! Zed: `threads/threads.db`, with one compressed row for each thread. Its messages have no times.

mod reader;
mod threads;

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_config::Platform;
use serde_json::json;

use crate::{
    Description, Format, McpFile, SavedPrompt, ShellOutput, Surroundings, Wiring,
    homes::{existing, in_xdg_settings, moved_data_folder},
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    tools::Tools,
};

const FOLDERS: [(Platform, &str); 3] = [
    (Platform::Linux, ".local/share/zed"),
    (Platform::MacOs, "Library/Application Support/Zed"),
    (Platform::Windows, "AppData/Local/Zed"),
];

pub struct Zed;

impl Description for Zed {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        let (_, folder) = FOLDERS.iter().find(|(platform, _)| *platform == around.platform())?;
        Some(around.home().join(folder))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        let name = if around.platform() == Platform::Windows { "Zed" } else { "zed" };
        Some(moved_data_folder(around)?.join(name))
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        existing(FOLDERS.map(|(_, folder)| around.home().join(folder)), around)
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        reader::shell_output(result)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }
}

impl Journals for Zed {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        Store::database(home.join("threads/threads.db"), disk).into_iter().collect()
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        threads::gather(store, disk, keeper)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(reader::read)
    }

    fn watched(&self) -> &'static [&'static str] {
        &["threads"]
    }
}

impl Wiring for Zed {
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        match around.platform() {
            Platform::Linux => in_xdg_settings("zed", around),
            Platform::MacOs => around.home().join(".config/zed"),
            Platform::Windows => around.home().join("AppData/Roaming/Zed"),
        }
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::under(home.join("settings.json"), "context_servers", json!({ "command": "", "args": [], "env": {} }))
    }

    fn skill(&self, _home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::shared_skill(name, format!("use the {name} skill"), around)
    }
}
