//! What a machine keeps in `sync.json` in order to reach its shared store again.

use std::{io, path::Path};

use recall_config::{DataFolder, Locations, private};
use recall_store::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Keys, Remote, State, aws::Aws, bucket::Bucket};

const FILE: &str = "sync.json";

#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub url: String,
    /// `None` for a folder.
    pub(crate) aws: Option<Aws>,
    pub(crate) keys: Keys,
}

impl Membership {
    pub fn load(folder: &DataFolder) -> Result<Option<Self>> {
        let path = folder.join(FILE);
        let Some(json) = private::if_present(fs_err::read(&path))? else { return Ok(None) };
        let membership = serde_json::from_slice(&json).map_err(|cause| {
            Error::refused(format!("{} is damaged: {cause}", path.display()), "Run `recall sync init` again.")
        })?;
        Ok(Some(membership))
    }

    pub(crate) fn save(&self, folder: &DataFolder) -> io::Result<()> {
        let json = serde_json::to_vec_pretty(self)?;
        private::write(&folder.join(FILE), &json)
    }

    /// Stops syncing. The history here and the shared store both stay.
    pub fn leave(folder: &DataFolder) -> io::Result<()> {
        private::remove(&folder.join(FILE))?;
        State::discard(folder)
    }

    pub fn is_push_only(&self) -> bool {
        !self.keys.can_read()
    }

    pub fn push_key(&self) -> String {
        self.keys.invitation()
    }

    pub(crate) fn remote(&self, locations: &Locations) -> Result<Remote> {
        let bucket = open_bucket(&self.url, self.aws.as_ref(), locations)?;
        Ok(Remote::new(bucket, self.keys.clone()))
    }
}

pub fn open_bucket(url: &str, aws: Option<&Aws>, locations: &Locations) -> Result<Bucket> {
    if let Some(place) = url.strip_prefix("s3://")
        && let Some(aws) = aws
    {
        return Bucket::s3(place, &aws.settings(&locations.home)?);
    }
    if !Path::new(url).is_dir() {
        return Err(Error::refused(
            format!("{url} is not a folder, or is not mounted"),
            "Nothing is lost, and the next sync goes on from here.",
        ));
    }
    Bucket::folder(url)
}
