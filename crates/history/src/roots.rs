//! The folders that history is taken from.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use recall_config::{Config, Locations, Source};
use recall_model::Agent;

pub const RECORDED: &str = "sources.json";
/// By the path of each unusual folder, from `~`, its name in the archive. So the name outlasts a move of the home.
pub const NAMES: &str = "source-names.json";

/// One agent's folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root {
    pub agent: Agent,
    pub path: PathBuf,
    /// Its folder in the archive.
    pub name: String,
    /// It holds transcripts directly, as pi's own session folders do.
    pub is_flat: bool,
}

/// Every place to look, whether or not it exists.
pub fn roots(locations: &Locations, config: &Config) -> Vec<Root> {
    let usual = Agent::ALL.map(|agent| Source { agent, path: locations.usual_folder(agent) });
    let sources =
        usual.into_iter().chain(from_variables(locations)).chain(recorded(locations)).chain(config.sources.clone());
    let mut roots: Vec<(PathBuf, Root)> = Vec::new();
    for source in
        sources.flat_map(|source| [pi_session_setting(&source, locations), Some(source)].into_iter().rev().flatten())
    {
        let real = source.path.canonicalize().unwrap_or_else(|_| source.path.clone());
        if !roots.iter().any(|(known, root)| *known == real && root.agent == source.agent) {
            roots.push((real, Root::new(source, locations)));
        }
    }
    roots.into_iter().map(|(_, root)| root).collect()
}

pub fn remembered_names(locations: &Locations) -> BTreeMap<String, String> {
    serde_json::from_slice(&fs_err::read(locations.data.join(NAMES)).unwrap_or_default()).unwrap_or_default()
}

pub fn portable_name(agent: Agent, path: &Path, locations: &Locations) -> String {
    format!("{agent} {}", locations.abbreviate(path))
}

fn unusual_name(agent: Agent, path: &Path, locations: &Locations) -> String {
    let remembered = remembered_names(locations).remove(&portable_name(agent, path, locations));
    // It becomes a folder's name.
    let is_plain = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    remembered.filter(is_plain).unwrap_or_else(|| format!("{agent}-{}", short_hash(path)))
}

impl Root {
    pub fn new(Source { agent, path }: Source, locations: &Locations) -> Self {
        let is_usual = path == locations.usual_folder(agent);
        let is_own_folder =
            is_usual || ["sessions", "settings.json", "auth.json"].iter().any(|name| path.join(name).exists());
        let name = if is_usual { agent.to_string() } else { unusual_name(agent, &path, locations) };
        Self { agent, name, is_flat: agent == Agent::Pi && !is_own_folder, path }
    }
}

pub fn short_hash(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..8].to_owned()
}

pub fn from_variables(locations: &Locations) -> Vec<Source> {
    let moved = Agent::ALL.into_iter().filter_map(|agent| Some((agent, locations.moved_agents.get(&agent)?.clone())));
    moved
        .chain(locations.pi_sessions.clone().map(|path| (Agent::Pi, path)))
        .map(|(agent, path)| Source { agent, path })
        .collect()
}

pub fn recorded(locations: &Locations) -> Vec<Source> {
    let bytes = fs_err::read(locations.data.join(RECORDED)).unwrap_or_default();
    let sources: Vec<Source> = serde_json::from_slice(&bytes).unwrap_or_default();
    sources.into_iter().map(|source| Source { path: locations.expand(&source.path), ..source }).collect()
}

fn pi_session_setting(source: &Source, locations: &Locations) -> Option<Source> {
    let settings =
        fs_err::read(Some(source).filter(|source| source.agent == Agent::Pi)?.path.join("settings.json")).ok()?;
    let settings: serde_json::Value = serde_json::from_slice(&settings).ok()?;
    let path = locations.expand(Path::new(settings.get("sessionDir")?.as_str()?));
    path.is_absolute().then_some(Source { agent: Agent::Pi, path })
}
