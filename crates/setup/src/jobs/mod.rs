//! The platform's service manager. Each module gives its files and its commands as plain data.

mod launchd;
mod scheduler;
mod systemd;

use std::{fmt, path::PathBuf, process::Command};

use anyhow::Result;
use recall_config::{Locations, private};
use recall_store::Error;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    Sweep,
    Serve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Manager {
    Launchd,
    Systemd,
    Scheduler,
}

type Arguments = Vec<String>;

/// One job under one manager. Each list of arguments is a call to the manager's program.
struct Recipe {
    files: Vec<(PathBuf, Vec<u8>)>,
    /// Succeeds if the job is registered.
    query: Arguments,
    register: Vec<Arguments>,
    start: Arguments,
    /// These may fail, as they do when the job is not there.
    unregister: Vec<Arguments>,
    /// For when its files have gone.
    forget: Option<Arguments>,
}

fn words(words: &[&str]) -> Arguments {
    words.iter().map(|word| (*word).to_owned()).collect()
}

impl Job {
    pub fn purpose(self) -> &'static str {
        match self {
            Self::Sweep => "the hourly sweep",
            Self::Serve => "the app",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Sweep => "recall-sweep",
            Self::Serve => "recall-serve",
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Launchd => "launchd",
            Self::Systemd => "systemd",
            Self::Scheduler => "Task Scheduler",
        })
    }
}

impl Manager {
    /// The one that answers. A container can have `systemctl` and no systemd.
    pub fn find() -> Option<Self> {
        let probes = [
            (Self::Launchd, words(&["version"])),
            (Self::Systemd, words(&["--user", "show-environment"])),
            (Self::Scheduler, words(&["/?"])),
        ];
        probes.into_iter().find(|(manager, probe)| manager.call(probe).is_ok()).map(|(manager, _)| manager)
    }

    pub fn is_current(self, job: Job, command: &[String], locations: &Locations) -> Result<bool> {
        let recipe = self.recipe(job, command, locations)?;
        Ok(recipe.files.iter().all(|(path, content)| fs_err::read(path).is_ok_and(|found| found == *content))
            && self.call(&recipe.query).is_ok())
    }

    pub fn register(self, job: Job, command: &[String], locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, command, locations)?;
        self.unregister(&recipe);
        recipe.files.iter().try_for_each(|(path, content)| private::write(path, content))?;
        recipe.register.iter().try_for_each(|call| self.call(call))
    }

    pub fn start(self, job: Job, locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, &[], locations)?;
        let missing =
            |_| Error::refused(format!("{} is not registered with {self}", job.purpose()), "Run `recall install`.");
        self.call(&recipe.query).map_err(missing)?;
        self.call(&recipe.start)
    }

    pub fn remove(self, job: Job, locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, &[], locations)?;
        self.unregister(&recipe);
        recipe.files.iter().try_for_each(|(path, _)| private::remove(path))?;
        recipe.forget.iter().for_each(|call| drop(self.call(call)));
        Ok(())
    }

    pub fn where_to_look(self, job: Job) -> String {
        match self {
            Self::Launchd => format!(
                "See `launchctl print {}`, and allow Recall under Login Items in System Settings.",
                launchd::target(job)
            ),
            Self::Systemd => format!("See `journalctl --user -u {}`.", job.name()),
            Self::Scheduler => format!("See `schtasks /Query /V /FO LIST /TN {}`.", job.name()),
        }
    }

    fn unregister(self, recipe: &Recipe) {
        recipe.unregister.iter().for_each(|call| drop(self.call(call)));
        // launchd returns before a running job has gone, and until then refuses to load it again.
        for _ in (0..50).take_while(|_| self == Self::Launchd && self.call(&recipe.query).is_ok()) {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }

    fn recipe(self, job: Job, command: &[String], locations: &Locations) -> Result<Recipe> {
        match self {
            Self::Launchd => launchd::recipe(job, command, &locations.home),
            Self::Systemd => Ok(systemd::recipe(job, command, &locations.home)),
            Self::Scheduler => Ok(scheduler::recipe(job, command, &locations.data)),
        }
    }

    fn call(self, arguments: &[String]) -> Result<()> {
        let program = match self {
            Self::Launchd => "launchctl",
            Self::Systemd => "systemctl",
            Self::Scheduler => "schtasks",
        };
        let output = Command::new(program).args(arguments).output()?;
        if output.status.success() {
            return Ok(());
        }
        let problem =
            format!("`{program} {}` failed: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr).trim());
        Err(Error::refused(problem, "Try again from a desktop login, or use `recall install --no-service`.").into())
    }
}
