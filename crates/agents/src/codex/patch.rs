//! Codex's patch text: `*** Begin Patch`, a section per file, `*** End Patch`.

use recall_model::{Change, FileEdit};

pub const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";

pub fn edits(text: &str) -> Vec<FileEdit> {
    let Some((_, patch)) = text.split_once(BEGIN) else { return Vec::new() };
    let mut edits = Vec::new();
    for line in patch.lines().take_while(|line| !line.starts_with(END)) {
        if let Some(directive) = line.strip_prefix("*** ") {
            follow_directive(directive, &mut edits);
        } else if let Some(edit) = edits.last_mut() {
            add_line(line, &mut edit.change);
        }
    }
    edits
}

/// A directive, such as `Add File: src/a.rs`, starts a file's section or moves that file.
fn follow_directive(directive: &str, edits: &mut Vec<FileEdit>) {
    let Some((verb, path)) = directive.split_once(": ") else { return };
    let path = path.trim().to_owned();
    match verb {
        "Add File" => edits.push(FileEdit { path, change: Change::Write { content: String::new() } }),
        "Update File" => edits.push(FileEdit { path, change: Change::Patch { diff: String::new() } }),
        "Delete File" => edits.push(FileEdit { path, change: Change::Delete }),
        "Move to" => {
            if let Some(moved) = edits.last_mut() {
                moved.path = path;
            }
        }
        _ => {}
    }
}

fn add_line(line: &str, change: &mut Change) {
    match change {
        Change::Write { content } => {
            content.push_str(line.strip_prefix('+').unwrap_or(line));
            content.push('\n');
        }
        Change::Patch { diff } => {
            diff.push_str(line);
            diff.push('\n');
        }
        _ => {}
    }
}
