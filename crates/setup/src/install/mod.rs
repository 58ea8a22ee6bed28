//! Wires Recall into the agents and the service manager, proves that it runs, and takes it out again.

mod binaries;
mod folders;
mod hook_entries;
mod json_file;
mod json_text;
mod originals;
mod proof;
mod record;
mod retire;
mod services;
pub mod shell;
mod toml_file;
mod toml_hooks;
mod tools;
mod wired_agent;
mod wiring;

use std::path::{Path, PathBuf};

use anyhow::Result;
use binaries::Binaries;
use json_file::{Edit, JsonFile};
use originals::Originals;
use recall_agents::Retention;
use recall_config::{HOME_FLAG, Locations, Platform, private};
use recall_model::Agent;
use recall_store::{Error, Store};
use wiring::Wiring;

use crate::{
    problem::Problem,
    state::{LastRun, StateFile},
};

pub use record::Installed;

pub const RETENTION_DAYS: u64 = 90;

pub struct Installer<'a> {
    pub locations: &'a Locations,
    /// Only say what would be done.
    pub is_dry_run: bool,
    /// Hears each step as it is taken.
    pub report: &'a dyn Fn(&str),
}

#[derive(Clone, Copy)]
pub struct Services {
    pub sweep: bool,
    pub serve: bool,
}

/// An agent's settings file that lets it delete transcripts early.
pub struct ShortRetention {
    pub agent: Agent,
    pub settings: PathBuf,
    pub retention: Retention,
    pub days: u64,
    takes_comments: bool,
}

/// A change to the MCP server or the skill of one agent.
struct ToolEdit {
    /// As the person is told of it.
    tool: &'static str,
    edit: Edit,
}

