//! Recall's entries in one agent's folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use recall_agents::{HookFile, HookPosition};
use recall_config::{Folder, HOME_FLAG, Locations, private};
use recall_model::Agent;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    binaries::HOOK,
    hook_entries::{is_ours, our_commands, our_hook, our_position, remove_hooks},
    json_file::{Edit, JsonFile, not_understood},
    proof, shell,
    toml_file::TomlFile,
    toml_hooks,
    wired_agent::WiredAgent,
};
use crate::{health::Code, problem::Problem};

#[derive(Clone, Copy)]
struct HookEvent {
    name: &'static str,
    timeout_seconds: u32,
    /// Picks the tools that it is for.
    matcher: Option<&'static str>,
}

impl HookEvent {
    fn timeout(&self, max_seconds_at_end: Option<u32>) -> u32 {
        max_seconds_at_end.filter(|_| self.name == END_EVENT).unwrap_or(self.timeout_seconds)
    }
}

const PROMPT_EVENT: &str = "UserPromptSubmit";
const END_EVENT: &str = "SessionEnd";

/// An agent may forget that it trusts an entry if it changes or moves, so these stay as they are, and are added after
/// everyone else's.
const EVENTS: [HookEvent; 4] = [
    HookEvent { name: PROMPT_EVENT, timeout_seconds: 10, matcher: None },
    HookEvent { name: "SessionStart", timeout_seconds: 35, matcher: None },
    HookEvent { name: "PreCompact", timeout_seconds: 60, matcher: None },
    HookEvent { name: END_EVENT, timeout_seconds: 30, matcher: None },
];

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
    /// For an agent that Recall can be wired into.
    pub fn new(agent: Agent, folder: PathBuf) -> Option<Self> {
        Some(Self { agent: WiredAgent::try_from(agent).ok()?, folder, created_file: false, hears_failures: false })
    }

    fn events(&self) -> Vec<HookEvent> {
        let hooks = recall_agents::of(Agent::from(self.agent)).hooks().filter(|_| self.hears_failures);
        let failure = hooks.and_then(|hooks| hooks.failure_event());
        let failure =
            failure.map(|event| HookEvent { name: event.name, timeout_seconds: 10, matcher: Some(event.matcher) });
        EVENTS.into_iter().chain(failure).collect()
    }

    pub fn hook_file(&self) -> HookFile {
        self.agent.wiring.hook_file(&self.folder)
    }

    pub fn file(&self) -> PathBuf {
        self.toml_with_hooks().unwrap_or_else(|| self.hook_file().into_path())
    }

    /// Set if the person keeps their hooks in TOML. Hooks that Recall has in JSON stay there, or they would lose their trust.
    fn toml_with_hooks(&self) -> Option<PathBuf> {
        let HookFile::Json { path, or_toml: Some(toml), .. } = self.hook_file() else { return None };
        let is_in_json = JsonFile::read(&path).is_ok_and(|file| !our_commands(&file.object).is_empty());
        let has_hooks = !is_in_json && TomlFile::read(&toml).is_ok_and(|file| toml_hooks::has_any(&file));
        has_hooks.then_some(toml)
    }

    /// The settings that hold its hooks, whichever form they are in.
    fn settings(&self) -> Result<Map<String, Value>> {
        match self.toml_with_hooks() {
            Some(path) => TomlFile::read(&path)?.as_json(),
            None => Ok(JsonFile::read(&self.file())?.object),
        }
    }

    /// `None` if it is already connected.
    pub fn connect(&self, locations: &Locations) -> Result<Option<Edit>> {
        let command = super::command(locations, HOOK, &["--agent", self.agent.key()])?;
        match self.hook_file() {
            HookFile::Extension { path, source } => write_extension(path, source, &command),
            HookFile::Json { max_seconds_at_end, .. } => self.add_hooks(&command, max_seconds_at_end, locations),
        }
    }

    fn add_hooks(
        &self,
        command: &[String],
        max_seconds_at_end: Option<u32>,
        locations: &Locations,
    ) -> Result<Option<Edit>> {
        let line = shell::line(command, locations.platform);
        let is_as_good = |known: &str| shell::stands_for(known, command, &locations.home);
        if let Some(path) = self.toml_with_hooks() {
            let mut file = TomlFile::read(&path)?;
            for event in self.events() {
                toml_hooks::set(
                    &mut file,
                    event.name,
                    event.matcher,
                    &line,
                    event.timeout(max_seconds_at_end),
                    &is_as_good,
                )?;
            }
            return Ok(file.into_edit());
        }

        let mut file = JsonFile::read(&self.file())?;
        let odd = |key: &str| not_understood(&self.file(), format!("`{key}` has an unexpected type"));
        let events = file.object.entry("hooks").or_insert(json!({})).as_object_mut().ok_or_else(|| odd("hooks"))?;
        for event in self.events() {
            let name = event.name;
            let timeout = event.timeout(max_seconds_at_end);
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
        if self.is_extension() {
            let ours = private::if_present(fs_err::read(self.file()))?.filter(|old| is_our_extension(old));
            return Ok(ours.map(|old| Edit { path: self.file(), old: Some(old), new: None }));
        }
        if let Some(path) = self.toml_with_hooks() {
            let mut file = TomlFile::read(&path)?;
            toml_hooks::remove_ours(&mut file)?;
            return Ok(file.into_edit());
        }
        let mut file = JsonFile::read(&self.file())?;
        remove_hooks(&mut file, &is_ours);
        if self.created_file { file.into_edit_or_removal() } else { file.into_edit() }
    }

    pub fn is_extension(&self) -> bool {
        matches!(self.hook_file(), HookFile::Extension { .. })
    }

    /// Each different command of Recall's that the agent will run. It runs none from a file that cannot be read.
    fn registered(&self) -> Vec<Registered> {
        if self.is_extension() {
            return self.command_in_extension().map(Registered::Words).into_iter().collect();
        }
        let Ok(settings) = self.settings() else { return Vec::new() };
        our_commands(&settings).into_iter().map(Registered::Line).collect()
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
        // The agent itself has been removed.
        if !self.folder.is_dir() {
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

fn is_our_extension(content: &[u8]) -> bool {
    content.starts_with(b"// Written by `recall install`")
}

fn write_extension(path: PathBuf, source: &str, command: &[String]) -> Result<Option<Edit>> {
    let old = private::if_present(fs_err::read(&path))?;
    if old.as_deref().is_some_and(|old| !is_our_extension(old)) {
        return Err(not_understood(&path, "it is not Recall's extension, so move it away").into());
    }
    let filled_in = source.replacen("= [];", &format!("= {};", json!(command)), 1);
    let new = Some(filled_in.into_bytes());
    Ok((new != old).then_some(Edit { path, old, new }))
}
