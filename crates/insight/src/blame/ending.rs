//! Finds a file by the end of its path, among those that agents changed.

use std::collections::BTreeSet;

use recall_config::Folder;
use recall_history::History;
use recall_model::{Filter, TurnSummary};
use recall_store::{Error, Page, Result, repository::owner_of_worktree};

use super::{Place, full_path};

const LISTED_CANDIDATES: usize = 10;

/// The one that was changed last, with its twins in other clones. `scope` says which turns to look at.
pub async fn file_ending_in(history: &History, ending: &str, scope: &Filter) -> Result<Option<Place>> {
    let ending = Folder::named(ending).shown();
    let turns = history.turns(&Filter { file: Some(ending.clone()), ..scope.clone() }, Page::ALL).await?;
    let whole_parts = format!("/{ending}");

    let mut paths = Vec::new();
    let mut names = BTreeSet::new();
    for turn in &turns {
        for path in turn.files.iter().map(|edited| full_path(edited, turn)) {
            if path.ends_with(&whole_parts) && !paths.contains(&path) {
                names.insert(name_in_checkout(&path, turn));
                paths.push(path);
            }
        }
    }

    // A path from the top of a project is whole, even if it is also the end of a longer one.
    if names.len() > 1 && !names.contains(&ending) {
        return Err(ambiguity(&ending, &names));
    }
    let longer: Vec<&String> = names.iter().filter(|name| names.len() > 1 && name.len() > ending.len()).collect();
    paths.retain(|path| !longer.iter().any(|name| path.ends_with(name.as_str())));

    let Some((latest, others)) = paths.split_first() else { return Ok(None) };
    let mut place = Place::of(history, latest).await?;
    place.twins = others.iter().map(|path| Folder::named(path)).collect();
    Ok(Some(place))
}

/// From the top of the turn's worktree or project. A file outside both keeps its whole path.
fn name_in_checkout(path: &str, turn: &TurnSummary) -> String {
    let file = Folder::named(path);
    let is_in_project = owner_of_worktree(&turn.cwd).is_none() && Folder::named(&turn.project).contains(&file);
    let top = Folder::named(if is_in_project { &turn.project } else { &turn.cwd });
    let name = top.path_to(&file).unwrap_or(path);
    // The turn may have reached into a worktree from outside it.
    match name.split_once("worktrees/").and_then(|(_, rest)| rest.split_once('/')) {
        Some((_worktree, inside)) if owner_of_worktree(path).is_some() => inside.to_owned(),
        _ => name.to_owned(),
    }
}

fn ambiguity(ending: &str, names: &BTreeSet<String>) -> Error {
    let mut listed: String = names.iter().take(LISTED_CANDIDATES).flat_map(|name| ["\n  ", name]).collect();
    if names.len() > LISTED_CANDIDATES {
        listed += &format!("\n  and {} more", names.len() - LISTED_CANDIDATES);
    }
    Error::refused(format!("{ending:?} is the end of {} paths:{listed}", names.len()), "Give more of the path.")
}
