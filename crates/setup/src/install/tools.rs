//! What an agent uses when it asks: Recall's MCP server and its skill.

use std::path::{Path, PathBuf};

use anyhow::Result;
use recall_agents::McpFile;
use recall_config::{HOME_FLAG, Locations, private};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};

use super::{
    binaries::MAIN,
    json_file::{Edit, JsonFile, not_understood},
    shell,
    wiring::Wiring,
};

const NAME: &str = "recall";
const SKILL: &str = include_str!("../../../../skills/recall/SKILL.md");
const SIGNATURE: &str = "<!-- Written by `recall install`. Changes here are overwritten. -->";

impl Wiring {
    pub fn skill_file(&self) -> PathBuf {
        self.agent.wiring.skill(&self.folder, NAME).path
    }

    /// Whether something else is using the skill's name.
    pub fn has_other_skill(&self) -> bool {
        fs_err::read_to_string(self.skill_file())
            .is_ok_and(|skill| !skill.contains(SIGNATURE) && !skill.contains("recall show --brief"))
    }

    pub fn set_skill(&self, locations: &Locations, is_wanted: bool) -> Result<Option<Edit>> {
        let old = private::if_present(fs_err::read(self.skill_file()))?;
        let mut new = None;
        if is_wanted {
            let program = shell::line(&super::command(locations, MAIN, &[])?, locations.platform);
            let skill =
                format!("{SKILL}\nIf `recall` is not found, run this in its place: `{program}`\n\n{SIGNATURE}\n");
            new = Some(skill.into_bytes());
        }
        let is_ours = old.as_ref().is_none_or(|old| String::from_utf8_lossy(old).contains(SIGNATURE));
        Ok((is_ours && new != old).then(|| Edit { path: self.skill_file(), old, new }))
    }

    /// Another server of the same name is left alone.
    pub fn set_mcp_server(&self, locations: &Locations, is_wanted: bool) -> Result<Option<Edit>> {
        let command = is_wanted.then(|| super::command(locations, MAIN, &["mcp"])).transpose()?;
        let command = command.as_ref().and_then(|command| command.split_first());
        let home = &locations.home;
        match self.agent.wiring.mcp_file(&self.folder, locations) {
            McpFile::Json { path, blank, home_sign } => JsonServers { path, blank, home, home_sign }.set(command),
            McpFile::Toml { path } => in_toml(path, command),
        }
    }
}

/// A file that lists MCP servers as JSON.
struct JsonServers<'a> {
    path: PathBuf,
    /// The entry that a new server starts from.
    blank: Value,
    home: &'a Path,
    /// What this agent expands to the home folder.
    home_sign: &'static str,
}

impl JsonServers<'_> {
    /// With no `command`, removes Recall's.
    fn set(self, command: Option<(&String, &[String])>) -> Result<Option<Edit>> {
        let path = &self.path;
        const SERVERS: &str = "mcpServers";
        let mut file = JsonFile::read(path)?;
        let known = file.object.get(SERVERS).and_then(|servers| servers.get(NAME));
        if known.map_or(command.is_none(), |known| !known.to_string().contains(HOME_FLAG)) {
            return Ok(None);
        }
        let servers = file
            .object
            .entry(SERVERS)
            .or_insert(json!({}))
            .as_object_mut()
            .ok_or_else(|| not_understood(path, "`mcpServers` has an unexpected type"))?;
        if let Some((program, arguments)) = command {
            let server = servers.entry(NAME).or_insert(self.blank.clone());
            if !self.runs(server, program, arguments) {
                server["command"] = json!(program);
                server["args"] = json!(arguments);
            }
        } else if servers.shift_remove(NAME).is_some() && servers.is_empty() {
            file.object.shift_remove(SERVERS);
        }
        let should_vanish = file.object.is_empty() && !path.is_symlink();
        Ok(file.into_edit()?.map(|edit| Edit { new: edit.new.filter(|_| !should_vanish), ..edit }))
    }

    fn runs(&self, server: &Value, program: &String, arguments: &[String]) -> bool {
        let expand = |word: &Value| {
            let word = Path::new(word.as_str().unwrap_or_default());
            word.strip_prefix(self.home_sign).map_or_else(|_| word.to_owned(), |inside| self.home.join(inside))
        };
        let written = [&server["command"]].into_iter().chain(server["args"].as_array().into_iter().flatten());
        written.map(expand).eq([program].into_iter().chain(arguments).map(PathBuf::from))
    }
}

fn in_toml(path: PathBuf, command: Option<(&String, &[String])>) -> Result<Option<Edit>> {
    const SERVERS: &str = "mcp_servers";
    let old = private::if_present(fs_err::read_to_string(&path))?;
    let mut document: DocumentMut =
        old.as_deref().unwrap_or_default().parse().map_err(|error| not_understood(&path, error))?;
    let as_read = document.to_string();
    let known = document.get(SERVERS).and_then(|servers| servers.get(NAME));
    if known.map_or(command.is_none(), |known| !known.to_string().contains(HOME_FLAG)) {
        return Ok(None);
    }
    let mut implicit = toml_edit::Table::new();
    implicit.set_implicit(true);
    let servers = document
        .entry(SERVERS)
        .or_insert(Item::Table(implicit))
        .as_table_like_mut()
        .ok_or_else(|| not_understood(&path, "`mcp_servers` has an unexpected type"))?;
    if let Some((program, arguments)) = command {
        let server = servers.entry(NAME).or_insert_with(toml_edit::table);
        server["command"] = toml_edit::value(program);
        server["args"] = toml_edit::value(arguments.iter().collect::<toml_edit::Array>());
    } else {
        servers.remove(NAME);
    }
    let new = document.to_string();
    let should_vanish = new.trim().is_empty() && !path.is_symlink();
    Ok((new != as_read).then(|| Edit {
        old: old.map(String::into_bytes),
        new: (!should_vanish).then(|| new.into_bytes()),
        path,
    }))
}
