//! Erasing for good. The rule is written first, and from then on any sweep finishes the work, so
//! being killed halfway only delays it.

mod choice;
mod erase;
mod originals;
pub(crate) mod shortcuts;
mod turns;

use std::io::{self, BufReader};

use rayon::prelude::*;
use recall_agents::{Role, role};
use recall_archive::{ArchiveReader, FileKey, Reach, Rule};
use recall_config::Config;
use recall_history::Verbatim;
use recall_secrets::MIN_FORGOTTEN_BYTES;
use recall_store::{Error, Reader, Result, Store};
use tokio::task::spawn_blocking;

use crate::{Problem, SWEEP_LOCK, Sieve, Sweep, damage, sieve::Bytes};

pub(crate) use erase::erase;
pub use originals::{foreign_databases, originals};
pub use turns::Doomed;
pub(crate) use turns::rule_for;

/// Longer than any key, and still quick to look for.
const MAX_FORGOTTEN_BYTES: usize = 64_000;

/// What would be erased. Making one changes nothing.
pub struct Erasure {
    rule: Rule,
    /// Counted only for a text.
    pub archived_files: usize,
    pub library_rows: usize,
}

impl Erasure {
    pub async fn of_text(store: &Store, text: &str) -> Result<Self> {
        if !(MIN_FORGOTTEN_BYTES..=MAX_FORGOTTEN_BYTES).contains(&text.len())
            || text.chars().all(|c| c == '*' || c.is_whitespace())
        {
            let problem = format!(
                "a text to forget must be {MIN_FORGOTTEN_BYTES} to {MAX_FORGOTTEN_BYTES} bytes long, and more than spaces and stars"
            );
            return Err(Error::refused(problem, "Forget the whole turn, or include the text around it."));
        }
        let rule = Rule::of_text(text, &Rule::load(store.folder())?.masker())?;
        let (archive, sieve) = (store.archive.clone(), Sieve::of(rule.clone()));
        let checked = spawn_blocking(move || {
            archive.files()?.par_iter().map(|(key, _)| harm(&archive, &sieve, key)).collect::<io::Result<Vec<_>>>()
        });
        let checked = checked.await??;
        if checked.contains(&Some(true)) {
            let problem =
                "that text is part of how the agents' files are built, and masking it would break other turns";
            return Err(Error::refused(problem, "Give a longer text, or forget whole turns."));
        }
        Ok(Self {
            archived_files: checked.iter().flatten().count(),
            library_rows: store.library.count_forgotten(&rule).await?,
            rule,
        })
    }

    pub async fn of_turns(store: &Reader, doomed: &Doomed) -> Result<Self> {
        let rule = rule_for(&Verbatim::with_excluded(store), doomed).await?;
        Ok(Self { archived_files: 0, library_rows: store.library.count_forgotten(&rule).await?, rule })
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    pub fn reaching(mut self, reach: Reach) -> Self {
        self.rule.reach = reach;
        self
    }

    /// Returns what could not be erased.
    pub async fn carry_out(&self, store: &Store, config: &Config) -> Result<Vec<Problem>> {
        let no_sweep = store.folder().wait_for_lock(SWEEP_LOCK).await?;
        // A turn that has lost its start cannot be told from the one before it, so sources mend what they can first.
        damage::safeguard(store, config, damage::Scope::All).await?;
        self.rule.save(store.folder())?;
        drop(no_sweep);
        Ok(Sweep::default().run(store, config).await?.problems)
    }
}

fn archived(archive: &ArchiveReader, key: &FileKey) -> io::Result<Bytes> {
    Ok(Box::new(archive.read(key)?.reader(0..u64::MAX, None)))
}

/// `None` if the file does not hold the text. Otherwise, whether masking it changes the file's turns.
fn harm(archive: &ArchiveReader, sieve: &Sieve, key: &FileKey) -> io::Result<Option<bool>> {
    let Some(masked) = sieve.changed(key, &|| archived(archive, key))? else { return Ok(None) };
    let shape = |bytes: Bytes| {
        let (mut turns, input) = (Vec::new(), BufReader::new(bytes));
        match role(key) {
            Some((agent, Role::Transcript)) => {
                recall_agents::parse(agent, key.path(), input, &mut |head, turn| {
                    turns.push((turn.prompt.id, head.session_id.clone(), turn.prompt.at, turn.segments.len()));
                })?;
            }
            Some((agent, Role::History)) => {
                let lines = recall_agents::parse_history(agent, input)?.lines.into_iter();
                turns.extend(lines.map(|line| (line.prompt.id, line.session_id, line.prompt.at, 0)));
            }
            _ => {}
        }
        io::Result::Ok(turns)
    };
    Ok(Some(shape(masked)? != shape(archived(archive, key)?)?))
}
