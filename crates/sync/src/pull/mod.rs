//! Takes in what the other machines wrote. Their rules come first, so that nothing forgotten is written here.

mod entries;
mod file;
mod rows;

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use file::FilePull;
use futures::{StreamExt, TryStreamExt, stream};
use recall_archive::{FileKey, Rule};
use recall_ingest::Sieve;
use recall_store::Result;

use crate::{AT_ONCE, Run, log::Chunk, survey::Survey};

impl Run<'_> {
    pub(crate) async fn pull(&mut self, survey: Survey) -> Result<()> {
        let folder = self.store.folder();
        let known_rules = Rule::names(folder)?;
        self.read_entries(&survey.places).await?;
        self.put_back_heads(survey).await?;
        self.finish_forgetting().await?;
        let rules = Rule::names(folder)?;
        self.report.rules_received = rules.difference(&known_rules).count() as u64;
        self.choose_what_to_check(&rules)?;

        let sieve = Arc::new(Sieve::of(Rule::load(folder)?));
        let outcome = async {
            self.pull_rows(&sieve).await?;
            self.pull_files(&sieve).await
        }
        .await;
        if Rule::names(folder)? != rules {
            Rule::mark_unfinished(folder)?;
        }
        // What is withheld depends on what the archive holds.
        self.outgoing = None;
        outcome
    }

    /// A chunk of bytes that are here already may tell another story, and that is settled with the whole file's chunks.
    /// Returns whether there was any.
    fn add_rest_of_overlapping_files(&mut self) -> bool {
        let overlaps = |chunk: &&Chunk| {
            let held = chunk.key().and_then(|key| self.store.archive.read_generation(&key, chunk.generation).ok());
            held.is_some_and(|held| chunk.range.start < held.length())
        };
        let later_chunks = self.state.waiting_chunks.iter().filter(|chunk| chunk.range.start > 0);
        let files: HashSet<String> = later_chunks.filter(overlaps).map(|chunk| chunk.file.clone()).collect();
        if !files.is_empty() {
            let named = self.named_objects().chunks;
            self.state.waiting_chunks.extend(named.into_iter().filter(|chunk| files.contains(&chunk.file)));
        }
        !files.is_empty()
    }

    async fn pull_files(&mut self, sieve: &Arc<Sieve>) -> Result<()> {
        if self.add_rest_of_overlapping_files() {
            // While this machine still has its own story in place.
            self.mend().await?;
        }
        let mut by_file: BTreeMap<FileKey, Vec<Chunk>> = BTreeMap::new();
        for (key, chunk) in self.state.waiting_chunks.iter().filter_map(|chunk| Some((chunk.key()?, chunk))) {
            by_file.entry(key).or_default().push(chunk.clone());
        }
        if by_file.is_empty() {
            return Ok(());
        }
        self.store.archive.mark_ahead_of_index()?;
        let total = self.state.waiting_chunks.len();
        let disputed = self.state.disputed_chunks.clone();
        let pull = |(key, chunks)| FilePull::new(&self.remote, &self.store.archive, sieve, &disputed).run(key, chunks);
        let pulls: Vec<_> = by_file.into_iter().map(pull).collect();
        let mut pulls = stream::iter(pulls).buffer_unordered(AT_ONCE);
        let mut done = 0;
        let mut waiting = Vec::new();
        while let Some(pulled) = pulls.try_next().await? {
            done += pulled.count;
            self.show(false, done, total);
            waiting.extend(pulled.waiting);
            pulled.taken.iter().for_each(|chunk| self.state.note_held(chunk));
            self.state.disputed_chunks.extend(pulled.newly_disputed);
            self.report.objects_received += pulled.report.objects_received;
            self.report.problems.extend(pulled.report.problems);
            self.flaws.extend(pulled.flaws.into_iter().map(|flaw| (flaw.path.clone(), flaw)));
        }
        self.store.archive.flush()?;
        self.state.waiting_chunks = waiting;
        Ok(self.store.archive.mark_ahead_of_index()?)
    }
}
