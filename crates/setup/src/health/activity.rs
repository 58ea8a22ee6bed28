//! The latest hours in which a prompt was typed. Counting these, and not the clock, keeps a laptop
//! that slept for a week from looking like one whose sweeper died.

use std::io;

use recall_config::{DataFolder, dates};
use recall_model::{HOUR, Millis};
use serde::{Deserialize, Serialize};

use crate::state::StateFile;

#[derive(Default, Serialize, Deserialize)]
pub struct Activity {
    /// Counted from 1970.
    hours: Vec<i64>,
}

impl StateFile for Activity {
    const NAME: &str = "activity.json";
}

impl Activity {
    /// Hours after the present one come from a clock that has since been corrected.
    pub fn hours_since(&self, at: Millis) -> usize {
        let since = at / HOUR + 1..=dates::now() / HOUR;
        self.hours.iter().filter(|hour| since.contains(*hour)).count()
    }
}

pub fn note_activity(folder: &DataFolder) -> io::Result<()> {
    let mut activity = Activity::load(folder).unwrap_or_default();
    let hour = dates::now() / HOUR;
    if activity.hours.contains(&hour) {
        return Ok(());
    }
    activity.hours.insert(0, hour);
    activity.hours.truncate(super::HOURS_WITHOUT_SWEEP);
    activity.save(folder)
}
