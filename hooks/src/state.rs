//! Small JSON files in `state/`, through which the processes tell each other how they are doing.

use std::io;

use recall_store::{DataFolder, private};
use serde::{Serialize, de::DeserializeOwned};

pub trait StateFile: Serialize + DeserializeOwned {
    const NAME: &str;

    /// `None` if it is missing or unreadable.
    fn load(folder: &DataFolder) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(folder.state(Self::NAME)).ok()?).ok()
    }

    fn save(&self, folder: &DataFolder) -> io::Result<()> {
        private::write(&folder.state(Self::NAME), &serde_json::to_vec_pretty(self)?)
    }
}
