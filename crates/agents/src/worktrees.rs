//! Where agents make git worktrees. They remove them again, but the place still tells whose they were.

use recall_model::Agent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worktrees {
    /// At `REPOSITORY/FOLDER/worktrees/ANY-NAME`.
    InRepository { folder: &'static str },
    /// At `FOLDER/worktrees/ID/NAME`, where the name is the repository's.
    ById { folder: &'static str },
}

impl Worktrees {
    fn folder(self) -> &'static str {
        match self {
            Self::InRepository { folder } | Self::ById { folder } => folder,
        }
    }
}

/// How the worktrees in `FOLDER/worktrees` are laid out, if a folder of that name is an agent's.
pub fn worktrees_under(name: &str) -> Option<Worktrees> {
    all().find(|worktrees| worktrees.folder() == name)
}

/// A path in a worktree that an agent made inside a repository.
pub struct InWorktree<'a> {
    pub repository: &'a str,
    /// From the worktree's name on.
    pub rest: &'a str,
}

pub fn split_worktree(path: &str) -> Option<InWorktree<'_>> {
    let (repository, rest) = all().find_map(|worktrees| match worktrees {
        Worktrees::InRepository { folder } => path.split_once(&format!("/{folder}/worktrees/")),
        Worktrees::ById { .. } => None,
    })?;
    Some(InWorktree { repository, rest })
}

fn all() -> impl Iterator<Item = Worktrees> {
    Agent::ALL.into_iter().filter_map(|agent| crate::of(agent).worktrees())
}
