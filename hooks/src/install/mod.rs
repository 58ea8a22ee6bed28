//! Wires Recall into the agents and the service manager, proves that it runs, and takes it out again.

mod binaries;
mod json_file;
mod proof;
mod record;
mod retire;
pub mod shell;
mod tools;
mod wiring;

use std::path::PathBuf;

use anyhow::Result;
use binaries::{Binaries, HOOK, MAIN, SWEEP};
use json_file::JsonFile;
use recall_ingest::roots::{self, roots};
use recall_model::Agent;
use recall_store::{Config, Error, Locations, Store, private};
pub use record::Installed;
use wiring::Wiring;

use crate::{
    HOME_FLAG,
    service::{Job, Manager},
    state::StateFile,
};

const RETENTION_KEY: &str = "cleanupPeriodDays";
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

impl Installer<'_> {
    /// Returns what the person must still do.
    pub async fn install(&self, services: Services) -> Result<Vec<String>> {
        let (folder, before) = (&self.locations.data, Installed::load(&self.locations.data).unwrap_or_default());
        let mut wirings = self.wirings(&before)?;
        if wirings.is_empty() {
            let places: Vec<_> =
                Agent::ALL.iter().map(|agent| self.locations.active_folder(*agent).display().to_string()).collect();
            let hint = "Start Claude Code, Codex or pi once, then run `recall install` again.";
            return Err(Error::refused(format!("no agent was found in {}", places.join(", ")), hint).into());
        }
        // Every file is read and understood before any is changed.
        let edits = wirings.iter().map(|wiring| wiring.connect(folder)).collect::<Result<Vec<_>>>()?;
        let tools = self.tool_edits(&wirings, Some(folder))?;
        let binaries = Binaries::beside_this_program()?;
        let copied = self.step(
            binaries.differ_from_copies(folder),
            &format!("copy the programs to {}", folder.join("bin").display()),
            || binaries.copy_to(folder),
        )?;
        if !self.is_dry_run {
            // The hook creates no database, so both are made here.
            Store::open(self.locations.clone()).await?.revision().await?;
            roots::record(self.locations)?;
        }
        let mut to_do = Vec::new();
        for (wiring, edit) in wirings.iter_mut().zip(edits) {
            wiring.created_file |= !wiring.file().exists();
            let what = format!("register the {} hook in {}", wiring.agent.title(), wiring.file().display());
            if self.step(edit.is_some(), &what, || edit.map_or(Ok(()), |edit| edit.apply(folder)))? {
                to_do.push(format!("Restart any open {} session.", wiring.agent.title()));
            }
            to_do.extend(wiring.awaits());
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
        let mut installed = Installed { binaries, wirings, ..before };
        self.save(&installed)?;
        to_do.extend(self.register_services(&mut installed, services, copied)?);
        if !self.is_dry_run {
            self.prove(&installed, services.sweep)?;
        }
        Ok(to_do)
    }

    /// Runs the hook and the job as they are registered, and changes no setting.
    pub fn check(&self) -> Result<Vec<String>> {
        let installed = Installed::load(&self.locations.data)
            .ok_or_else(|| Error::refused("Recall is not installed", "Run `recall install`."))?;
        if let Some(problem) = installed.problems(&self.locations.data).first() {
            return Err(Error::refused(problem.message("en"), problem.fix("en")).into());
        }
        self.prove(&installed, true)?;
        Ok(installed.to_do())
    }

    pub fn uninstall(&self) -> Result<()> {
        let (folder, installed) = (&self.locations.data, Installed::load(&self.locations.data).unwrap_or_default());
        let wirings = self.wirings(&installed)?;
        let edits = wirings.iter().map(Wiring::disconnect).collect::<Result<Vec<_>>>()?;
        for (what, edit) in self.tool_edits(&wirings, None)? {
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
        self.step(folder.join("bin").exists(), "remove the copied programs", || Binaries::remove_copies(folder))?;
        if !self.is_dry_run {
            json_file::remove_copies(folder)?;
            [Installed::NAME, crate::state::LastRun::NAME]
                .iter()
                .try_for_each(|name| private::remove(&folder.state(name)))?;
        }
        Ok(())
    }

    /// Claude Code's settings files that let it delete transcripts sooner than [`RETENTION_DAYS`].
    pub fn short_retentions(&self) -> Result<Vec<PathBuf>> {
        let wirings = self.wirings(&Installed::default())?.into_iter().filter(|wiring| wiring.agent == Agent::Claude);
        let is_short = |path: &PathBuf| {
            JsonFile::read(path).is_ok_and(|file| {
                file.object
                    .get(RETENTION_KEY)
                    .is_none_or(|days| days.as_u64().is_some_and(|days| days < RETENTION_DAYS))
            })
        };
        Ok(wirings.map(|wiring| wiring.file()).filter(is_short).collect())
    }

    pub fn raise_retention(&self, settings: &std::path::Path) -> Result<()> {
        let mut file = JsonFile::read(settings)?;
        file.object.insert(RETENTION_KEY.to_owned(), RETENTION_DAYS.into());
        file.into_edit()?.map_or(Ok(()), |edit| edit.apply(&self.locations.data))
    }

    /// With no `data`, the edits remove them.
    fn tool_edits(
        &self,
        wirings: &[Wiring],
        data: Option<&recall_store::DataFolder>,
    ) -> Result<Vec<(&'static str, json_file::Edit)>> {
        let mut edits = Vec::new();
        for wiring in wirings {
            edits.extend(wiring.set_mcp_server(self.locations, data)?.map(|edit| ("the MCP server", edit)));
            edits.extend(wiring.set_skill(data)?.map(|edit| ("the skill", edit)));
        }
        Ok(edits)
    }

    /// One for each agent folder that exists.
    fn wirings(&self, before: &Installed) -> Result<Vec<Wiring>> {
        let roots = roots(self.locations, &Config::load(self.locations)?).into_iter().filter(|root| !root.is_flat);
        let new = roots.map(|root| Wiring { agent: root.agent, folder: root.path, created_file: false });
        let mut wirings = before.wirings.clone();
        wirings.extend(new.filter(|new| !before.wirings.iter().any(|known| known.file() == new.file())));
        wirings.retain(|wiring| wiring.folder.is_dir());
        Ok(wirings)
    }

    fn register_services(&self, installed: &mut Installed, services: Services, restart: bool) -> Result<Vec<String>> {
        let serve = services.serve || (services.sweep && installed.jobs.contains(&Job::Serve));
        let jobs: Vec<Job> = [(services.sweep, Job::Sweep), (serve, Job::Serve)]
            .into_iter()
            .filter_map(|(wanted, job)| wanted.then_some(job))
            .collect();
        let Some(manager) = (!jobs.is_empty()).then(Manager::find).flatten() else {
            return jobs.into_iter().map(|job| self.cron_advice(job)).collect();
        };
        for job in jobs {
            let command = self.command(job)?;
            let is_needed = !manager.is_current(job, &command, self.locations)? || (restart && job == Job::Serve);
            // Recorded first, so that `uninstall` also clears up after a registration that failed halfway.
            installed.manager = Some(manager);
            installed.jobs.insert(job);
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
            shell::line(&self.command(job)?).replace('%', "\\%"),
        );
        Ok(format!(
            "There is no service manager here for {}. Add this line with `crontab -e`:\n  {when} {command}",
            job.purpose()
        ))
    }

    fn command(&self, job: Job) -> Result<Vec<String>> {
        match job {
            Job::Sweep => command(&self.locations.data, SWEEP, &[]),
            Job::Serve => command(&self.locations.data, MAIN, &["serve", "--no-open"]),
        }
    }

    fn prove(&self, installed: &Installed, with_jobs: bool) -> Result<()> {
        for wiring in &installed.wirings {
            proof::hook_works(&command(&self.locations.data, HOOK, &["--agent", wiring.agent.key()])?)?;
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

/// An installed program, its arguments, and the data folder.
fn command(folder: &recall_store::DataFolder, program: &str, arguments: &[&str]) -> Result<Vec<String>> {
    let text = |path: &std::path::Path| match path.to_str().filter(|path| !path.contains(char::is_control)) {
        // Git Bash would eat backslashes, and Windows takes either.
        Some(path) => Ok(if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() }),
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
