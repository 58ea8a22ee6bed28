//! The folders that history is taken from.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use recall_agents::AgentFolders;
use recall_config::{AgentSource, Config, Locations, private};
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
    /// It holds transcripts directly, and is not an agent's home.
    pub is_flat: bool,
    /// Only other releases, editors or systems use it, so it is read and never written to.
    pub is_abandoned: bool,
}

/// Every place to look, whether or not it exists.
pub fn roots(locations: &Locations, config: &Config) -> Vec<Root> {
    let usual_home = |agent: Agent| Some(AgentSource { agent, path: locations.usual_folder(agent)? });
    let mut homes: Vec<AgentSource> = Agent::ALL.into_iter().filter_map(usual_home).collect();
    homes.extend(from_variables(locations));
    homes.extend(recorded(locations));
    homes.extend(config.sources.iter().cloned());

    let mut roots = Vec::new();
    for AgentSource { agent, path: home } in homes {
        let in_settings = recall_agents::of(agent).folder_in_settings(&home, locations);
        for path in [home].into_iter().chain(in_settings) {
            roots.push(Root::new(AgentSource { agent, path }, locations));
        }
    }
    for agent in Agent::ALL {
        for path in recall_agents::of(agent).other_homes(locations) {
            roots.push(Root { is_abandoned: true, ..Root::new(AgentSource { agent, path }, locations) });
        }
    }

    roots.retain(|root| !config.skip_agents.contains(&root.agent));
    let mut seen = HashSet::new();
    roots.retain(|root| seen.insert((root.agent, root.path.canonicalize().unwrap_or_else(|_| root.path.clone()))));
    roots
}

/// Those that a person would want to see: the ones that exist, and the ones that they named.
pub fn roots_in_use(locations: &Locations, config: &Config) -> Vec<Root> {
    let is_named =
        |root: &Root| config.sources.iter().any(|source| source.agent == root.agent && source.path == root.path);
    let mut roots = roots(locations, config);
    roots.retain(|root| is_named(root) || root.path.exists());
    roots
}

/// Empty if the file is missing or damaged. Each folder is then named after its path.
pub fn remembered_names(locations: &Locations) -> BTreeMap<String, String> {
    private::read_own_json(&locations.data.join(NAMES)).unwrap_or_default()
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
    pub fn new(AgentSource { agent, path }: AgentSource, locations: &Locations) -> Self {
        let is_usual = locations.usual_folder(agent).as_ref() == Some(&path);
        let is_flat = !is_usual && recall_agents::of(agent).is_flat(&path, locations);
        let name = if is_usual { agent.to_string() } else { unusual_name(agent, &path, locations) };
        Self { agent, name, is_flat, is_abandoned: false, path }
    }
}

pub fn short_hash(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..8].to_owned()
}

/// The folders that the agents' own variables name now.
pub fn from_variables(locations: &Locations) -> Vec<AgentSource> {
    let mut sources = Vec::new();
    for agent in Agent::ALL {
        let for_transcripts = recall_agents::of(agent).folder_in_variable(locations);
        for path in locations.moved_folder(agent).into_iter().chain(for_transcripts) {
            sources.push(AgentSource { agent, path });
        }
    }
    sources
}

/// Empty if the file is missing or damaged, so that the other folders are still swept.
pub fn recorded(locations: &Locations) -> Vec<AgentSource> {
    let sources: Vec<AgentSource> = private::read_own_json(&locations.data.join(RECORDED)).unwrap_or_default();
    sources.into_iter().map(|source| AgentSource { path: locations.expand(&source.path), ..source }).collect()
}
