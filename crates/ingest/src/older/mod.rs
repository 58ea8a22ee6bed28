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

use std::path::{Path, PathBuf};

use recall_archive::{IMPORTED, portable_path};
use recall_config::{Config, DocsSource, Locations};
use recall_history::Verbatim;
use recall_store::{
    Result, Store,
    library::{Fact, Occasion, PromptRow, Rows},
};
use serde::Serialize;

use crate::{Sieve, SourceFile, Sweep, sieve::starts_with};

pub use hooks::{OLD_HOOKS, OldHook, Successor};
pub use vault::follow_vault;

const DONE: &str = "migrated";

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
    /// Gzipped transcripts, each with its path under `projects/`.
    transcripts: Vec<(PathBuf, String)>,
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
    let mut found: Vec<_> =
        places.into_iter().flat_map(|(tool, paths)| paths.into_iter().map(move |path| Found { tool, path })).collect();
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
        let [transcripts, prompts, marks, settings] =
            [self.transcripts.len(), self.prompts.len(), self.facts.len() + edits, settings].map(|count| count as u64);
        Counts { transcripts, prompts, marks, settings }
    }

    /// Returns what was new. `store` must have been swept.
    pub async fn take(&mut self, store: &Store, config: &Config) -> Result<Counts> {
        store.library.snapshot(Occasion::BeforeChange).await?;
        let sieve = Sieve::load(&store.locations)?;
        let swept =
            Sweep { only: Some(self.new_transcripts(store, &sieve)?), ..Sweep::default() }.run(store, config).await?;
        self.skipped.extend(swept.problems.iter().map(|problem| format!("{}: {}", problem.path, problem.message)));

        let mut rows = Rows {
            prompts: reconcile::without_known(&Verbatim::of(store.reader())?, std::mem::take(&mut self.prompts))
                .await?,
            ..Rows::default()
        };
        rows.prompts.iter_mut().for_each(|row| store.archive.machine().clone_into(&mut row.machine));
        let all: Vec<_> = rows.prompts.iter().map(|row| row.id.clone()).collect();
        sieve.rows(&mut rows);
        let kept: std::collections::HashSet<_> = rows.prompts.iter().map(|row| row.id.as_str()).collect();
        let barred: std::collections::HashSet<_> =
            all.iter().map(|id| id.as_str()).filter(|id| !kept.contains(id)).collect();
        let mut prompts = 0;
        for some in rows.prompts.chunks(200) {
            prompts += store.library.add_rows(&Rows { prompts: some.to_vec(), ..Rows::default() }).await?;
        }
        let settle = || Sweep { only: Some(Vec::new()), ..Sweep::default() }.run(store, config);
        settle().await?;

        let mut facts = std::mem::take(&mut self.facts);
        facts.extend(reconcile::edits(&Verbatim::of(store.reader())?, &self.reworked, sieve.masker()).await?);
        facts.retain(|fact| !barred.contains(fact.subject.as_str()) && !sieve.excludes(&fact.subject));
        facts
            .iter_mut()
            .flat_map(|fact| fact.value.iter_mut().chain([&mut fact.name]))
            .for_each(|text| _ = sieve.masker().mask_text(text));
        let marks = store.library.record_new(&facts).await?;
        settle().await?;
        Ok(Counts {
            transcripts: swept.files_changed as u64,
            prompts,
            marks,
            settings: settings::take(self, &store.locations)?,
        })
    }

    /// Leaves out those that the archive already has, whole, from their source.
    fn new_transcripts(&self, store: &Store, sieve: &Sieve) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for (path, name) in &self.transcripts {
            let file = SourceFile::new(
                store.archive.key(IMPORTED, &format!("claude/projects/{name}")),
                path.clone(),
                &fs_err::metadata(path)?,
            );
            let own = store.archive.read(&store.archive.key("claude", &format!("projects/{name}")));
            if !own
                .and_then(|own| starts_with(&mut own.reader(0..u64::MAX, None), &mut sieve.open(&file)?))
                .unwrap_or(false)
            {
                files.push(file);
            }
        }
        Ok(files)
    }
}

/// The files under `folder` whose names end in `ending`, each with its path from there.
fn files_under(folder: &Path, ending: &str) -> Vec<(PathBuf, String)> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let named = entries.map(|entry| {
        (entry.path().to_owned(), portable_path(entry.path().strip_prefix(folder).unwrap_or(entry.path())))
    });
    named.filter(|(_, name)| name.ends_with(ending)).collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
