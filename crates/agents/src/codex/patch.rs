//! Codex's patch text: `*** Begin Patch`, a section per file, `*** End Patch`.

use recall_model::{Change, FileEdit};

pub const BEGIN: &str = "*** Begin Patch";

pub fn edits(text: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    let patch = text.split_once(BEGIN).map_or("", |(_, patch)| patch);
    for line in patch.lines().take_while(|line| !line.starts_with("*** End Patch")) {
        if let Some(directive) = line.strip_prefix("*** ") {
            let (verb, path) = directive.split_once(": ").unwrap_or_default();
            let path = path.trim().to_owned();
            match (verb, edits.last_mut()) {
                ("Add File", _) => edits.push(FileEdit { path, change: Change::Write { content: String::new() } }),
                ("Update File", _) => edits.push(FileEdit { path, change: Change::Patch { diff: String::new() } }),
                ("Delete File", _) => edits.push(FileEdit { path, change: Change::Delete }),
                ("Move to", Some(moved)) => moved.path = path,
                _ => {}
            }
            continue;
        }
        match edits.last_mut().map(|edit| &mut edit.change) {
            Some(Change::Write { content }) => content.extend([line.strip_prefix('+').unwrap_or(line), "\n"]),
            Some(Change::Patch { diff }) => diff.extend([line, "\n"]),
            _ => {}
        }
    }
    edits
}