impl Installer<'_> {
    /// Returns what the person must still do.
    pub async fn install(&self, services: Services, has_memory: bool) -> Result<Vec<String>> {
        let before = Installed::find(self.locations).unwrap_or_default();
        let mut wirings = self.wirings_to_install(&before)?;
        for wiring in &mut wirings {
            wiring.hears_failures = has_memory;
        }

        // Every file is read and understood before any is changed.
        let hook_edits = wirings.iter().map(|wiring| wiring.connect(self.locations)).collect::<Result<Vec<_>>>()?;
        self.tool_edits(&wirings, true)?;

        let binaries = Binaries::beside_this_program()?;
        let are_programs_new = self.copy_programs(&binaries)?;
        if !self.is_dry_run {
            // The hook creates no database, so both are made here.
            Store::open(self.locations.clone()).await?.index.start().await?;
            recall_ingest::remember_roots(self.locations, &before.earlier_homes)?;
        }

        let mut to_do = Vec::new();
        for (wiring, edit) in wirings.iter_mut().zip(hook_edits) {
            to_do.extend(self.register_hook(wiring, edit)?);
        }
        // They are worked out anew, since a hook may have gone into the same file.
        for ToolEdit { tool, edit } in self.tool_edits(&wirings, true)? {
            self.install_step(&format!("put {tool} in {}", edit.path.display()), edit)?;
        }

        let mut installed = Installed { binaries, wirings, home: Some(self.locations.home.clone()), ..before };
        self.save(&installed)?;
        to_do.extend(self.register_services(&mut installed, services, are_programs_new)?);

        if !self.is_dry_run {
            self.prove_hooks(&installed)?;
            if services.sweep {
                self.prove_jobs(&installed)?;
            }
        }
        Ok(to_do)
    }

    /// Returns whether the copies differed.
    fn copy_programs(&self, binaries: &Binaries) -> Result<bool> {
        let folder = &self.locations.data;
        if !binaries.differ_from_copies(folder) {
            return Ok(false);
        }
        let what = format!("copy the programs to {}", folder.join("bin").display());
        self.step(&what, || binaries.copy_to(folder, self.locations.platform))?;
        Ok(true)
    }

    /// Returns what the person must still do for this agent.
    fn register_hook(&self, wiring: &mut Wiring, edit: Option<Edit>) -> Result<Vec<String>> {
        wiring.created_file |= !wiring.file().exists();

        let mut to_do = Vec::new();
        if let Some(edit) = edit {
            let agent = wiring.agent.title();
            self.install_step(&format!("register the {agent} hook in {}", wiring.file().display()), edit)?;
            to_do.push(format!("Restart any open {agent} session."));
        }
        to_do.extend(wiring.awaits(self.locations));
        if wiring.has_other_skill(self.locations) {
            to_do.push(format!(
                "Another skill is at {}. Move it away and install again to get Recall's.",
                wiring.skill_file(self.locations).display()
            ));
        }
        Ok(to_do)
    }

    /// Runs the hook and the job as they are registered, and changes no setting.
    pub fn check(&self) -> Result<Vec<String>> {
        let installed = Installed::find(self.locations)
            .ok_or_else(|| Error::refused("Recall is not installed", "Run `recall install`."))?;
        if let Some(problem) = installed.problems(self.locations).first() {
            return Err(refusal(problem));
        }
        self.prove_hooks(&installed)?;
        self.prove_jobs(&installed)?;
        Ok(installed.to_do(self.locations))
    }

    pub fn uninstall(&self) -> Result<()> {
        let folder = &self.locations.data;
        let installed = Installed::find(self.locations).unwrap_or_default();
        let wirings = self.wirings(&installed)?;
        // Every file is read and understood before any is changed.
        for wiring in &wirings {
            wiring.disconnect()?;
        }
        let originals = Originals::of_untouched(folder)?;

        for ToolEdit { tool, edit } in self.tool_edits(&wirings, false)? {
            self.edit_step(&format!("remove {tool} from {}", edit.path.display()), edit)?;
        }
        for wiring in &wirings {
            if !self.is_dry_run {
                wiring.remove_empty_skill_folders(self.locations);
            }
            if let Some(edit) = wiring.disconnect()? {
                let what = format!("remove the {} hook from {}", wiring.agent.title(), wiring.file().display());
                self.edit_step(&what, edit)?;
            }
        }

        self.remove_services(&installed)?;
        if folder.join("bin").exists() {
            if installed.manager.is_none() {
                (self.report)("If you added lines for Recall to your crontab, remove them.");
            }
            self.step("remove the copied programs", || Binaries::remove_copies(folder, self.locations.platform))?;
        }

        if !self.is_dry_run {
            for (path, original) in originals {
                self.put_back(path, original)?;
            }
            json_file::remove_copies(folder)?;
            private::remove(&folder.state(Originals::NAME))?;
            private::remove(&folder.state(Installed::NAME))?;
            private::remove(&folder.state(LastRun::NAME))?;
        }
        Ok(())
    }

    /// Taking Recall's entries out leaves the same settings, but not always the same bytes.
    fn put_back(&self, path: PathBuf, original: Vec<u8>) -> Result<()> {
        let old = private::if_present(fs_err::read(&path))?;
        let is_still_wired = old.as_ref().is_some_and(|now| String::from_utf8_lossy(now).contains(HOME_FLAG));
        if is_still_wired || old.as_ref() == Some(&original) {
            return Ok(());
        }
        Edit { path, old, new: Some(original) }.apply(&self.locations.data)
    }

    /// The agents that delete their transcripts sooner than [`RETENTION_DAYS`].
    pub fn short_retentions(&self) -> Result<Vec<ShortRetention>> {
        let installed = Installed::find(self.locations).unwrap_or_default();
        let mut short = Vec::new();
        for wiring in self.wirings(&installed)? {
            let Some(retention) = wiring.agent.wiring.retention() else { continue };
            let Ok(file) = wiring.read_json(&wiring.file()) else { continue };
            if let Some(days) = (retention.days_in)(&file.object).filter(|days| *days < RETENTION_DAYS) {
                let takes_comments = wiring.agent.wiring.takes_comments();
                short.push(ShortRetention {
                    agent: *wiring.agent,
                    settings: wiring.file(),
                    retention,
                    days,
                    takes_comments,
                });
            }
        }
        Ok(short)
    }

    pub fn raise_retention(&self, short: &ShortRetention) -> Result<()> {
        let mut file = JsonFile::read_as(&short.settings, short.takes_comments)?;
        file.set(short.retention.key, (short.retention.value_for)(RETENTION_DAYS))?;
        let Some(edit) = file.into_edit()? else { return Ok(()) };
        edit.apply(&self.locations.data)
    }

    /// Unless `are_wanted`, the edits remove them.
    fn tool_edits(&self, wirings: &[Wiring], are_wanted: bool) -> Result<Vec<ToolEdit>> {
        let mut edits: Vec<ToolEdit> = Vec::new();
        for wiring in wirings {
            if let Some(edit) = wiring.set_mcp_server(self.locations, are_wanted)? {
                edits.push(ToolEdit { tool: "the MCP server", edit });
            }
            // Several agents share one folder of skills.
            if let Some(edit) = wiring.set_skill(self.locations, are_wanted)?
                && !edits.iter().any(|earlier| earlier.edit.path == edit.path)
            {
                edits.push(ToolEdit { tool: "the skill", edit });
            }
        }
        Ok(edits)
    }

    fn prove_hooks(&self, installed: &Installed) -> Result<()> {
        if let Some(problem) = installed.failure(self.locations) {
            return Err(refusal(&problem));
        }
        for wiring in installed.wirings.iter().filter(|wiring| wiring.has_hook() && wiring.folder.is_dir()) {
            (self.report)(&format!("The {} hook runs.", wiring.agent.title()));
        }
        Ok(())
    }

    fn save(&self, installed: &Installed) -> Result<()> {
        let folder = &self.locations.data;
        if !self.is_dry_run && Installed::load(folder).as_ref() != Some(installed) {
            installed.save(folder)?;
        }
        Ok(())
    }

    /// Takes a step and reports it. A dry run only reports it.
    fn step(&self, what: &str, act: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.is_dry_run {
            (self.report)(&format!("Would: {what}"));
            return Ok(());
        }
        act()?;
        (self.report)(&format!("Done: {what}"));
        Ok(())
    }

    /// For an edit that `uninstall` takes back.
    fn install_step(&self, what: &str, edit: Edit) -> Result<()> {
        if !self.is_dry_run {
            Originals::note(&self.locations.data, &edit)?;
        }
        self.edit_step(what, edit)
    }

    fn edit_step(&self, what: &str, edit: Edit) -> Result<()> {
        self.step(what, || edit.apply(&self.locations.data))
    }
}

