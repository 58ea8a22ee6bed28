//! VS Code's chat, as with GitHub Copilot: a file for each session in its workspace's storage.

mod mutations;
mod reader;
mod sessions;

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::{
    Description, Format, Hooks, McpFile, Object, SavedPrompt, Surroundings, Wiring, copilot,
    editors::{self, CURSOR, VS_CODE},
    hooks::prompt_payload,
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    tools::Tools,
};

pub struct VsCode;

impl Description for VsCode {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        editors::usual_user_folder(VS_CODE, around)
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &reader::TOOLS
    }

    fn moved_home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        editors::moved_user_folder(VS_CODE, around)
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        let mut folders = editors::user_folders(around);
        folders.retain(|user| !user.ends_with(Path::new(CURSOR).join("User")));
        folders
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }

    fn hooks(&self) -> Option<&dyn Hooks> {
        Some(self)
    }
}

impl Journals for VsCode {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        sessions::stores(home, disk)
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        sessions::recognises(path, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        sessions::gather(store, disk, keeper)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(|line, out| match line.kind.as_ref() {
            sessions::REQUEST => reader::read_request(line, out),
            sessions::REPLY => reader::read_reply(line.record, out),
            _ => copilot::reader::read(line, out),
        })
    }
}

/// It gets no hook of its own, since it runs those of Claude Code and Copilot CLI.
impl Wiring for VsCode {
    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::under(home.join("mcp.json"), "servers", json!({ "type": "stdio", "command": "", "args": [] }))
    }

    fn skill(&self, _home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::shared_skill(name, format!("/{name}"), around)
    }
}

impl Hooks for VsCode {
    fn sent_as_guest(&self, payload: &Object<'_>) -> bool {
        payload.get("transcript_path").text().split(['/', '\\']).any(|part| part == "workspaceStorage")
    }

    fn translate(&self, payload: &Object<'_>) -> Option<Value> {
        let session_id = payload.get("session_id").string().or_else(|| payload.get("sessionId").string())?;
        Some(prompt_payload(&session_id, &payload.get("cwd").text(), &payload.get("prompt").text()))
    }
}
