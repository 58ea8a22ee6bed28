//! Which records of a file lose their words.

use std::collections::BTreeMap;

use recall_agents::Depth;

#[derive(Debug, Default)]
pub struct Plan {
    /// By the offset of each record that is blanked.
    pub blanked: BTreeMap<u64, Depth>,
    /// What is not a whole record cannot be judged, so near anything barred it goes too.
    pub blanks_torn: bool,
    /// Where judging stopped. What follows waits for a later plan.
    pub judged_to: Option<u64>,
    /// The file must be looked at again, even if it does not change.
    pub is_waiting: bool,
    /// A folder that could not be looked into, and that the rest of the file waits for.
    pub denied_folder: Option<String>,
}

impl Plan {
    pub fn blanks_nothing(&self) -> bool {
        self.blanked.is_empty() && !self.blanks_torn
    }

    pub fn stop_at(&mut self, offset: u64) {
        self.judged_to = Some(self.judged_to.map_or(offset, |end| end.min(offset)));
    }
}
