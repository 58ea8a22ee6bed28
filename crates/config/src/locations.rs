//! All that Recall takes from its environment, read once, so that tests can supply their own.

use std::{
    collections::HashMap,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{DataFolder, Error, Platform, Result};

/// Names the data folder on a command line, since neither a service nor every shell passes a variable on.
pub const HOME_FLAG: &str = "--recall-home";
/// How the labels of Recall's launchd jobs start.
pub const LAUNCHD_LABEL: &str = "local.recall-";

/// It has no `Debug`, since the variables can hold keys.
#[derive(Clone)]
pub struct Locations {
    pub platform: Platform,
    /// launchd started this process, so it has none of the terminal's permissions.
    pub is_unattended: bool,
    pub home: PathBuf,
    pub data: DataFolder,
    /// Agents' own variables can move their folders.
    pub variables: Arc<HashMap<String, OsString>>,
}

impl Locations {
    /// `data` overrides both `RECALL_HOME` and the platform's folder.
    pub fn from_environment(data: Option<PathBuf>) -> Result<Self> {
        let home = etcetera::home_dir().map_err(|_| Error::NoHome)?;
        let variables = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        let mut locations = Self {
            is_unattended: std::env::var("XPC_SERVICE_NAME").is_ok_and(|label| label.starts_with(LAUNCHD_LABEL)),
            variables: Arc::new(variables.collect()),
            ..Self::under(&home)
        };

        let usual = locations.platform.data_folder().map_err(|_| Error::NoHome)?.join("recall");
        let given = data.and_then(|data| std::path::absolute(data).ok());
        let moved = given.or_else(|| locations.folder_in("RECALL_HOME"));
        locations.data = DataFolder::new(moved.unwrap_or(usual));
        Ok(locations)
    }

    /// Everything under one folder, whatever the environment says.
    pub fn under(home: &Path) -> Self {
        Self {
            platform: Platform::HERE,
            is_unattended: false,
            home: home.to_owned(),
            data: DataFolder::new(home.join("recall")),
            variables: Arc::default(),
        }
    }

    /// The folder that a variable names, as a full path. `None` if it is not set, or is empty.
    pub fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let value = self.variables.get(variable).filter(|value| !value.is_empty())?;
        std::path::absolute(self.expand(Path::new(value))).ok()
    }

    /// False if a look at `path` would raise a dialog out of nowhere.
    pub fn can_look_unasked(&self, path: &Path) -> bool {
        !(self.is_unattended && self.platform.guards(path, &self.home))
    }

    /// With `~` for the home folder.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(inside) => Path::new("~").join(inside).components().as_path().display().to_string(),
            Err(_) => path.display().to_string(),
        }
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~") {
            Ok(inside) => self.home.join(inside),
            Err(_) => path.to_owned(),
        }
    }
}
