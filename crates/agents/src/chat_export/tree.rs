//! A conversation whose edits and retries are branches. Every branch is kept, and all but one count as undone.

use std::collections::{HashMap, HashSet};

use crate::journal::{Entry, Session};

pub struct Node {
    pub id: String,
    pub parent: String,
    /// Some nodes only hold the tree together.
    pub message: Option<Entry>,
}

/// `nodes` are in the order in which they were written. `current` ends the branch that stands.
pub fn add_tree(mut nodes: Vec<Node>, current: &str, session: &mut Session) {
    let positions: HashMap<&str, usize> =
        nodes.iter().enumerate().map(|(position, node)| (node.id.as_str(), position)).collect();
    let parents: Vec<Option<usize>> = nodes.iter().map(|node| positions.get(node.parent.as_str()).copied()).collect();
    let standing = branch_to(positions.get(current).copied(), &parents);

    let mut turns: Vec<String> = vec![String::new(); nodes.len()];
    for position in depth_first(&parents) {
        let mut turn = parents[position].map(|parent| turns[parent].clone()).unwrap_or_default();
        if let Some(mut entry) = nodes[position].message.take() {
            entry.is_undone = !standing.is_empty() && !standing.contains(&position);
            if entry.opens {
                session.open_turn(&nodes[position].id, entry);
                session.turn().clone_into(&mut turn);
            } else {
                session.push_in(&turn, entry);
            }
        }
        turns[position] = turn;
    }
}

fn branch_to(last: Option<usize>, parents: &[Option<usize>]) -> HashSet<usize> {
    let mut branch = HashSet::new();
    let mut next = last;
    while let Some(position) = next.filter(|position| branch.insert(*position)) {
        next = parents[position];
    }
    branch
}

/// Every position once: each branch to its end, and last any that are caught in a loop.
fn depth_first(parents: &[Option<usize>]) -> Vec<usize> {
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (position, parent) in parents.iter().enumerate().rev() {
        children.entry(*parent).or_default().push(position);
    }

    let mut order = Vec::new();
    let mut waiting = children.remove(&None).unwrap_or_default();
    while let Some(position) = waiting.pop() {
        order.push(position);
        waiting.extend(children.remove(&Some(position)).unwrap_or_default());
    }
    let mut in_loops: Vec<usize> = children.into_values().flatten().collect();
    in_loops.sort_unstable();
    [order, in_loops].concat()
}
