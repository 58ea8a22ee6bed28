//! Cursor: the editor's database, the command line's, and transcripts that repeat both with less in them.
//!
//! These give one prompt different ids, or none, so a prompt is known by its chat and its text.

mod blob_store;
mod bubbles;
mod editor;
mod messages;
mod transcripts;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::{
    Description, Format, Hooks, McpFile, Object, Revive, SavedPrompt, Surroundings, Wiring,
    editors::{self, CURSOR},
    hooks::prompt_payload,
    journal::{Disk, Journals, Keeper, KeptSession, Line, LineReader, Store, Use},
    resume::words,
    toolbox::Toolbox,
    tools::Tools,
};

const FOLDER: &str = ".cursor";
const TOOLS: Toolbox = Toolbox {
    shells: &["run_terminal_cmd", "run_terminal_command_v2", "Shell"],
    reads: &["read_file", "read_file_v2", "Read", "ReadFile"],
    writes: &["write", "Write"],
    replacements: &["search_replace", "StrReplace", "MultiEdit"],
    patches: &["apply_patch", "ApplyPatch", "edit_file", "edit_file_v2"],
    subagents: &["task_v2", "Task"],
    ..Toolbox::EMPTY
};

pub struct Cursor;

impl Description for Cursor {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(around.home().join(FOLDER))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &TOOLS
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        editors::user_folders_of(CURSOR, around)
    }

    fn folder_in_variable(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        editors::moved_user_folder(CURSOR, around)
    }

    fn mark(&self) -> Option<&'static str> {
        Some("CURSOR_AGENT")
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

impl Journals for Cursor {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        [editor::stores(home, disk), blob_store::stores(home, disk), transcripts::stores(home, disk)].concat()
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        match store.name() {
            editor::FILE => editor::gather(store, disk, keeper),
            blob_store::FILE => keeper.keep(blob_store::session(store, disk)?),
            _ => transcripts::gather(store, disk, keeper),
        }
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(|line, out| match line.kind.as_ref() {
            bubbles::BUBBLE => bubbles::read(line, out),
            messages::STORED | messages::TRANSCRIBED => messages::read(line, out),
            kind => Use::Unknown(kind.to_owned()),
        })
    }
}

impl Revive for Cursor {
    /// Only a chat of the command line can be opened from outside.
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        session.has(messages::STORED).then(|| words(&["cursor-agent", "--resume", session.id]))
    }

    fn needs_own_folder(&self) -> bool {
        true
    }
}

/// It gets no hook of its own, since it runs those in Claude Code's settings too.
impl Wiring for Cursor {
    fn settings_folder(&self, _history: &Path, around: &dyn Surroundings) -> PathBuf {
        around.home().join(FOLDER)
    }

    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join("mcp.json"))
    }

    fn skill(&self, home: &Path, name: &str, _around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::skill(home, name, format!("/{name}"))
    }
}

impl Hooks for Cursor {
    fn sent_as_guest(&self, payload: &Object<'_>) -> bool {
        payload.has("cursor_version") || payload.get("transcript_path").text().contains(transcripts::FOLDER)
    }

    fn translate(&self, payload: &Object<'_>) -> Option<Value> {
        let chat = payload.get("conversation_id").string().or_else(|| payload.get("session_id").string())?;
        let opened = payload.get("workspace_roots").array().first().map(|root| root.text());
        let folder = opened.unwrap_or_else(|| payload.get("cwd").text());
        let mut translated = prompt_payload(&chat, &folder, &payload.get("prompt").text());
        // It would show nobody a warning.
        translated["headless"] = true.into();
        Some(translated)
    }

    fn context_answer(&self, _event: &str, _context: &str) -> Option<Value> {
        None
    }
}
