//! Recall's entries in one agent's folder.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use recall_agents::{HookEvent, HookFile, HookPosition, PROMPT_EVENT};
use recall_config::{Folder, HOME_FLAG, Locations, private};
use recall_model::Agent;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    binaries::HOOK,
    hook_entries::{is_our_command, is_ours, our_commands, our_hook, our_position, remove_hooks},
    json_file::{Edit, JsonFile, not_understood},
    proof, shell,
    toml_file::TomlFile,
    toml_hooks,
    wired_agent::WiredAgent,
};
use crate::{health::Code, problem::Problem};

/// How the line starts on which an extension holds its command.
const EXTENSION_COMMAND: &str = "const COMMAND: string[] = ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    pub agent: WiredAgent,
    pub folder: PathBuf,
    /// There was no such file before Recall, so an empty one need not be left behind.
    pub created_file: bool,
    /// Memory was on at the last install. Without it, the agent is spared a hook after its commands.
    #[serde(default)]
    pub hears_failures: bool,
}

/// A hook's command as it stands in an agent's settings.
pub enum Registered {
    /// For a shell.
    Line(String),
    Words(Vec<String>),
}

impl Registered {
    fn data_folder(&self) -> Option<PathBuf> {
        let words = match self {
            Self::Line(line) => shlex::split(line)?,
            Self::Words(words) => words.clone(),
        };
        words.into_iter().skip_while(|word| word != HOME_FLAG).nth(1).map(PathBuf::from)
    }
}

impl Wiring {
    /// For an agent that Recall can be wired into. `history` is where that keeps its history.
    pub fn new(agent: Agent, history: &Path, locations: &Locations) -> Option<Self> {
        let agent = WiredAgent::try_from(agent).ok()?;
        let folder = agent.wiring.settings_folder(history, locations);
        Some(Self { agent, folder, created_file: false, hears_failures: false })
    }

    /// They are added after everyone else's.
    fn events(&self, usual: &[HookEvent]) -> Vec<HookEvent> {
        let hooks = recall_agents::of(Agent::from(self.agent)).hooks().filter(|_| self.hears_failures);
        let failure = hooks.and_then(|hooks| hooks.failure_event());
        let failure = failure.map(|event| HookEvent { matcher: Some(event.matcher), ..HookEvent::new(event.name, 10) });
        usual.iter().copied().chain(failure).collect()
    }

    pub fn hook_file(&self) -> Option<HookFile> {
        self.agent.wiring.hook_file(&self.folder)
    }

    pub fn has_hook(&self) -> bool {
        self.hook_file().is_some()
    }

    /// The one that holds its hooks. For an agent that has none, its folder.
    pub fn file(&self) -> PathBuf {
        let usual = || self.hook_file().map_or(self.folder.clone(), HookFile::into_path);
        self.toml_with_hooks().unwrap_or_else(usual)
    }

    /// Reads one of its files, as strictly as it does.
    pub fn read_json(&self, path: &Path) -> Result<JsonFile> {
        JsonFile::read_as(path, self.agent.wiring.takes_comments())
    }

    /// Set if the person keeps their hooks in TOML. Hooks that Recall has in JSON stay there, or they would lose their trust.
    fn toml_with_hooks(&self) -> Option<PathBuf> {
        let Some(HookFile::Json { path, or_toml: Some(toml), .. }) = self.hook_file() else { return None };
        let is_in_json = JsonFile::read(&path).is_ok_and(|file| !our_commands(&file.object).is_empty());
        let has_hooks = !is_in_json && TomlFile::read(&toml).is_ok_and(|file| toml_hooks::has_any(&file));
        has_hooks.then_some(toml)
    }

    /// The settings that hold its hooks, whichever form they are in.
    fn settings(&self) -> Result<Map<String, Value>> {
        match self.toml_with_hooks() {
            Some(path) => TomlFile::read(&path)?.as_json(),
            None => Ok(self.read_json(&self.file())?.object),
        }
    }

