//! The prompts of one transcript in order, and which of them were undone.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use recall_model::TurnId;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Prompts {
    ids: Vec<TurnId>,
    /// By a record's id, the position of the latest prompt that follows that record.
    position_by_parent: HashMap<String, usize>,
    /// The prompts that the transcript says were undone.
    rolled_back: Vec<TurnId>,
    /// The positions of the prompts that were left behind when the conversation went on from an earlier record.
    abandoned_branches: Vec<Range<usize>>,
}

impl Prompts {
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn push(&mut self, id: TurnId) {
        self.ids.push(id);
    }

    /// If an earlier prompt follows `parent` too, all from that one up to the latest are abandoned.
    pub fn latest_follows(&mut self, parent: String) {
        let latest = self.ids.len().saturating_sub(1);
        let Some(earlier) = self.position_by_parent.insert(parent, latest) else { return };

        // The new branch covers those that start inside it.
        self.abandoned_branches.retain(|branch| branch.start < earlier);
        self.abandoned_branches.push(earlier..latest);
    }

    pub fn roll_back(&mut self, count: usize) {
        let undone: HashSet<&TurnId> = self.rolled_back.iter().collect();
        let standing = self.ids.iter().filter(|id| !undone.contains(id));
        let latest: Vec<TurnId> = standing.rev().take(count).cloned().collect();
        self.rolled_back.extend(latest);
    }

    /// Every prompt that was rolled back or abandoned.
    pub fn into_rewound(self) -> Vec<TurnId> {
        let mut rewound = self.rolled_back;
        for branch in self.abandoned_branches {
            rewound.extend_from_slice(&self.ids[branch]);
        }
        rewound
    }
}
