//! `projects/<folder>/agent-transcripts/`. These have no ids, results or tokens, so one counts only where the chat's
//! database lacks messages.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_model::text::dashed;
use serde_json::{Map, Value, json};

use super::{
    blob_store, editor,
    messages::{self, TRANSCRIBED},
};
use crate::{
    journal::{Disk, Entry, Keeper, Session, Store, Untold, raw},
    tools::{folders_down_to, full_paths_in},
};

pub const FOLDER: &str = "agent-transcripts";

pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for path in disk.list(&home.join("projects")).into_iter().flat_map(|project| disk.list(&project.join(FOLDER))) {
        let name = raw::name_of(&path);
        if name.ends_with(".jsonl") || name.ends_with(".txt") {
            stores.push(Store::of_one(path, Vec::new()));
        } else {
            let subagents = disk.list_ending(&path.join("subagents"), ".jsonl");
            stores.push(Store::of_one(path.join(format!("{name}.jsonl")), subagents));
        }
    }
    stores
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut session = Session::new(raw::stem_of(&store.path));
    let mut above = store.path.ancestors().skip_while(|folder| !folder.ends_with(FOLDER)).skip(1);
    let (Some(project), Some(home)) = (above.next(), above.nth(1)) else { return Ok(()) };
    if editor::has_chat(&session.id, disk) {
        return Ok(());
    }

    session.is_abridged = true;
    let own = entries_in(&store.path, &mut session, disk)?;
    messages::add_all(own, &mut session);
    if blob_store::prompt_count(home, &session.id, disk) >= session.prompt_count().max(1) {
        return Ok(());
    }
    for file in &store.companions {
        let work = entries_in(file, &mut session, disk)?;
        session.add_subagent(raw::stem_of(file), raw::stem_of(file), work);
    }
    place(&mut session, raw::name_of(project), disk.projects());
    keeper.keep(session)
}

fn entries_in(file: &Path, session: &mut Session, disk: &dyn Disk) -> io::Result<Vec<Entry>> {
    let mut text = disk.text(file)?;
    if raw::name_of(file).ends_with(".txt") {
        text = as_json_lines(&text);
    }
    Ok(session.records_in(&text).into_iter().map(|message| messages::entry(TRANSCRIBED, message)).collect())
}

/// `slug` is the folder's path with dashes, which cannot be read back. It can only be compared.
fn place(session: &mut Session, slug: &str, projects: &[PathBuf]) {
    let blocks = session.records().flat_map(|message| messages::content_of(message).array());
    let mut paths: Vec<String> = blocks.flat_map(|block| full_paths_in(block.get("input"))).collect();
    paths.extend(projects.iter().map(|project| project.display().to_string()));

    let words = |name: &str| -> Vec<String> {
        dashed(name).split('-').filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let wanted = words(slug);
    match paths.iter().flat_map(|path| folders_down_to(path)).find(|folder| words(folder) == wanted) {
        Some(folder) => folder.clone_into(&mut session.folder),
        None => session.untold = Some(Untold::Dashed(dashed_path(slug))),
    }
}

/// A slug lacks the dash of a path's leading slash, or the second one after a drive.
fn dashed_path(slug: &str) -> String {
    match slug.split_once('-') {
        Some((drive, rest)) if drive.len() == 1 => format!("{drive}--{rest}"),
        _ => format!("-{slug}"),
    }
}

/// The first transcripts are text, with a `user:` or an `assistant:` line before each message.
fn as_json_lines(text: &str) -> String {
    let mut messages: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines() {
        match (line.trim_end(), messages.last_mut()) {
            ("user:", _) => messages.push(("user", Vec::new())),
            ("assistant:", _) => messages.push(("assistant", Vec::new())),
            (_, Some((_, lines))) => lines.push(line),
            (_, None) => {}
        }
    }

    let mut json_lines = String::new();
    for (role, lines) in messages {
        let content = if role == "user" { json!(lines.join("\n").trim()) } else { json!(blocks_in(&lines)) };
        json_lines.push_str(&format!("{}\n", json!({ "role": role, "content": content })));
    }
    json_lines
}

/// Each block of an answer opens with a label, unless it is prose.
fn blocks_in(lines: &[&str]) -> Vec<Value> {
    let has_label =
        |line: &str| ["[Thinking]", "[Tool call]", "[Tool result]"].iter().any(|label| line.starts_with(label));
    let mut blocks = Vec::new();
    for piece in lines.chunk_by(|_, next| !has_label(next)) {
        let text = piece.join("\n");
        if let Some(thought) = text.strip_prefix("[Thinking]") {
            blocks.push(json!({ "type": "reasoning", "text": thought.trim() }));
        } else if let Some(name) = piece[0].strip_prefix("[Tool call]") {
            blocks.push(json!({ "type": "tool_use", "name": name.trim(), "input": arguments_in(&piece[1..]) }));
        } else if text.starts_with("[Tool result]") {
            blocks.push(json!({ "type": "tool-result", "result": piece[1..].join("\n").trim() }));
        } else {
            blocks.push(json!({ "type": "text", "text": text.trim() }));
        }
    }
    blocks
}

/// Each is `  name: value`, and its value may run on over more lines.
fn arguments_in(lines: &[&str]) -> Map<String, Value> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let opens_argument = |line: &str| {
        line.strip_prefix("  ").and_then(|rest| rest.split_once(": ")).is_some_and(|(name, _)| is_name(name))
    };
    let mut arguments = Map::new();
    for argument in lines.chunk_by(|_, next| !opens_argument(next)) {
        if let Some((name, value)) = argument.join("\n").split_once(": ") {
            arguments.insert(name.trim().to_owned(), value.trim_end().into());
        }
    }
    arguments
}
