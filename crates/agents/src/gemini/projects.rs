//! Finds the folder of a chat, which the chat itself names only by a hash.

use std::path::Path;

use sha2::{Digest, Sha256};

use crate::{
    Json,
    journal::{Disk, Session, Untold, raw},
    tools::full_paths_in,
};

pub const MARKER: &str = ".project_root";

/// `project` is the folder under `tmp` that holds the chat.
pub fn place(session: &mut Session, project: &Path, hash: &str, records: &[Json<'_>], disk: &dyn Disk) {
    match folder(project, hash, records, disk) {
        Some(folder) => session.folder = folder,
        None => session.untold = Some(Untold::Wholly),
    }
}

fn folder(project: &Path, hash: &str, records: &[Json<'_>], disk: &dyn Disk) -> Option<String> {
    let marked = disk.start_of(&project.join(MARKER));
    if !marked.trim().is_empty() {
        return Some(marked.trim().to_owned());
    }

    let name = raw::name_of(project);
    let registry = disk.start_of(&project.parent()?.with_file_name("projects.json"));
    let registered = raw::lenient(&registry).get("projects").object();
    if let Some((folder, _)) = registered.entries().find(|(_, slug)| slug.text() == name) {
        return Some(folder.to_owned());
    }

    // Older releases name the folder under `tmp` by the hash too.
    let mut candidates: Vec<String> = registered.entries().map(|(folder, _)| folder.to_owned()).collect();
    candidates.extend(disk.projects().iter().map(|known| known.display().to_string()));
    for call in records.iter().flat_map(|record| record.get("toolCalls").array()) {
        candidates.extend(full_paths_in(call.get("args")));
    }
    let has_hash = |folder: &&str| [hash, name].contains(&hex::encode(Sha256::digest(folder)).as_str());
    candidates.iter().flat_map(|path| crate::tools::folders_down_to(path)).find(has_hash).map(str::to_owned)
}
