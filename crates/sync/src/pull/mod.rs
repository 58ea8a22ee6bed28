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

use crate::{AT_ONCE, Progress, Run, log::Chunk, survey::Survey};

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
        let outcome = self.pull_objects(&sieve).await;
        // A rule that was made meanwhile has not been applied to what arrived.
        if Rule::names(folder)? != rules {
            Rule::mark_unfinished(folder)?;
        }
        // What is withheld depends on what the archive holds.
        self.outgoing = None;
        outcome
    }

    async fn pull_objects(&mut self, sieve: &Arc<Sieve>) -> Result<()> {
        self.pull_rows(sieve).await?;

        let overlapping = self.overlapping_files();
        if !overlapping.is_empty() {
            // Which version of a file stands is settled with all of its chunks.
            let named = self.named_objects().chunks;
            self.state.waiting_chunks.extend(named.into_iter().filter(|chunk| overlapping.contains(&chunk.file)));
            // Mend first, while this machine still has its own version in place.
            self.mend().await?;
        }
        self.pull_files(sieve).await
    }

    /// The files with a waiting chunk that starts amid bytes that are here already. It may disagree with them.
    fn overlapping_files(&self) -> HashSet<String> {
        let mut files = HashSet::new();
        for chunk in &self.state.waiting_chunks {
            if chunk.range.start > 0 && self.held_length(chunk).is_some_and(|length| chunk.range.start < length) {
                files.insert(chunk.file.clone());
            }
        }
        files
    }

    /// How much this machine has of the chunk's file. One that cannot be read is as good as missing.
    fn held_length(&self, chunk: &Chunk) -> Option<u64> {
        let key = chunk.key()?;
        let file = self.store.archive.read_generation(&key, chunk.generation).ok()?;
        Some(file.length())
    }

    async fn pull_files(&mut self, sieve: &Arc<Sieve>) -> Result<()> {
        let by_file = self.waiting_by_file();
        if by_file.is_empty() {
            return Ok(());
        }
        self.store.archive.mark_ahead_of_index()?;

        let disputed = self.state.disputed_chunks.clone();
        let mut pulls = Vec::new();
        for (key, chunks) in by_file {
            let pull = FilePull::new(&self.remote, &self.store.archive, sieve, &disputed);
            pulls.push(pull.run(key, chunks));
        }
        let mut pulls = stream::iter(pulls).buffer_unordered(AT_ONCE);

        let mut progress = Progress { is_sending: false, done: 0, total: self.state.waiting_chunks.len() };
        let mut still_waiting = Vec::new();
        while let Some(pulled) = pulls.try_next().await? {
            progress.done += pulled.count;
            self.show(progress);

            still_waiting.extend(pulled.waiting);
            for chunk in &pulled.taken {
                self.state.note_stored(chunk);
            }
            self.state.disputed_chunks.extend(pulled.newly_disputed);
            self.report.objects_received += pulled.report.objects_received;
            self.report.problems.extend(pulled.report.problems);
            self.flaws.extend(pulled.flaws.into_iter().map(|flaw| (flaw.path.clone(), flaw)));
        }

        self.store.archive.flush()?;
        self.state.waiting_chunks = still_waiting;
        Ok(self.store.archive.mark_ahead_of_index()?)
    }

    fn waiting_by_file(&self) -> BTreeMap<FileKey, Vec<Chunk>> {
        let mut by_file: BTreeMap<FileKey, Vec<Chunk>> = BTreeMap::new();
        for chunk in &self.state.waiting_chunks {
            if let Some(key) = chunk.key() {
                by_file.entry(key).or_default().push(chunk.clone());
            }
        }
        by_file
    }
}