    /// `None` if it is already connected.
    pub fn connect(&self, locations: &Locations) -> Result<Option<Edit>> {
        let command = super::command(locations, HOOK, &["--agent", self.agent.key()])?;
        match self.hook_file() {
            Some(HookFile::Extension { path, source }) => {
                write_own_file(path, source.replacen("= [];", &format!("= {};", json!(command)), 1))
            }
            Some(HookFile::Own { path, content }) => {
                write_own_file(path, format!("{:#}\n", content(&shell::line(&command, locations.platform))))
            }
            Some(HookFile::Json { events, .. }) => self.add_hooks(&command, &self.events(events), locations),
            None => Ok(None),
        }
    }

    fn add_hooks(&self, command: &[String], wanted: &[HookEvent], locations: &Locations) -> Result<Option<Edit>> {
        let line = shell::line(command, locations.platform);
        let is_as_good = |known: &str| shell::stands_for(known, command, &locations.home);
        if let Some(path) = self.toml_with_hooks() {
            let mut file = TomlFile::read(&path)?;
            for event in wanted {
                toml_hooks::set(&mut file, event.name, event.matcher, &line, event.timeout, &is_as_good)?;
            }
            return Ok(file.into_edit());
        }

        let mut file = self.read_json(&self.file())?;
        let odd = |key: &str| not_understood(&self.file(), format!("`{key}` has an unexpected type"));
        let events = file.object.entry("hooks").or_insert(json!({})).as_object_mut().ok_or_else(|| odd("hooks"))?;
        for event in wanted {
            let name = event.name;
            let timeout = event.timeout;
            let groups = events.entry(name).or_insert(json!([])).as_array_mut().ok_or_else(|| odd(name))?;
            match our_hook(groups) {
                Some(ours) if ours["command"].as_str().is_some_and(is_as_good) => {}
                Some(ours) => ours["command"] = json!(line),
                None => {
                    let hooks = json!([{ "type": "command", "command": line, "timeout": timeout }]);
                    groups.push(match event.matcher {
                        Some(matcher) => json!({ "matcher": matcher, "hooks": hooks }),
                        None => json!({ "hooks": hooks }),
                    });
                }
            }
        }
        file.into_edit()
    }

    /// `None` if nothing of Recall's is there.
    pub fn disconnect(&self) -> Result<Option<Edit>> {
        if !self.has_hook() {
            return Ok(None);
        }
        if self.has_own_file() {
            let ours = private::if_present(fs_err::read(self.file()))?.filter(|old| is_our_file(old));
            return Ok(ours.map(|old| Edit { path: self.file(), old: Some(old), new: None }));
        }
        if let Some(path) = self.toml_with_hooks() {
            let mut file = TomlFile::read(&path)?;
            toml_hooks::remove_ours(&mut file)?;
            return Ok(file.into_edit());
        }
        let mut file = self.read_json(&self.file())?;
        remove_hooks(&mut file, &is_ours);
        if self.created_file { file.into_edit_or_removal() } else { file.into_edit() }
    }

    /// Whether the whole of its hook file is Recall's.
    fn has_own_file(&self) -> bool {
        matches!(self.hook_file(), Some(HookFile::Extension { .. } | HookFile::Own { .. }))
    }

    /// Each different command of Recall's that the agent will run. It runs none from a file that cannot be read.
    fn registered(&self) -> Vec<Registered> {
        let lines = match self.hook_file() {
            Some(HookFile::Extension { .. }) => {
                return self.command_in_extension().map(Registered::Words).into_iter().collect();
            }
            Some(HookFile::Own { .. }) => our_commands_in(&Value::Object(self.settings().unwrap_or_default())),
            Some(HookFile::Json { .. }) => our_commands(&self.settings().unwrap_or_default()),
            None => BTreeSet::new(),
        };
        lines.into_iter().map(Registered::Line).collect()
    }

