//! What an agent uses when it asks: Recall's MCP server and its skill.

use std::path::{Path, PathBuf};

use anyhow::Result;
use recall_agents::McpFile;
use recall_config::{HOME_FLAG, Locations, private};
use serde_json::{Value, json};

use super::{
    binaries::MAIN,
    json_file::{Edit, JsonFile, not_understood},
    shell,
    toml_file::TomlFile,
    wiring::Wiring,
};

const NAME: &str = "recall";
const SKILL: &str = include_str!("../../../../skills/recall/SKILL.md");
const SIGNATURE: &str = "<!-- Written by `recall install`. Changes here are overwritten. -->";

/// What starts Recall's MCP server.
struct ServerCommand {
    program: String,
    arguments: Vec<String>,
}

impl ServerCommand {
    fn new(locations: &Locations) -> Result<Self> {
        let mut words = super::command(locations, MAIN, &["mcp"])?;
        let program = words.remove(0);
        Ok(Self { program, arguments: words })
    }
}

impl Wiring {
    pub fn skill_file(&self, locations: &Locations) -> PathBuf {
        self.agent.wiring.skill(&self.folder, NAME, locations).path
    }

    /// Whether something else is using the skill's name.
    pub fn has_other_skill(&self, locations: &Locations) -> bool {
        fs_err::read_to_string(self.skill_file(locations))
            .is_ok_and(|skill| !skill.contains(SIGNATURE) && !skill.contains("recall show --brief"))
    }

    pub fn set_skill(&self, locations: &Locations, is_wanted: bool) -> Result<Option<Edit>> {
        let old = private::if_present(fs_err::read(self.skill_file(locations)))?;
        let new = if is_wanted { Some(skill_text(locations)?.into_bytes()) } else { None };

        let is_ours = old.as_ref().is_none_or(|old| String::from_utf8_lossy(old).contains(SIGNATURE));
        if !is_ours || new == old {
            return Ok(None);
        }
        Ok(Some(Edit { path: self.skill_file(locations), old, new }))
    }

    /// The skill's own folder and the one above it. They stay if anything else is in them.
    pub fn remove_empty_skill_folders(&self, locations: &Locations) {
        for folder in self.skill_file(locations).ancestors().skip(1).take(2) {
            let _ = fs_err::remove_dir(folder);
        }
    }

    /// Another server of the same name is left alone.
    pub fn set_mcp_server(&self, locations: &Locations, is_wanted: bool) -> Result<Option<Edit>> {
        let command = if is_wanted { Some(ServerCommand::new(locations)?) } else { None };
        let home = &locations.home;
        match self.agent.wiring.mcp_file(&self.folder, locations) {
            McpFile::Json { path, servers, blank, home_sign } => {
                JsonServers { path: &path, key: servers, blank, home, home_sign }.set(self.read_json(&path)?, command)
            }
            McpFile::Toml { path } => in_toml(path, command),
        }
    }
}

fn skill_text(locations: &Locations) -> Result<String> {
    let program = shell::line(&super::command(locations, MAIN, &[])?, locations.platform);
    Ok(format!("{SKILL}\nIf `recall` is not found, run this in its place: `{program}`\n\n{SIGNATURE}\n"))
}

/// Whether the server under Recall's name is someone else's, or there is none to remove.
fn is_left_alone(known: Option<impl ToString>, is_wanted: bool) -> bool {
    match known {
        Some(server) => !server.to_string().contains(HOME_FLAG),
        None => !is_wanted,
    }
}

/// A file that lists MCP servers as JSON.
struct JsonServers<'a> {
    path: &'a Path,
    /// Under which it lists them.
    key: &'static str,
    /// The entry that a new server starts from.
    blank: Value,
    home: &'a Path,
    /// What this agent expands to the home folder.
    home_sign: &'static str,
}

impl JsonServers<'_> {
    /// With no `command`, removes Recall's.
    fn set(self, mut file: JsonFile, command: Option<ServerCommand>) -> Result<Option<Edit>> {
        let known = file.object.get(self.key).and_then(|servers| servers.get(NAME));
        if is_left_alone(known, command.is_some()) {
            return Ok(None);
        }

        let Some(servers) = file.object.entry(self.key).or_insert(json!({})).as_object_mut() else {
            return Err(not_understood(self.path, format!("`{}` has an unexpected type", self.key)).into());
        };
        if let Some(command) = command {
            let server = servers.entry(NAME).or_insert(self.blank.clone());
            if self.blank["command"].is_array() {
                server["command"] = json!([vec![command.program], command.arguments].concat());
            } else if !self.runs(server, &command) {
                server["command"] = json!(command.program);
                server["args"] = json!(command.arguments);
            }
        } else {
            let was_there = servers.shift_remove(NAME).is_some();
            if was_there && servers.is_empty() {
                file.object.shift_remove(self.key);
            }
        }
        file.into_edit_or_removal()
    }

    /// Whether `server` runs `command` already, even if it abbreviates the home folder.
    fn runs(&self, server: &Value, command: &ServerCommand) -> bool {
        let arguments = server["args"].as_array().map(Vec::as_slice).unwrap_or_default();
        let written = arguments.iter().map(|word| self.expand(word));
        let wanted = command.arguments.iter().map(PathBuf::from);
        self.expand(&server["command"]) == Path::new(&command.program) && written.eq(wanted)
    }

    fn expand(&self, word: &Value) -> PathBuf {
        let word = Path::new(word.as_str().unwrap_or_default());
        match word.strip_prefix(self.home_sign) {
            Ok(inside) => self.home.join(inside),
            Err(_) => word.to_owned(),
        }
    }
}

/// With no `command`, removes Recall's server.
fn in_toml(path: PathBuf, command: Option<ServerCommand>) -> Result<Option<Edit>> {
    const SERVERS: &str = "mcp_servers";
    let mut file = TomlFile::read(&path)?;
    let known = file.get(SERVERS).and_then(|servers| servers.get(NAME));
    if is_left_alone(known, command.is_some()) {
        return Ok(None);
    }

    let servers = file.table(SERVERS)?;
    if let Some(command) = command {
        let server = servers.entry(NAME).or_insert_with(toml_edit::table);
        server["command"] = toml_edit::value(command.program);
        server["args"] = toml_edit::value(command.arguments.iter().collect::<toml_edit::Array>());
    } else {
        servers.remove(NAME);
    }
    Ok(file.into_edit())
}
