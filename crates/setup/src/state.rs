//! Small JSON files in `state/`, through which the processes tell each other how they are doing.

use std::io;

use recall_config::{DataFolder, private};
use recall_model::Millis;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::problem::Problem;

pub trait StateFile: Serialize + DeserializeOwned {
    const NAME: &str;

    /// `None` if it is missing or unreadable.
    fn load(folder: &DataFolder) -> Option<Self> {
        private::read_own_json(&folder.state(Self::NAME))
    }

    fn save(&self, folder: &DataFolder) -> io::Result<()> {
        private::write(&folder.state(Self::NAME), &serde_json::to_vec_pretty(self)?)
    }
}

/// Of the hourly sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LastRun {
    pub started_at: Millis,
    pub is_running: bool,
    /// Why the last run that ended failed.
    pub error: Option<String>,
}

impl StateFile for LastRun {
    const NAME: &str = "sweeper.json";
}

/// What the last sweep found.
#[derive(Default, Serialize, Deserialize)]
pub struct Findings {
    pub swept_at: Millis,
    pub problems: Vec<Problem>,
}

impl StateFile for Findings {
    const NAME: &str = "findings.json";
}
