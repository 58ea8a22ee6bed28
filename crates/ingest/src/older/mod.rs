//! Takes over from the tools that Recall replaces. Their files are only read, and taking them twice
//! adds nothing.

mod hooks;
mod kit;
mod messages;
mod original;
mod reconcile;
mod settings;
mod skill;
mod vault;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use recall_archive::{IMPORTED, portable_path};
use recall_config::{Config, DocsSource, Locations};
use recall_history::Verbatim;
use recall_model::TurnId;
use recall_store::{
    Result, Store,
    library::{Fact, Occasion, PromptRow, Rows},
};
use serde::Serialize;

use crate::{Sieve, SourceFile, Sweep, sieve::starts_with};

pub use hooks::{OLD_HOOKS, OldHook, Successor};
pub use vault::follow_vault;

const DONE: &str = "migrated";
const PROMPTS_PER_WRITE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tool {
    OriginalRecall,
    ClaudeVault,
    RecallSkill,
    AgentMemoryKit,
}

impl Tool {
    pub fn title(self) -> &'static str {
        match self {
            Self::OriginalRecall => "the original Recall",
            Self::ClaudeVault => "claude-vault",
            Self::RecallSkill => "the recall skill",
            Self::AgentMemoryKit => "agent-memory-kit",
        }
    }
}

/// An older tool's data on this machine.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Found {
    pub tool: Tool,
    pub path: PathBuf,
}

/// All that was read from one tool.
#[derive(Default)]
pub struct Haul {
    /// Gzipped transcripts, each named by its path under `projects/`.
    transcripts: Vec<NamedFile>,
    prompts: Vec<PromptRow>,
    facts: Vec<Fact>,
    /// What a person may have changed by hand.
    reworked: Vec<reconcile::Reworked>,
    documents: Vec<DocsSource>,
    excluded_documents: Vec<String>,
    muted: Vec<String>,
    /// What could not be taken, and why.
    pub skipped: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub transcripts: u64,
    pub prompts: u64,
    /// Bookmarks, tags, aliases, edits and notes.
    pub marks: u64,
    pub settings: u64,
}

/// Looks only at whether the files are there.
pub fn find(locations: &Locations) -> Vec<Found> {
    let places = [
        (Tool::OriginalRecall, original::places(locations)),
        (Tool::ClaudeVault, vault::places(locations)),
        (Tool::RecallSkill, skill::places(locations)),
        (Tool::AgentMemoryKit, kit::places(locations)),
    ];
    let mut found = Vec::new();
    for (tool, paths) in places {
        found.extend(paths.into_iter().map(|path| Found { tool, path }));
    }
    found.dedup();
    found
}

/// Those that have not been taken over yet.
pub fn waiting(locations: &Locations) -> Vec<Found> {
    if locations.data.state(DONE).exists() { Vec::new() } else { find(locations) }
}

pub fn mark_done(locations: &Locations) -> std::io::Result<()> {
    recall_config::private::write(&locations.data.state(DONE), b"")
}

/// For before an old hook is removed, as it may be the only pointer to its tool's data.
pub fn note_places(locations: &Locations) -> std::io::Result<()> {
    recall_config::private::write(&locations.data.state(kit::NOTED), &serde_json::to_vec(&kit::places(locations))?)
}

impl Found {
    pub async fn read(&self, locations: &Locations) -> Result<Haul> {
        match self.tool {
            Tool::OriginalRecall => original::read(&self.path, locations).await,
            Tool::ClaudeVault => vault::read(&self.path).await,
            Tool::RecallSkill => skill::read(&self.path).await,
            Tool::AgentMemoryKit => kit::read(&self.path),
        }
    }
}

impl Haul {
    pub fn counts(&self) -> Counts {
        let edits: usize = self.reworked.iter().map(|turn| turn.edits.len()).sum();
        let settings = self.documents.len() + self.excluded_documents.len() + self.muted.len();
        Counts {
            transcripts: self.transcripts.len() as u64,
            prompts: self.prompts.len() as u64,
            marks: (self.facts.len() + edits) as u64,
            settings: settings as u64,
        }
    }

