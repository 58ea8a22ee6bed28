//! `<account>/<organisation>/local_<id>.json`, and the transcripts in the folder of the same name.

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
};

use recall_model::Agent;

use crate::{
    Json,
    journal::{Disk, Entry, Session, Store, raw},
};

const RECORD: &str = "record";
/// The rest holds the account's address and the system prompt.
const KEPT_OF_TASK: &[&str] = &["sessionId", "cliSessionId", "title", "createdAt", "model", "userSelectedFolders"];

/// A store's first companion is its task's own record.
pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let organisations = disk.list(home).into_iter().flat_map(|account| disk.list(&account));
    let folders = organisations.flat_map(|folder| [folder.join("agent"), folder]);
    let mut stores = Vec::new();
    for task in folders.flat_map(|folder| disk.list_ending(&folder, ".json")) {
        let projects = disk.list(&task.with_extension("").join(".claude/projects"));
        for transcript in projects.iter().flat_map(|project| disk.list_ending(project, ".jsonl")) {
            let subagents = disk.list_ending(&transcript.with_extension("").join("subagents"), ".jsonl");
            let companions: Vec<PathBuf> = [task.clone()].into_iter().chain(subagents).collect();
            stores.push(Store::of_logs(transcript, companions));
        }
    }
    stores
}

pub fn session(store: &Store, disk: &dyn Disk) -> io::Result<Session> {
    let mut session = Session::new(raw::stem_of(&store.path));
    let Some((task, subagents)) = store.companions.split_first() else { return Ok(session) };
    describe(raw::parsed(&disk.text(task)?)?, &mut session);

    let text = disk.text(&store.path)?;
    let records = session.records_in(&text);
    let prompts = prompts_among(&records, store.name())?;
    for (position, record) in records.into_iter().enumerate() {
        let entry = entry(record);
        if prompts.contains(&position) {
            session.open_turn(&entry.key.clone(), entry);
        } else {
            session.push(entry);
        }
    }

    for file in subagents {
        let text = disk.text(file)?;
        let work = session.records_in(&text).into_iter().map(entry).collect();
        let id = raw::stem_of(file).trim_start_matches("agent-");
        session.add_subagent(id, id, work);
    }
    Ok(session)
}

fn describe(task: Json<'_>, session: &mut Session) {
    session.other_folders = task.get("userSelectedFolders").array().into_iter().filter_map(Json::string).collect();
    session.folder = session.other_folders.first().cloned().unwrap_or_default();
    session.name(task.get("title").string(), false);
    session.describe(&raw::only(&task.object(), KEPT_OF_TASK));
}

fn entry(record: Json<'_>) -> Entry {
    Entry::new(RECORD, &record.get("uuid").text(), record.get("timestamp").time(), record.source())
}

/// The positions of the records that Claude Code's own reader takes for prompts.
fn prompts_among(records: &[Json<'_>], file_name: &str) -> io::Result<HashSet<usize>> {
    let mut transcript = String::new();
    let mut offsets = Vec::new();
    for record in records {
        offsets.push(transcript.len() as u64);
        transcript.extend([record.source(), "\n"]);
    }

    let mut prompts = HashSet::new();
    crate::parse(Agent::Claude, file_name, transcript.as_bytes(), &mut |_, turn| {
        if turn.has_prompt {
            prompts.extend(offsets.binary_search(&turn.lineage.offset));
        }
    })?;
    Ok(prompts)
}
