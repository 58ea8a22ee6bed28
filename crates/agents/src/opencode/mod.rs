//! OpenCode: a SQLite database, or before 1.2 a JSON file for each of its rows. The database holds sign-ins too.

mod conversation;
mod database;
pub(crate) mod json_files;
mod reader;
pub(crate) mod revive;
pub(crate) mod wiring;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, Hooks, Revive, Surroundings, Wiring,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    resume::words,
    tools::Tools,
};

pub(crate) use reader::{TOOLS, reader};

pub struct OpenCode;

impl Description for OpenCode {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(".local/share/opencode"))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.folder_variable("XDG_DATA_HOME")?.join("opencode"))
    }

    fn folder_in_variable(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        let database = PathBuf::from(around.variable("OPENCODE_DB")?);
        database.parent().filter(|folder| folder.is_absolute()).map(Path::to_owned)
    }

    fn mark(&self) -> Option<&'static str> {
        Some("OPENCODE")
    }

    fn start_command(&self, prompt: &str) -> Option<Vec<String>> {
        Some(words(&["opencode", "--prompt", prompt]))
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

impl Journals for OpenCode {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        let mut stores = stores(home, "opencode", disk);
        let named = disk.around().variable("OPENCODE_DB").map(|name| home.join(name));
        stores.extend(named.and_then(|path| Store::database(path, disk)));
        stores
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        gather(store, disk, keeper)
    }

    fn side_files(&self, store: &Store, disk: &dyn Disk) -> Vec<PathBuf> {
        json_files::side_files(store, disk)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        reader()
    }

    fn records_results(&self, _turn: &[&Line<'_>]) -> bool {
        true
    }
}

impl Hooks for OpenCode {}

/// `program` is OpenCode, or a relative. Each of its release channels has a database.
pub(crate) fn stores(home: &Path, program: &str, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = database::stores(home, program, disk);
    stores.extend(json_files::stores(home, disk));
    stores
}

pub(crate) fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    if store.above(1).ends_with("storage/session") {
        json_files::gather(store, disk, keeper)
    } else {
        database::gather(store, disk, keeper)
    }
}