    /// Returns what was new. `store` must have been swept.
    pub async fn take(&mut self, store: &Store, config: &Config) -> Result<Counts> {
        store.library.snapshot(Occasion::BeforeChange).await?;
        let sieve = Sieve::load(&store.locations)?;

        let transcripts = self.new_transcripts(store, &sieve)?;
        let swept = Sweep { only: Some(transcripts.into()), ..Sweep::default() }.run(store, config).await?;
        self.skipped.extend(swept.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.message)));

        let prompts = self.take_prompts(store, &sieve).await?;
        settle(store, config).await?;

        let marks = self.take_marks(store, &sieve, &prompts.barred).await?;
        settle(store, config).await?;

        let settings = settings::take(self, &store.locations)?;
        Ok(Counts { transcripts: swept.files_changed as u64, prompts: prompts.added, marks, settings })
    }

    async fn take_prompts(&mut self, store: &Store, sieve: &Sieve) -> Result<TakenPrompts> {
        let history = Verbatim::of(store.reader())?;
        let mut prompts = reconcile::without_known(&history, std::mem::take(&mut self.prompts)).await?;
        for row in &mut prompts {
            row.machine = store.archive.machine().to_owned();
        }

        let mut barred: HashSet<TurnId> = prompts.iter().map(|row| row.id.clone()).collect();
        let mut rows = Rows { prompts, ..Rows::default() };
        sieve.rows(&mut rows);
        for kept in &rows.prompts {
            barred.remove(&kept.id);
        }

        let mut added = 0;
        for some in rows.prompts.chunks(PROMPTS_PER_WRITE) {
            added += store.library.add_rows(&Rows { prompts: some.to_vec(), ..Rows::default() }).await?;
        }
        Ok(TakenPrompts { added, barred })
    }

    /// Returns how many were new.
    async fn take_marks(&mut self, store: &Store, sieve: &Sieve, barred: &HashSet<TurnId>) -> Result<u64> {
        let mut facts = std::mem::take(&mut self.facts);
        let history = Verbatim::of(store.reader())?;
        facts.extend(reconcile::edits(&history, &self.reworked, sieve.masker()).await?);

        let barred: HashSet<&str> = barred.iter().map(TurnId::as_str).collect();
        facts.retain(|fact| !barred.contains(fact.subject.as_str()) && !sieve.excludes(&fact.subject));
        for fact in &mut facts {
            if let Some(value) = &mut fact.value {
                sieve.masker().mask_text(value);
            }
            sieve.masker().mask_text(&mut fact.name);
        }
        store.library.record_new(&facts).await
    }

    /// Leaves out those that the archive already has, whole, from their source.
    fn new_transcripts(&self, store: &Store, sieve: &Sieve) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for NamedFile { path, name } in &self.transcripts {
            let key = store.archive.key(IMPORTED, &format!("claude/projects/{name}"));
            let file = SourceFile::new(key, path.clone(), &fs_err::metadata(path)?);

            let own = store.archive.read(&store.archive.key("claude", &format!("projects/{name}")));
            let is_held = own.and_then(|own| starts_with(&mut own.whole_reader(), &mut sieve.open(&file)?));
            // If they cannot be compared, a second copy is the safer mistake.
            if !is_held.unwrap_or(false) {
                files.push(file);
            }
        }
        Ok(files)
    }
}

struct TakenPrompts {
    added: u64,
    /// Those that the sieve kept out. Their marks stay out too.
    barred: HashSet<TurnId>,
}

/// Brings the index up to date with the library, and reads no source.
async fn settle(store: &Store, config: &Config) -> Result<()> {
    Sweep { only: Some(Vec::new().into()), ..Sweep::default() }.run(store, config).await?;
    Ok(())
}

struct NamedFile {
    path: PathBuf,
    /// Its path from the folder that was searched.
    name: String,
}

/// The files under `folder` whose names end in `ending`.
fn files_under(folder: &Path, ending: &str) -> Vec<NamedFile> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        let name = portable_path(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        if entry.file_type().is_file() && name.ends_with(ending) {
            files.push(NamedFile { path: entry.into_path(), name });
        }
    }
    files
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
