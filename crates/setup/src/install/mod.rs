//! Wires Recall into the agents and the service manager, proves that it runs, and takes it out again.

mod binaries;
mod json_file;
mod proof;
mod record;
mod retire;
pub mod shell;
mod tools;
mod wired_agent;
mod wiring;

use std::path::{Path, PathBuf};

use anyhow::Result;
use binaries::{Binaries, MAIN, SWEEP};
use json_file::JsonFile;
use recall_agents::{AgentFolders, Retention};
use recall_config::{Config, HOME_FLAG, Locations, Platform, private};
use recall_history::roots::roots;
use recall_model::Agent;
use recall_store::{Error, Store};
use wiring::Wiring;

use crate::{
    jobs::{Job, Manager},
    problem::Problem,
    state::StateFile,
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
}

impl Installer<'_> {
    /// Returns what the person must still do.
    pub async fn install(&self, services: Services) -> Result<Vec<String>> {
        let (folder, before) = (&self.locations.data, Installed::find(self.locations).unwrap_or_default());
        let (others, mut wirings): (Vec<_>, Vec<_>) =
            self.known_wirings(&before)?.into_iter().partition(|wiring| self.is_another_homes(wiring, &before));
        for wiring in others {
            (self.report)(&format!(
                "Left alone: {} is outside this home, and may be another's. To take it over, install with {} set to {}.",
                wiring.file().display(),
                recall_agents::of(*wiring.agent).home().variable,
                wiring.folder.display()
            ));
        }
        if wirings.is_empty() {
            let places: Vec<_> =
                Agent::ALL.iter().map(|agent| self.locations.active_folder(*agent).display().to_string()).collect();
            let hint = format!("Start {} once, then run `recall install` again.", Agent::choices(Agent::title, "or"));
            return Err(Error::refused(format!("no agent was found in {}", places.join(", ")), hint).into());
        }
        // Every file is read and understood before any is changed.
        let edits = wirings.iter().map(|wiring| wiring.connect(self.locations)).collect::<Result<Vec<_>>>()?;
        let tools = self.tool_edits(&wirings, true)?;
        let binaries = Binaries::beside_this_program()?;
        let copied = self.step(
            binaries.differ_from_copies(folder),
            &format!("copy the programs to {}", folder.join("bin").display()),
            || binaries.copy_to(folder, self.locations.platform),
        )?;
        if !self.is_dry_run {
            // The hook creates no database, so both are made here.
            Store::open(self.locations.clone()).await?.index.start().await?;
            recall_ingest::remember_roots(self.locations, &before.earlier_homes)?;
        }
        let mut to_do = Vec::new();
        for (wiring, edit) in wirings.iter_mut().zip(edits) {
            wiring.created_file |= !wiring.file().exists();
            let what = format!("register the {} hook in {}", wiring.agent.title(), wiring.file().display());
            if self.step(edit.is_some(), &what, || edit.map_or(Ok(()), |edit| edit.apply(folder)))? {
                to_do.push(format!("Restart any open {} session.", wiring.agent.title()));
            }
            to_do.extend(wiring.awaits(self.locations));
            to_do.extend(wiring.has_other_skill().then(|| {
                format!(
                    "Another skill is at {}. Move it away and install again to get Recall's.",
                    wiring.skill_file().display()
                )
            }));
        }
        for (what, edit) in tools {
            self.step(true, &format!("put {what} in {}", edit.path.display()), || edit.apply(folder))?;
        }
        let mut installed = Installed { binaries, wirings, home: Some(self.locations.home.clone()), ..before };
        self.save(&installed)?;
        to_do.extend(self.register_services(&mut installed, services, copied)?);
        if !self.is_dry_run {
            self.prove(&installed, services.sweep)?;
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
        self.prove(&installed, true)?;
        Ok(installed.to_do(self.locations))
    }

    pub fn uninstall(&self) -> Result<()> {
        let (folder, installed) = (&self.locations.data, Installed::find(self.locations).unwrap_or_default());
        let wirings = self.wirings(&installed)?;
        let edits = wirings.iter().map(Wiring::disconnect).collect::<Result<Vec<_>>>()?;
        for (what, edit) in self.tool_edits(&wirings, false)? {
            self.step(true, &format!("remove {what} from {}", edit.path.display()), || edit.apply(folder))?;
        }
        for (wiring, edit) in wirings.iter().zip(edits) {
            // They stay if anything else is in them.
            wiring
                .skill_file()
                .ancestors()
                .skip(1)
                .take(2)
                .filter(|_| !self.is_dry_run)
                .for_each(|folder| drop(fs_err::remove_dir(folder)));
            let what = format!("remove the {} hook from {}", wiring.agent.title(), wiring.file().display());
            self.step(edit.is_some(), &what, || edit.map_or(Ok(()), |edit| edit.apply(folder)))?;
        }
        for (manager, job) in
            installed.manager.iter().flat_map(|manager| installed.jobs.iter().map(move |job| (manager, job)))
        {
            self.step(true, &format!("remove {} from {manager}", job.purpose()), || {
                manager.remove(*job, self.locations)
            })?;
        }
        if installed.manager.is_none() && folder.join("bin").exists() {
            (self.report)("If you added lines for Recall to your crontab, remove them.");
        }
        self.step(folder.join("bin").exists(), "remove the copied programs", || {
            Binaries::remove_copies(folder, self.locations.platform)
        })?;
        if !self.is_dry_run {
            json_file::remove_copies(folder)?;
            [Installed::NAME, crate::state::LastRun::NAME]
                .iter()
                .try_for_each(|name| private::remove(&folder.state(name)))?;
        }
        Ok(())
    }

    /// The agents that delete their transcripts sooner than [`RETENTION_DAYS`].
    pub fn short_retentions(&self) -> Result<Vec<ShortRetention>> {
        let installed = Installed::find(self.locations).unwrap_or_default();
        let mut short = Vec::new();
        for wiring in self.wirings(&installed)? {
            let Some(retention) = wiring.agent.wiring.retention() else { continue };
            let Ok(file) = JsonFile::read(&wiring.file()) else { continue };
            let days = file.object.get(retention.key).map_or(Some(retention.usual_days), |days| days.as_u64());
            if days.is_some_and(|days| days < RETENTION_DAYS) {
                short.push(ShortRetention { agent: *wiring.agent, settings: wiring.file(), retention });
            }
        }
        Ok(short)
    }

    pub fn raise_retention(&self, short: &ShortRetention) -> Result<()> {
        let mut file = JsonFile::read(&short.settings)?;
        file.object.insert(short.retention.key.to_owned(), RETENTION_DAYS.into());
        file.into_edit()?.map_or(Ok(()), |edit| edit.apply(&self.locations.data))
    }

    /// Unless `are_wanted`, the edits remove them.
    fn tool_edits(&self, wirings: &[Wiring], are_wanted: bool) -> Result<Vec<(&'static str, json_file::Edit)>> {
        let mut edits = Vec::new();
        for wiring in wirings {
            edits.extend(wiring.set_mcp_server(self.locations, are_wanted)?.map(|edit| ("the MCP server", edit)));
            edits.extend(wiring.set_skill(self.locations, are_wanted)?.map(|edit| ("the skill", edit)));
        }
        Ok(edits)
    }

    /// One for each agent folder that exists, and is not another home's.
    fn wirings(&self, before: &Installed) -> Result<Vec<Wiring>> {
        Ok(self.known_wirings(before)?.into_iter().filter(|wiring| !self.is_another_homes(wiring, before)).collect())
    }

    fn known_wirings(&self, before: &Installed) -> Result<Vec<Wiring>> {
        let roots = roots(self.locations, &Config::load(self.locations)?).into_iter().filter(|root| !root.is_flat);
        let new = roots.filter_map(|root| Wiring::new(root.agent, root.path));
        let mut wirings = before.wirings.clone();
        wirings.extend(new.filter(|new| !before.wirings.iter().any(|known| known.file() == new.file())));
        wirings.retain(|wiring| wiring.folder.is_dir());
        Ok(wirings)
    }

    /// A source of history may be an old computer's disk, and the links in a copied home can lead into the original.
    fn is_another_homes(&self, wiring: &Wiring, before: &Installed) -> bool {
        let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let file = dunce::canonicalize(wiring.file()).unwrap_or_else(|_| real(&wiring.folder));
        let is_named_by_variable = self.locations.moved_folder(*wiring.agent).as_ref() == Some(&wiring.folder);
        if is_named_by_variable || file.starts_with(real(&self.locations.home)) {
            return false;
        }
        let is_linked_from_here = wiring.folder.starts_with(&self.locations.home);
        let was_installed = before.wirings.iter().any(|known| known.folder == wiring.folder);
        let is_in_earlier_home = before.earlier_homes.iter().any(|home| file.starts_with(real(home)));
        !(is_linked_from_here || was_installed)
            || is_in_earlier_home
            || wiring.serves_another(self.locations.data.path())
    }

    fn register_services(&self, installed: &mut Installed, services: Services, restart: bool) -> Result<Vec<String>> {
        let serve = services.serve || (services.sweep && installed.jobs.contains(&Job::Serve));
        let jobs: Vec<Job> = [(services.sweep, Job::Sweep), (serve, Job::Serve)]
            .into_iter()
            .filter_map(|(wanted, job)| wanted.then_some(job))
            .collect();
        let Some(manager) = (!jobs.is_empty()).then(Manager::find).flatten() else {
            if services.sweep && installed.jobs_data.take_if(|old| old != self.locations.data.path()).is_some() {
                // They stayed behind, with the service manager of another computer.
                installed.manager = None;
                installed.jobs.clear();
                self.save(installed)?;
            }
            return jobs.into_iter().map(|job| self.cron_advice(job)).collect();
        };
        for job in jobs {
            let command = self.command(job)?;
            let is_needed = !manager.is_current(job, &command, self.locations)? || (restart && job == Job::Serve);
            // Recorded first, so that `uninstall` also clears up after a registration that failed halfway.
            installed.manager = Some(manager);
            installed.jobs.insert(job);
            installed.jobs_data = Some(self.locations.data.path().to_owned());
            self.save(installed)?;
            self.step(is_needed, &format!("register {} with {manager}", job.purpose()), || {
                manager.register(job, &command, self.locations)
            })?;
        }
        Ok(Vec::new())
    }

    fn cron_advice(&self, job: Job) -> Result<String> {
        let (when, command) = (
            if job == Job::Sweep { "17 * * * *" } else { "@reboot" },
            shell::line(&self.command(job)?, self.locations.platform).replace('%', "\\%"),
        );
        Ok(format!(
            "There is no service manager here for {}. Add this line with `crontab -e`:\n  {when} {command}",
            job.purpose()
        ))
    }

    fn command(&self, job: Job) -> Result<Vec<String>> {
        match job {
            Job::Sweep => command(self.locations, SWEEP, &[]),
            Job::Serve => command(self.locations, MAIN, &["serve", "--no-open"]),
        }
    }

    fn prove(&self, installed: &Installed, with_jobs: bool) -> Result<()> {
        if let Some(problem) = installed.failure(self.locations) {
            return Err(refusal(&problem));
        }
        for wiring in installed.wirings.iter().filter(|wiring| wiring.folder.is_dir()) {
            (self.report)(&format!("The {} hook runs.", wiring.agent.title()));
        }
        for (manager, job) in installed
            .manager
            .iter()
            .filter(|_| with_jobs)
            .flat_map(|manager| installed.jobs.iter().map(move |job| (*manager, *job)))
        {
            (self.report)(proof::job_works(manager, job, self.locations)?);
        }
        Ok(())
    }

    fn save(&self, installed: &Installed) -> Result<()> {
        let is_needed = !self.is_dry_run && Installed::load(&self.locations.data).as_ref() != Some(installed);
        Ok(if is_needed { installed.save(&self.locations.data) } else { Ok(()) }?)
    }

    /// Returns `is_needed`.
    fn step(&self, is_needed: bool, what: &str, act: impl FnOnce() -> Result<()>) -> Result<bool> {
        if is_needed {
            if !self.is_dry_run {
                act()?;
            }
            (self.report)(&format!("{}: {what}", if self.is_dry_run { "Would" } else { "Done" }));
        }
        Ok(is_needed)
    }
}

fn refusal(problem: &Problem) -> anyhow::Error {
    Error::refused(problem.message("en"), problem.fix("en")).into()
}

/// An installed program, its arguments, and the data folder.
fn command(locations: &Locations, program: &str, arguments: &[&str]) -> Result<Vec<String>> {
    let folder = &locations.data;
    let text = |path: &Path| match path.to_str().filter(|path| !path.contains(char::is_control)) {
        // Git Bash would eat backslashes, and Windows takes either.
        Some(path) => {
            Ok(if locations.platform == Platform::Windows { path.replace('\\', "/") } else { path.to_owned() })
        }
        None => Err(Error::refused(
            format!("{} cannot be written in a command", path.display()),
            "Set RECALL_HOME to a folder with a plainer name.",
        )),
    };
    let arguments = arguments.iter().map(|argument| (*argument).to_owned());
    Ok([text(&binaries::copy_of(folder, program))?]
        .into_iter()
        .chain(arguments)
        .chain([HOME_FLAG.to_owned(), text(folder.path())?])
        .collect())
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