    fn command_in_extension(&self) -> Option<Vec<String>> {
        let extension = fs_err::read_to_string(self.file()).ok()?;
        let list = extension.lines().find_map(|line| line.strip_prefix(EXTENSION_COMMAND)?.strip_suffix(';'))?;
        serde_json::from_str(list).ok()
    }

    /// Whether its hook feeds another data folder, which is still there.
    pub fn serves_another(&self, data: &Path) -> bool {
        let is_another = |folder: PathBuf| folder.is_dir() && !Folder::at(folder).is(&Folder::at(data));
        self.registered().iter().filter_map(Registered::data_folder).any(is_another)
    }

    /// Runs the very commands that are registered.
    pub fn failure(&self, locations: &Locations) -> Option<Problem> {
        let cause = self.registered().iter().find_map(|hook| proof::hook_works(hook, locations.platform).err())?;
        Some(Problem::new(Code::HookFailing, [("agent", self.agent.title().to_owned()), ("cause", cause)]))
    }

    pub fn problem(&self, locations: &Locations) -> Option<Problem> {
        // The agent itself has been removed, or takes no hook.
        if !self.folder.is_dir() || !self.has_hook() {
            return None;
        }
        let agent = ("agent", self.agent.title().to_owned());
        let path = ("path", self.file().display().to_string());
        match self.connect(locations) {
            Ok(edit) => Some(Problem::new(self.problem_code(edit.is_none(), locations)?, [agent, path])),
            Err(error) => Some(Problem::new(Code::AgentSettingsBroken, [agent, path, ("cause", error.to_string())])),
        }
    }

    fn problem_code(&self, is_connected: bool, locations: &Locations) -> Option<Code> {
        if !is_connected {
            let is_another = |folder: PathBuf| folder.is_absolute() && folder != locations.data.path();
            let has_moved = self.registered().iter().filter_map(Registered::data_folder).any(is_another);
            return Some(if has_moved { Code::HookMoved } else { Code::HookMissing });
        }

        let are_hooks_off = self.settings().is_ok_and(|settings| self.agent.wiring.has_hooks_off(&settings));
        are_hooks_off.then_some(Code::HooksDisabled)
    }

    /// What the person must do before the agent will run the hook.
    pub fn awaits(&self, locations: &Locations) -> Option<String> {
        let step = self.agent.wiring.awaits(&self.folder, self.position_of_prompt_hook(), locations)?;
        Some(step.to_owned())
    }

    fn position_of_prompt_hook(&self) -> Option<HookPosition> {
        our_position(&self.settings().ok()?, PROMPT_EVENT, self.toml_with_hooks().is_some())
    }
}

/// Wherever they stand in it.
fn our_commands_in(value: &Value) -> BTreeSet<String> {
    match value {
        Value::String(text) if is_our_command(text) => BTreeSet::from([text.clone()]),
        Value::Array(items) => items.iter().flat_map(our_commands_in).collect(),
        Value::Object(fields) => fields.values().flat_map(our_commands_in).collect(),
        _ => BTreeSet::new(),
    }
}

/// An extension says so. JSON has no room for that, and is known by its command.
fn is_our_file(content: &[u8]) -> bool {
    let runs_our_hook = serde_json::from_slice(content).is_ok_and(|hooks| !our_commands_in(&hooks).is_empty());
    content.starts_with(b"// Written by `recall install`") || runs_our_hook
}

fn write_own_file(path: PathBuf, content: String) -> Result<Option<Edit>> {
    let old = private::if_present(fs_err::read(&path))?;
    if old.as_deref().is_some_and(|old| !is_our_file(old)) {
        return Err(not_understood(&path, "it is not Recall's, so move it away").into());
    }
    let new = Some(content.into_bytes());
    Ok((new != old).then_some(Edit { path, old, new }))
}
