//! The versions of a file that the history can give: as each turn found it, and as its last edit left it.

mod apply;
mod chain;
mod events;

use recall_archive::Rule;
use recall_history::{History, Verbatim};
use recall_model::{FileEdit, TurnSummary};
use recall_store::Result;

pub use chain::Version;

use crate::blame::{Place, changing, full_path};

pub struct TurnVersions {
    pub turn: TurnSummary,
    pub before: Version,
    pub after: Version,
    /// What the turn did to it.
    pub edits: Vec<FileEdit>,
}

/// How many turns before the oldest one that is wanted are read too, since they may prove how it found the file.
const LEADING_TURNS: usize = 2;

/// Those of the `latest` turns, oldest first, and how many turns there are in all.
///
/// The bytes are verbatim, so the caller must look to any secret in them.
pub async fn versions(history: &History, place: &Place, latest: usize) -> Result<(Vec<TurnVersions>, usize)> {
    let mut turns = changing(history, place).await?;
    let total = turns.len();
    turns.truncate(latest.saturating_add(LEADING_TURNS));
    turns.reverse();
    let verbatim = Verbatim::of(history)?;
    let forgotten = Rule::load(history.folder())?;
    let mut seen = events::read(&verbatim, place, &turns, &forgotten).await?;

    // Each worktree and clone has a file of its own.
    let mut paths: Vec<String> = seen.iter().map(|event| event.path.clone()).collect();
    paths.sort();
    paths.dedup();
    let mut found: Vec<Option<TurnVersions>> = turns.iter().map(|_| None).collect();
    for path in paths {
        let of_path: Vec<_> = seen.extract_if(.., |event| event.path == path).collect();
        for mut link in chain::replay(of_path) {
            if !forgotten.texts.is_empty() {
                link.before.doubt_masks();
                link.after.doubt_masks();
            }
            let turn = &turns[link.turn];
            let own = found[link.turn].get_or_insert_with(|| TurnVersions {
                turn: turn.clone(),
                before: link.before,
                after: Version::Unknown,
                edits: Vec::new(),
            });
            if own.edits.first().is_none_or(|first| full_path(&first.path, turn) == path) {
                own.after = link.after;
                own.edits.push(link.edit);
            }
        }
    }
    let leading = found.len().saturating_sub(latest);
    Ok((found.into_iter().skip(leading).flatten().collect(), total))
}
