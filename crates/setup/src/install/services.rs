//! The installer's steps for the hourly sweep and the app, which the service manager runs.

use anyhow::Result;

use super::{
    Installed, Installer, Services,
    binaries::{MAIN, SWEEP},
    proof, shell,
};
use crate::jobs::{Job, Manager};

impl Installer<'_> {
    /// Returns what the person must still do.
    pub(super) fn register_services(
        &self,
        installed: &mut Installed,
        services: Services,
        are_programs_new: bool,
    ) -> Result<Vec<String>> {
        let jobs = wanted_jobs(services, installed);
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let Some(manager) = Manager::find() else {
            if services.sweep {
                self.forget_jobs_left_behind(installed)?;
            }
            return jobs.into_iter().map(|job| self.cron_advice(job)).collect();
        };

        for job in jobs {
            let command = self.job_command(job)?;
            let is_current = manager.is_current(job, &command, self.locations)?;
            let needs_restart = are_programs_new && job == Job::Serve;

            // Recorded first, so that `uninstall` also clears up after a registration that failed halfway.
            installed.manager = Some(manager);
            installed.jobs.insert(job);
            installed.jobs_data = Some(self.locations.data.path().to_owned());
            self.save(installed)?;

            if !is_current || needs_restart {
                let what = format!("register {} with {manager}", job.purpose());
                self.step(&what, || manager.register(job, &command, self.locations))?;
            }
        }
        Ok(Vec::new())
    }

    pub(super) fn prove_jobs(&self, installed: &Installed) -> Result<()> {
        let Some(manager) = installed.manager else { return Ok(()) };
        for job in &installed.jobs {
            (self.report)(proof::job_works(manager, *job, self.locations)?);
        }
        Ok(())
    }

    pub(super) fn remove_services(&self, installed: &Installed) -> Result<()> {
        let Some(manager) = installed.manager else { return Ok(()) };
        for job in &installed.jobs {
            let what = format!("remove {} from {manager}", job.purpose());
            self.step(&what, || manager.remove(*job, self.locations))?;
        }
        Ok(())
    }

    /// Jobs that were registered for another data folder stayed with the service manager of another computer.
    fn forget_jobs_left_behind(&self, installed: &mut Installed) -> Result<()> {
        let has_moved = installed.jobs_data.as_deref().is_some_and(|old| old != self.locations.data.path());
        if !has_moved {
            return Ok(());
        }
        installed.jobs_data = None;
        installed.manager = None;
        installed.jobs.clear();
        self.save(installed)
    }

    fn cron_advice(&self, job: Job) -> Result<String> {
        let when = match job {
            Job::Sweep => "17 * * * *",
            Job::Serve => "@reboot",
        };
        // To cron, a bare `%` is a line break.
        let command = shell::line(&self.job_command(job)?, self.locations.platform).replace('%', "\\%");
        Ok(format!(
            "There is no service manager here for {}. Add this line with `crontab -e`:\n  {when} {command}",
            job.purpose()
        ))
    }

    fn job_command(&self, job: Job) -> Result<Vec<String>> {
        match job {
            Job::Sweep => super::command(self.locations, SWEEP, &[]),
            Job::Serve => super::command(self.locations, MAIN, &["serve", "--no-open"]),
        }
    }
}

/// An app that was registered before is kept up to date along with the sweep.
fn wanted_jobs(services: Services, installed: &Installed) -> Vec<Job> {
    let mut jobs = Vec::new();
    if services.sweep {
        jobs.push(Job::Sweep);
    }
    if services.serve || (services.sweep && installed.jobs.contains(&Job::Serve)) {
        jobs.push(Job::Serve);
    }
    jobs
}
