//! Takes out the hooks of the tools that Recall replaces, so that nothing is logged or injected twice.

use anyhow::Result;
use recall_agents::HookFile;
use recall_config::{Config, MemorySettings, dates, private};
use recall_ingest::older::{OLD_HOOKS, OldHook, Successor};
use serde_json::Value;

use super::{Installed, Installer, hook_entries::remove_hooks, json_file::copies_folder, wiring::Wiring};

const OLD_SERVICE: &str = "Library/LaunchAgents/com.recall.archive.plist";

/// What is done with an old tool that is found.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Leave,
    Retire,
}

impl Installer<'_> {
    /// Their names. Changes nothing.
    pub fn old_tools(&self) -> Result<Vec<&'static str>> {
        self.treat_old_tools(Treatment::Leave)
    }

    pub fn retire_old_tools(&self) -> Result<()> {
        self.treat_old_tools(Treatment::Retire)?;
        Ok(())
    }

    /// Returns the names of what it found.
    fn treat_old_tools(&self, treatment: Treatment) -> Result<Vec<&'static str>> {
        let memory = Config::load(self.locations)?.memory;
        if treatment == Treatment::Retire && !self.is_dry_run {
            recall_ingest::older::note_places(self.locations)?;
        }

        let installed = Installed::find(self.locations).unwrap_or_default();
        let mut found = Vec::new();
        for wiring in self.wirings(&installed)? {
            for hook in OLD_HOOKS.iter().filter(|hook| is_running(&hook.successor, &memory)) {
                if self.old_hook(&wiring, hook, treatment)? {
                    found.push(hook.name);
                }
            }
            if self.old_skill(&wiring, treatment)? {
                found.push("the old recall skill");
            }
        }

        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// Returns whether this agent had the hook.
    fn old_hook(&self, wiring: &Wiring, old: &OldHook, treatment: Treatment) -> Result<bool> {
        let Some(HookFile::Json { path, .. }) = wiring.hook_file() else { return Ok(false) };
        let is_old = |hook: &Value| hook["command"].as_str().is_some_and(|command| command.contains(old.sign));
        let mut file = wiring.read_json(&path)?;
        remove_hooks(&mut file, &is_old);
        let Some(edit) = file.into_edit()? else { return Ok(false) };

        if treatment == Treatment::Retire {
            self.edit_step(&format!("remove {} from {}", old.name, path.display()), edit)?;
        }
        Ok(true)
    }

    /// Returns whether this agent had the original Recall's skill.
    fn old_skill(&self, wiring: &Wiring, treatment: Treatment) -> Result<bool> {
        let skill = wiring.skill_file(self.locations).with_file_name("");
        if !skill.join("scripts").join("recall.py").exists() {
            return Ok(false);
        }

        if treatment == Treatment::Retire {
            let data = &self.locations.data;
            let aside = copies_folder(data).join(format!("{}-{}-recall-skill", dates::now(), *wiring.agent));
            self.step(&format!("move the old recall skill to {}", aside.display()), || {
                private::create_folder(&aside.with_file_name(""))?;
                // Without the closing slash, a link is moved and not what it points to.
                fs_err::rename(skill.components().as_path(), &aside)?;
                if let Some(edit) = wiring.set_skill(self.locations, true)? {
                    edit.apply(data)?;
                }
                Ok(())
            })?;
        }
        Ok(true)
    }

    /// The original Recall's hourly job is the person's to stop.
    pub fn old_service_advice(&self) -> Option<String> {
        if !self.locations.home.join(OLD_SERVICE).exists() {
            return None;
        }
        let command = format!("launchctl bootout gui/$(id -u)/com.recall.archive; rm ~/{OLD_SERVICE}");
        Some(format!("Stop the original Recall's hourly job: {command}"))
    }
}

/// An old hook stays until the part of Recall that does its work is switched on.
fn is_running(successor: &Successor, memory: &MemorySettings) -> bool {
    match successor {
        Successor::Capture => true,
        Successor::Memory => memory.enabled,
        Successor::SecondBrain => memory.enabled && memory.second_brain,
    }
}
