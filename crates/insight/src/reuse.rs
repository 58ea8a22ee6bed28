//! Saves a prompt where an agent will offer it again.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use recall_agents::{AgentFolders, SavedPrompt};
use recall_config::{Locations, private};
use recall_model::{Agent, text::one_line};
use recall_store::{Error, Result};

const MAX_NAME_CHARS: usize = 64;

#[derive(Debug)]
pub struct Saved {
    pub path: PathBuf,
    /// What to type in the agent.
    pub invocation: String,
}

/// As a skill, or else as a slash command. Nothing is ever overwritten.
pub fn save(locations: &Locations, agent: Agent, as_skill: bool, name: &str, text: &str) -> Result<Saved> {
    if !is_plain_name(name) {
        return Err(Error::refused(
            format!("{:?} cannot be a name", one_line(name, 80)),
            "Use small letters, digits and dashes, as in fix-tests.",
        ));
    }
    let hint = "Give a prompt, and an agent that you have started once.";
    let Some(folder) = settings_folder(locations, agent) else {
        return Err(Error::refused(format!("{} is not set up here, or has no skills", agent.title()), hint));
    };
    if text.trim().is_empty() {
        return Err(Error::refused("the prompt is empty", hint));
    }

    let SavedPrompt { path, invocation, front_matter } = free_place(locations, agent, &folder, as_skill, name)?;
    // A JSON string is a YAML string too.
    let description = serde_json::Value::from(recall_model::text::printable(&one_line(text, 120)));
    // An agent may run what stands in !`…` as it loads the file.
    let body = text.trim().replace("!`", "! `").replace("```!", "``` !");

    private::create_with(&path, |file| {
        write!(file, "---\nname: \"{name}\"\ndescription: {description}\n{front_matter}---\n\n{body}\n")
    })?;
    Ok(Saved { path, invocation })
}

/// Where an agent takes skills and commands from. `None` if it takes none, or is not on this machine.
pub fn settings_folder(locations: &Locations, agent: Agent) -> Option<PathBuf> {
    let folder = recall_agents::of(agent).wiring()?.settings_folder(&locations.active_folder(agent)?, locations);
    folder.is_dir().then_some(folder)
}

fn is_plain_name(name: &str) -> bool {
    let is_plain =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    name.len() <= MAX_NAME_CHARS && name.split('-').all(is_plain)
}

/// Where the prompt goes, if the agent has neither a skill nor a command of that name.
fn free_place(locations: &Locations, agent: Agent, folder: &Path, as_skill: bool, name: &str) -> Result<SavedPrompt> {
    let wiring = recall_agents::of(agent).wiring().ok_or_else(|| {
        Error::refused(format!("{} has no skills or commands", agent.title()), "Choose another agent.")
    })?;
    let skill = wiring.skill(folder, name, locations);
    let command = wiring.command(folder, name);

    // The two may share their names, and one would hide the other.
    if let Some(taken) = [&skill].into_iter().chain(&command).find(|place| place.path.symlink_metadata().is_ok()) {
        return Err(Error::refused(
            format!("{} is already there", taken.path.display()),
            "Choose another name. Nothing was overwritten.",
        ));
    }

    match command {
        Some(command) if !as_skill => Ok(command),
        _ => Ok(skill),
    }
}
