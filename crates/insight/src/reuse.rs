//! Saves a prompt where an agent will offer it again.

use std::{io::Write, path::PathBuf};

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
    let is_plain =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if name.len() > MAX_NAME_CHARS || !name.split('-').all(is_plain) {
        return Err(Error::refused(
            format!("{:?} cannot be a name", one_line(name, 80)),
            "Use small letters, digits and dashes, as in fix-tests.",
        ));
    }
    let folder = locations.active_folder(agent);
    if text.trim().is_empty() || !folder.is_dir() {
        let problem = if folder.is_dir() {
            "the prompt is empty".to_owned()
        } else {
            format!("{} is not set up here", agent.title())
        };
        return Err(Error::refused(problem, "Give a prompt, and an agent that you have started once."));
    }
    let skill = folder.join("skills").join(name).join("SKILL.md");
    let command = folder.join(if agent == Agent::Claude { "commands" } else { "prompts" }).join(format!("{name}.md"));
    // In Claude Code the two share their names, and one would hide the other.
    if let Some(taken) = [&skill, &command].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(Error::refused(
            format!("{} is already there", taken.display()),
            "Choose another name. Nothing was overwritten.",
        ));
    }
    // Codex has dropped its slash commands for skills.
    let (path, invocation) = match (agent, as_skill) {
        (Agent::Codex, _) => (skill, format!("${name}")),
        (Agent::Pi, true) => (skill, format!("/skill:{name}")),
        (_, true) => (skill, format!("/{name}")),
        (_, false) => (command, format!("/{name}")),
    };
    // A JSON string is a YAML string too.
    let description = serde_json::Value::from(recall_model::text::printable(&one_line(text, 120)));
    // Claude Code runs what stands in !`…` as it loads the file.
    let body = text.trim().replace("!`", "! `").replace("```!", "``` !");
    // Otherwise Claude Code's model may run a command such as "deploy" unasked.
    let by_hand = if agent == Agent::Claude && !as_skill { "disable-model-invocation: true\n" } else { "" };
    private::create_with(&path, |file| {
        write!(file, "---\nname: \"{name}\"\ndescription: {description}\n{by_hand}---\n\n{body}\n")
    })?;
    Ok(Saved { path, invocation })
}