fn refusal(problem: &Problem) -> anyhow::Error {
    Error::refused(problem.message("en"), problem.fix("en")).into()
}

/// An installed program, its arguments, and the data folder.
fn command(locations: &Locations, program: &str, arguments: &[&str]) -> Result<Vec<String>> {
    let folder = &locations.data;
    let mut words = vec![path_as_word(&binaries::copy_of(folder, program), locations.platform)?];
    words.extend(arguments.iter().map(|argument| (*argument).to_owned()));
    words.push(HOME_FLAG.to_owned());
    words.push(path_as_word(folder.path(), locations.platform)?);
    Ok(words)
}

fn path_as_word(path: &Path, platform: Platform) -> Result<String> {
    let Some(text) = path.to_str().filter(|text| !text.contains(char::is_control)) else {
        let problem = format!("{} cannot be written in a command", path.display());
        return Err(Error::refused(problem, "Set RECALL_HOME to a folder with a plainer name.").into());
    };
    // Git Bash would eat backslashes, and Windows takes either.
    Ok(if platform == Platform::Windows { text.replace('\\', "/") } else { text.to_owned() })
}

#[cfg(test)]
mod tests {
    use recall_config::DataFolder;

    use super::*;

    #[test]
    fn a_windows_command_has_no_backslashes() {
        let data = DataFolder::new(r"C:\Users\kim\AppData\Local\recall");
        let locations = Locations { platform: Platform::Windows, data, ..Locations::under("".as_ref()) };
        let words = command(&locations, binaries::HOOK, &[]).unwrap();
        assert!(words[0].starts_with("C:/Users/kim/AppData/Local/recall/bin/recall-hook"));
        assert_eq!(words[1..], [HOME_FLAG, "C:/Users/kim/AppData/Local/recall"]);
    }
}
