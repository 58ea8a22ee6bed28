//! An agent's tools as a table, for those whose input has the usual fields.

use recall_model::{Action, Change, FileEdit, ToolCall};

use crate::{
    codex::patch,
    search_replace,
    tools::{Input, Tools, first_of},
};

/// The fields that may hold a patch, or SEARCH and REPLACE blocks.
const PATCH_FIELDS: &[&str] = &["patchText", "patch", "input", "diff", "content"];

/// The names of the tools of each kind.
pub struct Toolbox {
    pub shells: &'static [&'static str],
    pub reads: &'static [&'static str],
    pub writes: &'static [&'static str],
    /// They take an old text and a new one.
    pub replacements: &'static [&'static str],
    /// They take a patch, or SEARCH and REPLACE blocks.
    pub patches: &'static [&'static str],
    pub subagents: &'static [&'static str],
    /// The field that holds a subagent's task.
    pub task_field: &'static [&'static str; 1],
}

impl Toolbox {
    pub const EMPTY: Self = Self {
        shells: &[],
        reads: &[],
        writes: &[],
        replacements: &[],
        patches: &[],
        subagents: &[],
        task_field: &["prompt"],
    };

    pub fn changes_files(&self, name: &str) -> bool {
        self.writes.contains(&name) || self.replacements.contains(&name) || self.patches.contains(&name)
    }
}

impl Tools for Toolbox {
    fn call(&self, name: &str, input: &Input<'_>) -> ToolCall {
        if self.shells.contains(&name) {
            input.shell()
        } else if self.reads.contains(&name) {
            input.doing(Action::Read { path: input.path() })
        } else if self.writes.contains(&name) {
            input.doing(Action::Write)
        } else if self.changes_files(name) {
            input.doing(Action::Edit)
        } else if self.subagents.contains(&name) {
            input.subagent(self.task_field)
        } else {
            input.other()
        }
    }

    fn edits(&self, name: &str, input: &Input<'_>) -> Vec<FileEdit> {
        if self.writes.contains(&name) {
            input.written_file()
        } else if self.replacements.contains(&name) {
            input.replacements()
        } else if self.patches.contains(&name) {
            patched(input)
        } else {
            Vec::new()
        }
    }
}

fn patched(input: &Input<'_>) -> Vec<FileEdit> {
    let text = match input.json {
        Some(json) if json.is_text() => json.text().into_owned(),
        Some(_) => first_of(&input.fields, PATCH_FIELDS),
        None => input.text.to_owned(),
    };
    if text.contains(patch::BEGIN) {
        return patch::edits(&text);
    }

    let mut changes: Vec<Change> = search_replace::blocks(&text).into_iter().map(|block| block.change()).collect();
    if changes.is_empty() {
        // The file was changed, even if the call does not say how.
        let diff = text.find("@@").map_or("", |first_hunk| &text[first_hunk..]);
        changes.push(Change::Patch { diff: diff.to_owned() });
    }
    input.in_named_file(changes)
}
