//! Aider: `.aider.chat.history.md` in each project, which holds all of that project's sessions. Nothing lists these.

mod history;
mod log;
mod reader;

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, Surroundings,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    tools::Tools,
};

const HISTORY_FILE: &str = ".aider.chat.history.md";

pub struct Aider;

impl Description for Aider {
    fn home(&self, _around: &dyn Surroundings) -> Option<PathBuf> {
        None
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn folder_in_variable(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        around.folder_variable("AIDER_CHAT_HISTORY_FILE")
    }
}

impl Journals for Aider {
    /// A source is a project, or the file itself.
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        let in_folder = home.join(HISTORY_FILE);
        vec![history::store(if disk.exists(&in_folder) { &in_folder } else { home })]
    }

    fn store_in_project(&self, project: &Path, disk: &dyn Disk) -> Option<Store> {
        let path = project.join(HISTORY_FILE);
        (disk.exists(&path) && !is_committed(project, disk)).then(|| history::store(&path))
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        let in_folder = path.join(HISTORY_FILE);
        let path = if disk.exists(&in_folder) { &in_folder } else { path };
        let start = disk.start_of(path);
        start.lines().any(|line| line.starts_with(log::SESSION_START)).then(|| history::store(path))
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        history::gather(store, disk, keeper)
    }

    fn side_files(&self, store: &Store, _disk: &dyn Disk) -> Vec<PathBuf> {
        vec![store.path.with_file_name(history::INPUTS_FILE)]
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        reader::reader()
    }
}

/// Many public repositories hold their author's history, which is not that of whoever cloned them.
fn is_committed(project: &Path, disk: &dyn Disk) -> bool {
    let index = disk.around().read(&project.join(".git/index"), u64::MAX).unwrap_or_default();
    memchr::memmem::find(&index, HISTORY_FILE.as_bytes()).is_some()
}
