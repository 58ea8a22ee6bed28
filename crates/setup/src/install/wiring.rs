//! Recall's entries in one agent's folder.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Result;
use recall_agents::{HookFile, HookPosition};
use recall_config::{Folder, HOME_FLAG, Locations, private};
use recall_model::Agent;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    binaries::HOOK,
    json_file::{Edit, JsonFile, not_understood},
    proof, shell,
    wired_agent::WiredAgent,
};
use crate::{health::Code, problem::Problem};

/// Each with its timeout in seconds. An agent may forget that it trusts an entry if it changes or moves, so these
/// stay as they are, and are added after everyone else's.
const EVENTS: [(&str, u32); 4] =
    [("UserPromptSubmit", 10), ("SessionStart", 35), ("PreCompact", 60), ("SessionEnd", 30)];

const EXTENSION_COMMAND: &str = "const COMMAND: string[] = ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wiring {
    pub agent: WiredAgent,
    pub folder: PathBuf,
    /// There was no such file before Recall, so an empty one need not be left behind.
    pub created_file: bool,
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
        Some(Self { agent: WiredAgent::try_from(agent).ok()?, folder, created_file: false })
    }

    pub fn hook_file(&self) -> HookFile {
        self.agent.wiring.hook_file(&self.folder)
    }

    pub fn file(&self) -> PathBuf {
        self.hook_file().into_path()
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
        let mut file = JsonFile::read(&self.file())?;
        let line = shell::line(command, locations.platform);
        let is_as_good =
            |hook: &Value| shell::stands_for(hook["command"].as_str().unwrap_or_default(), command, &locations.home);
        let odd = |key: &str| not_understood(&self.file(), format!("`{key}` has an unexpected type"));
        let events = file.object.entry("hooks").or_insert(json!({})).as_object_mut().ok_or_else(|| odd("hooks"))?;
        for (event, timeout) in EVENTS {
            let timeout = match max_seconds_at_end {
                Some(most) if event == "SessionEnd" => most,
                _ => timeout,
            };
            let groups = events.entry(event).or_insert(json!([])).as_array_mut().ok_or_else(|| odd(event))?;
            match groups.iter_mut().filter_map(hooks_in).flatten().find(|hook| is_ours(hook)) {
                Some(ours) if is_as_good(ours) => {}
                Some(ours) => ours["command"] = json!(line),
                None => groups.push(json!({ "hooks": [{ "type": "command", "command": line, "timeout": timeout }] })),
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
        let mut file = JsonFile::read(&self.file())?;
        remove_hooks(&mut file, &is_ours);
        let should_vanish = self.created_file && file.object.is_empty() && !self.file().is_symlink();
        Ok(file.into_edit()?.map(|edit| Edit { new: edit.new.filter(|_| !should_vanish), ..edit }))
    }

    pub fn is_extension(&self) -> bool {
        matches!(self.hook_file(), HookFile::Extension { .. })
    }

    /// Each different command of Recall's that the agent will run.
    fn registered(&self) -> Vec<Registered> {
        if self.is_extension() {
            let extension = fs_err::read_to_string(self.file()).unwrap_or_default();
            let list = extension.lines().find_map(|line| line.strip_prefix(EXTENSION_COMMAND)?.strip_suffix(';'));
            return Vec::from_iter(list.and_then(|list| serde_json::from_str(list).ok()).map(Registered::Words));
        }
        let Ok(mut file) = JsonFile::read(&self.file()) else { return Vec::new() };
        let events = file.object.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten();
        let groups = events.filter_map(|(_, groups)| groups.as_array_mut()).flatten();
        let ours = groups.filter_map(hooks_in).flatten().filter(|hook| is_ours(hook));
        let lines: BTreeSet<String> = ours.filter_map(|hook| hook["command"].as_str().map(str::to_owned)).collect();
        lines.into_iter().map(Registered::Line).collect()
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
        let are_hooks_off =
            || JsonFile::read(&self.file()).is_ok_and(|file| self.agent.wiring.has_hooks_off(&file.object));
        let code = match self.agent {
            // The agent itself has been removed.
            _ if !self.folder.is_dir() => return None,
            _ if !matches!(self.connect(locations), Ok(None)) => {
                let names_another = |hook: &Registered| {
                    hook.data_folder().is_some_and(|folder| folder.is_absolute() && folder != locations.data.path())
                };
                if self.registered().iter().any(names_another) { Code::HookMoved } else { Code::HookMissing }
            }
            _ if are_hooks_off() => Code::HooksDisabled,
            _ => return None,
        };
        Some(Problem::new(
            code,
            [("agent", self.agent.title().to_owned()), ("path", self.file().display().to_string())],
        ))
    }

    /// What the person must do before the agent will run the hook.
    pub fn awaits(&self, locations: &Locations) -> Option<String> {
        let step = self.agent.wiring.awaits(&self.folder, self.position_of_prompt_hook(), locations)?;
        Some(step.to_owned())
    }

    fn position_of_prompt_hook(&self) -> Option<HookPosition> {
        let mut file = JsonFile::read(&self.file()).ok()?;
        let groups = file.object.get_mut("hooks")?.get_mut("UserPromptSubmit")?.as_array_mut()?;
        groups.iter_mut().enumerate().find_map(|(group, hooks)| {
            let hook = hooks_in(hooks)?.iter().position(is_ours)?;
            Some(HookPosition { group, hook })
        })
    }
}

pub fn remove_hooks(file: &mut JsonFile, is_unwanted: &dyn Fn(&Value) -> bool) {
    let Some(events) = file.object.get_mut("hooks").and_then(Value::as_object_mut).filter(|events| !events.is_empty())
    else {
        return;
    };
    // A list goes only if it was Recall's removal that emptied it.
    let is_emptied = |list: Option<&mut Vec<Value>>, keep: &dyn Fn(&mut Value) -> bool| {
        list.filter(|list| !list.is_empty()).is_some_and(|list| {
            list.retain_mut(keep);
            list.is_empty()
        })
    };
    events.retain(|_, groups| {
        !is_emptied(groups.as_array_mut(), &|group| !is_emptied(hooks_in(group), &|hook| !is_unwanted(hook)))
    });
    if events.is_empty() {
        file.object.shift_remove("hooks");
    }
}

fn hooks_in(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(|command| command.contains(HOOK) && command.contains(HOME_FLAG))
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
