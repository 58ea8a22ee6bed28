//! The platform's service manager. Each module gives its files and its commands as plain data.

mod launchd;
mod scheduler;
mod systemd;

use std::{fmt, path::PathBuf, process::Command, time::Duration};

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
    files: Vec<JobFile>,
    /// Succeeds if the job is registered.
    query: Arguments,
    register: Vec<Arguments>,
    start: Arguments,
    /// These may fail, as they do when the job is not there.
    unregister: Vec<Arguments>,
    /// For when its files have gone.
    forget: Option<Arguments>,
}

struct JobFile {
    path: PathBuf,
    content: Vec<u8>,
}

impl JobFile {
    fn is_on_disk(&self) -> bool {
        fs_err::read(&self.path).is_ok_and(|found| found == self.content)
    }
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
        [Self::Launchd, Self::Systemd, Self::Scheduler].into_iter().find(|manager| manager.answers())
    }

    fn answers(self) -> bool {
        let probe = match self {
            Self::Launchd => words(&["version"]),
            Self::Systemd => words(&["--user", "show-environment"]),
            Self::Scheduler => words(&["/?"]),
        };
        self.call(&probe).is_ok()
    }

    pub fn is_current(self, job: Job, command: &[String], locations: &Locations) -> Result<bool> {
        let recipe = self.recipe(job, command, locations)?;
        Ok(recipe.files.iter().all(JobFile::is_on_disk) && self.is_registered(&recipe))
    }

    pub fn register(self, job: Job, command: &[String], locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, command, locations)?;
        self.unregister(&recipe);
        for file in &recipe.files {
            private::write(&file.path, &file.content)?;
        }
        for call in &recipe.register {
            self.call(call)?;
        }
        Ok(())
    }

    pub fn start(self, job: Job, locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, &[], locations)?;
        if !self.is_registered(&recipe) {
            let problem = format!("{} is not registered with {self}", job.purpose());
            return Err(Error::refused(problem, "Run `recall install`.").into());
        }
        self.call(&recipe.start)
    }

    pub fn remove(self, job: Job, locations: &Locations) -> Result<()> {
        let recipe = self.recipe(job, &[], locations)?;
        self.unregister(&recipe);
        for file in &recipe.files {
            private::remove(&file.path)?;
        }
        if let Some(call) = &recipe.forget {
            // The job is gone whether or not the manager hears of it.
            let _ = self.call(call);
        }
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

    fn is_registered(self, recipe: &Recipe) -> bool {
        self.call(&recipe.query).is_ok()
    }

    fn unregister(self, recipe: &Recipe) {
        for call in &recipe.unregister {
            let _ = self.call(call);
        }
        // launchd returns before a running job has gone, and until then refuses to load it again.
        if self == Self::Launchd {
            self.wait_until_gone(recipe);
        }
    }

    fn wait_until_gone(self, recipe: &Recipe) {
        const LOOKS: usize = 50;
        const PAUSE: Duration = Duration::from_millis(100);
        for _ in 0..LOOKS {
            if !self.is_registered(recipe) {
                return;
            }
            std::thread::sleep(PAUSE);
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

        let said = String::from_utf8_lossy(&output.stderr);
        let problem = format!("`{program} {}` failed: {}", arguments.join(" "), said.trim());
        Err(Error::refused(problem, "Try again from a desktop login, or use `recall install --no-service`.").into())
    }
}
