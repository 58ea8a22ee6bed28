//! The disk as the agents' folders may see it.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use recall_agents::{
    Surroundings,
    journal::{Database, Disk, Seekable},
};
use recall_config::{Locations, private::is_litter};
use recall_store::foreign::ForeignDatabase;

use crate::Problem;

pub struct RealDisk {
    pub locations: Locations,
    pub projects: Vec<PathBuf>,
    /// The folders that could not be listed.
    problems: Mutex<Vec<Problem>>,
}

impl RealDisk {
    pub fn new(locations: &Locations, projects: Vec<PathBuf>) -> Self {
        Self { locations: locations.clone(), projects, problems: Mutex::default() }
    }

    pub fn take_problems(&self) -> Vec<Problem> {
        std::mem::take(&mut self.problems.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Disk for RealDisk {
    fn around(&self) -> &dyn Surroundings {
        &self.locations
    }

    fn projects(&self) -> &[PathBuf] {
        &self.projects
    }

    fn exists(&self, path: &Path) -> bool {
        self.locations.can_look_unasked(path) && path.exists()
    }

    fn list(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = match std::fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(cause) => {
                self.problems.lock().unwrap_or_else(PoisonError::into_inner).extend(Problem::of_store(folder, &cause));
                return Vec::new();
            }
        };
        let wanted = entries.flatten().filter(|entry| !is_litter(&entry.file_name()));
        let mut paths: Vec<PathBuf> = wanted.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    fn open(&self, file: &Path) -> io::Result<Box<dyn Seekable>> {
        refuse_unless_file(file)?;
        Ok(Box::new(std::fs::File::open(file)?))
    }

    fn database(&self, file: &Path) -> io::Result<Box<dyn Database>> {
        refuse_unless_file(file)?;
        Ok(Box::new(ForeignDatabase::open(file)?))
    }
}

/// Opening a FIFO would block.
fn refuse_unless_file(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_file() { Ok(()) } else { Err(io::Error::other("it is not a file")) }
}
