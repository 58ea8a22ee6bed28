//! Takes out the hooks of the tools that Recall replaces, so that nothing is logged or injected twice.

use anyhow::Result;
use recall_config::{Config, dates, private};
use recall_ingest::older::{OLD_HOOKS, OldHook, Successor};
use serde_json::Value;

use super::{Installed, Installer, json_file::JsonFile, wiring::remove_hooks};

const OLD_SERVICE: &str = "Library/LaunchAgents/com.recall.archive.plist";

impl Installer<'_> {
    /// Returns the names of what it found. Unless `should_retire`, it only looks.
    pub fn old_tools(&self, should_retire: bool) -> Result<Vec<&'static str>> {
        let memory = Config::load(self.locations)?.memory;
        let is_running = |successor: &Successor| match successor {
            Successor::Capture => true,
            Successor::Memory => memory.enabled,
            Successor::SecondBrain => memory.enabled && memory.second_brain,
        };
        let data = &self.locations.data;
        let mut found = Vec::new();
        if should_retire && !self.is_dry_run {
            recall_ingest::older::note_places(self.locations)?;
        }
        for wiring in self.wirings(&Installed::find(self.locations).unwrap_or_default())? {
            for OldHook { sign, name, .. } in
                OLD_HOOKS.iter().filter(|hook| !wiring.is_extension() && is_running(&hook.successor))
            {
                let mut file = JsonFile::read(&wiring.file())?;
                remove_hooks(&mut file, &|hook: &Value| {
                    hook["command"].as_str().is_some_and(|command| command.contains(sign))
                });
                if let Some(edit) = file.into_edit()? {
                    self.step(should_retire, &format!("remove {name} from {}", wiring.file().display()), || {
                        edit.apply(data)
                    })?;
                    found.push(*name);
                }
            }
            let skill = wiring.skill_file().with_file_name("");
            if skill.join("scripts").join("recall.py").exists() {
                let aside = data.join("backups").join("settings").join(format!(
                    "{}-{}-recall-skill",
                    dates::now(),
                    *wiring.agent
                ));
                self.step(should_retire, &format!("move the old recall skill to {}", aside.display()), || {
                    private::create_folder(&aside.with_file_name(""))?;
                    // Without the closing slash, a link is moved and not what it points to.
                    fs_err::rename(skill.components().as_path(), &aside)?;
                    wiring.set_skill(self.locations, true)?.map_or(Ok(()), |edit| edit.apply(data))
                })?;
                found.push("the old recall skill");
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// The original Recall's hourly job is the person's to stop.
    pub fn old_service_advice(&self) -> Option<String> {
        self.locations.home.join(OLD_SERVICE).exists().then(|| {
            format!("Stop the original Recall's hourly job: launchctl bootout gui/$(id -u)/com.recall.archive; rm ~/{OLD_SERVICE}")
        })
    }
}
