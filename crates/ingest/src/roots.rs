//! Remembers the folders that history is taken from, for a service and for after a move.

use std::{io, path::PathBuf};

use recall_agents::AgentFolders;
use recall_config::{AgentSource, Locations, private};
use recall_history::roots::{NAMES, RECORDED, Root, from_variables, portable_name, recorded, remembered_names};

/// Keeps the folders that variables name now, for the service, which inherits none. Those that the first release
/// recorded under an earlier home become the present one's.
pub fn remember_roots(locations: &Locations, earlier_homes: &[PathBuf]) -> io::Result<()> {
    let mut sources: Vec<AgentSource> = Vec::new();
    for AgentSource { agent, path } in recorded(locations).into_iter().chain(from_variables(locations)) {
        let is_named_now = locations.moved_folder(agent).as_ref() == Some(&path) || path.starts_with(&locations.home);
        let path = if is_named_now { path } else { in_present_home(path, earlier_homes, locations) };
        let source = AgentSource { agent, path: locations.abbreviate(&path).into() };
        if !sources.contains(&source) {
            sources.push(source);
        }
    }
    if sources.is_empty() {
        return Ok(());
    }
    private::write(&locations.data.join(RECORDED), &serde_json::to_vec_pretty(&sources)?)
}

fn in_present_home(path: PathBuf, earlier_homes: &[PathBuf], locations: &Locations) -> PathBuf {
    match earlier_homes.iter().find_map(|home| path.strip_prefix(home).ok()) {
        Some(inside) => locations.home.join(inside),
        None => path,
    }
}

pub(crate) fn remember_names(roots: &[Root], locations: &Locations) -> io::Result<()> {
    let unusual: Vec<&Root> = roots.iter().filter(|root| root.name != root.agent.key() && root.path.exists()).collect();
    if unusual.is_empty() {
        return Ok(());
    }
    let before = remembered_names(locations);
    let mut names = before.clone();
    names.extend(unusual.iter().map(|root| (portable_name(root.agent, &root.path, locations), root.name.clone())));
    if names == before {
        return Ok(());
    }
    private::write(&locations.data.join(NAMES), &serde_json::to_vec_pretty(&names)?)
}
