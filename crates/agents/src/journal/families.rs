//! Groups the sessions of a database with their subagents, which are sessions too.

use std::collections::{HashMap, HashSet};

pub struct Member {
    pub id: String,
    /// Empty unless it is a subagent.
    pub parent: String,
    /// Changes whenever the session does.
    pub stamp: String,
}

pub struct Family<'a> {
    pub head: &'a Member,
    /// At any depth.
    pub subagents: Vec<&'a Member>,
}

impl Family<'_> {
    pub fn stamp(&self) -> String {
        let members = self.subagents.iter().chain([&self.head]);
        members.flat_map(|member| [member.stamp.as_str(), "\n"]).collect()
    }

    /// Whether its head is a subagent whose parent is gone.
    pub fn is_orphaned(&self) -> bool {
        !self.head.parent.is_empty()
    }
}

pub fn families(members: &[Member]) -> Vec<Family<'_>> {
    let ids: HashSet<&String> = members.iter().map(|member| &member.id).collect();
    let (children, heads): (Vec<&Member>, Vec<&Member>) =
        members.iter().partition(|member| ids.contains(&member.parent));
    let mut by_parent: HashMap<&String, Vec<&Member>> = HashMap::new();
    for child in children {
        by_parent.entry(&child.parent).or_default().push(child);
    }

    let mut families = Vec::new();
    for head in heads {
        let mut subagents = by_parent.remove(&head.id).unwrap_or_default();
        let mut visited = 0;
        while let Some(subagent) = subagents.get(visited) {
            subagents.extend(by_parent.remove(&subagent.id).unwrap_or_default());
            visited += 1;
        }
        families.push(Family { head, subagents });
    }
    families
}
