//! Erasing for good. The rule is written first, and from then on any sweep finishes the work, so
//! being killed halfway only delays it.

mod choice;
mod erase;
mod originals;
pub(crate) mod shortcuts;
mod turns;

use std::io::{self, BufReader};

use rayon::prelude::*;
use recall_agents::{FileRole, Role, role};
use recall_archive::{ArchiveReader, FileKey, Reach, Rule};
use recall_config::Config;
use recall_history::Verbatim;
use recall_model::{Millis, TurnId};
use recall_secrets::MIN_FORGOTTEN_BYTES;
use recall_store::{Error, Reader, Result, Store};
use tokio::task::spawn_blocking;

use crate::{Problem, SWEEP_LOCK, Sieve, Sweep, damage, sieve::Bytes};

pub(crate) use erase::erase;
pub use originals::{Cleaning, Originals, foreign_databases, originals};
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
        let archive = store.archive.clone();
        let sieve = Sieve::of(rule.clone());
        let effects = spawn_blocking(move || effects_on_archive(&archive, &sieve)).await??;
        if effects.contains(&Effect::BreaksTurns) {
            let problem =
                "that text is part of how the agents' files are built, and masking it would break other turns";
            return Err(Error::refused(problem, "Give a longer text, or forget whole turns."));
        }
        Ok(Self {
            archived_files: effects.iter().filter(|&&effect| effect == Effect::Masks).count(),
            library_rows: store.library.count_forgotten(&rule).await?,
            rule,
        })
    }

    pub async fn of_turns(reader: &Reader, doomed: &Doomed) -> Result<Self> {
        let rule = rule_for(&Verbatim::with_excluded(reader), doomed).await?;
        Ok(Self { archived_files: 0, library_rows: reader.library.count_forgotten(&rule).await?, rule })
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
    Ok(Box::new(archive.read(key)?.whole_reader()))
}

/// What forgetting a text would do to one file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// The file does not hold the text.
    Nothing,
    Masks,
    /// Once masked, the file would be read as other turns.
    BreaksTurns,
}

fn effects_on_archive(archive: &ArchiveReader, sieve: &Sieve) -> io::Result<Vec<Effect>> {
    archive.file_keys()?.par_iter().map(|key| effect_on_file(archive, sieve, key)).collect()
}

fn effect_on_file(archive: &ArchiveReader, sieve: &Sieve, key: &FileKey) -> io::Result<Effect> {
    let Some(masked) = sieve.changed(key, &|| archived(archive, key))? else { return Ok(Effect::Nothing) };
    let after = turn_shapes(key, masked)?;
    let before = turn_shapes(key, archived(archive, key)?)?;
    Ok(if after == before { Effect::Masks } else { Effect::BreaksTurns })
}

/// What masking must leave as it is.
#[derive(PartialEq)]
struct TurnShape {
    id: TurnId,
    session_id: String,
    at: Millis,
    segments: usize,
}

fn turn_shapes(key: &FileKey, bytes: Bytes) -> io::Result<Vec<TurnShape>> {
    let input = BufReader::new(bytes);
    let mut shapes = Vec::new();
    match role(key) {
        Some(FileRole { agent, role: Role::Transcript }) => {
            recall_agents::parse(agent, key.path(), input, &mut |head, turn| {
                shapes.push(TurnShape {
                    id: turn.prompt.id,
                    session_id: head.session_id.clone(),
                    at: turn.prompt.at,
                    segments: turn.segments.len(),
                });
            })?;
        }
        Some(FileRole { agent, role: Role::History }) => {
            for line in recall_agents::parse_history(agent, input)?.lines {
                shapes.push(TurnShape {
                    id: line.prompt.id,
                    session_id: line.session_id,
                    at: line.prompt.at,
                    segments: 0,
                });
            }
        }
        _ => {}
    }
    Ok(shapes)
}
