//! Cowork, the local agent of Claude Desktop. Each task runs Claude Code in a sandbox, with a home of its own.

mod tasks;

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_model::{FileEdit, ToolCall};

use crate::{
    Description, Format, Purpose, ShellOutput, Surroundings, claude,
    homes::{application_folder, application_folders, existing, moved_application_folder},
    journal::{Disk, Journals, Keeper, Line, LineReader, Store, Use},
    parse::{RecordReader, Verdict},
    tools::{Input, Tools},
};

const SESSIONS: &str = "Claude/local-agent-mode-sessions";
/// Where an app from the Microsoft Store keeps what others keep in `%APPDATA%`.
const STORE_APP: &str = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming";

pub struct Cowork;

impl Description for Cowork {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(application_folder(around)?.join(SESSIONS))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        self
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(moved_application_folder(around)?.join(SESSIONS))
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        let bases = application_folders(around).into_iter().chain([around.home().join(STORE_APP)]);
        existing(bases.map(|base| base.join(SESSIONS)), around)
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        claude::tools::shell_output(result)
    }
}

impl Journals for Cowork {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        tasks::stores(home, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        keeper.keep(tasks::session(store, disk)?)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        let mut reader = claude::reader::sandboxed();
        Box::new(move |line, out| {
            let record = line.record.object();
            let verdict = if line.subagent.is_empty() {
                reader.read(&record, out)
            } else {
                claude::reader::read_step(&record, out)
            };
            match (verdict, reader.purpose(&record)) {
                (Verdict::Unknown(kind), _) => Use::Unknown(kind),
                (Verdict::Used, Purpose::Conversation) => Use::Conversation,
                (Verdict::Used, Purpose::Summary { .. }) => Use::Summary,
                _ => Use::Bookkeeping,
            }
        })
    }
}

impl Tools for Cowork {
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        if name == "mcp__workspace__bash" { input.shell() } else { claude::tools::call(name, input) }
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        claude::tools::edits(name, input)
    }
}
