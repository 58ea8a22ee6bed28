//! Takes in what the other machines wrote. Their rules come first, so that nothing forgotten is written here.

mod file;

use std::{collections::BTreeMap, sync::Arc};

use file::FilePull;
use futures::{StreamExt, TryStreamExt, stream};
use recall_ingest::{SWEEP_LOCK, Sieve};
use recall_store::{Result, Rule, archive::FileKey, library::Rows};

use crate::{
    AT_ONCE, Run,
    keys::Author,
    log::{Chunk, Entry, author_of, data_path, entry_path, head_path},
    remote::Fetched,
};

/// More than a writer could have written.
const MAX_ENTRIES: u64 = 10_000_000;

impl Run<'_> {
    /// A data folder that was put back to an earlier time must read its own log, and never write over it.
    pub(crate) async fn notice_rollback(&mut self) -> Result<()> {
        if self.state.written > 0 {
            let head = self.remote.get_json::<u64>(Author::Member, head_path(&self.state.writer)).await?;
            if head.is_ok_and(|count| count > self.state.written) {
                self.state.start_again();
            }
        }
        Ok(())
    }

    pub(crate) async fn pull(&mut self) -> Result<()> {
        let known_rules = Rule::names(self.store.folder())?;
        self.read_heads().await?;
        for (place, entry) in self.entries(self.state.waiting_entries.iter().cloned().collect()).await? {
            let Some(entry) = self.unless_skipped(entry) else { continue };
            for mut rule in entry.rules {
                rule.shortcuts.clone_from(&entry.shortcuts);
                let _no_sweep = self.store.folder().wait_for_lock(SWEEP_LOCK).await?;
                self.state.rules.insert(rule.save(self.store.folder())?);
                // Its author can have cleaned only what it had seen.
                self.state.store_holds_forgotten = true;
            }
            entry.chunks.iter().for_each(|chunk| self.state.note_held(chunk));
            self.state.waiting_chunks.extend(entry.chunks);
            self.state.waiting_libraries.extend(entry.libraries);
            self.state.waiting_entries.remove(&place);
        }
        self.finish_forgetting().await?;
        let rules = Rule::names(self.store.folder())?;
        self.report.rules_received = rules.difference(&known_rules).count() as u64;
        let sieve = Arc::new(Sieve::of(Rule::load(self.store.folder())?));
        let outcome = async {
            self.pull_libraries(&sieve).await?;
            self.pull_files(&sieve).await
        }
        .await;
        if Rule::names(self.store.folder())? != rules {
            Rule::mark_unfinished(self.store.folder())?;
        }
        outcome
    }

    async fn read_heads(&mut self) -> Result<()> {
        let mut heads = self.remote.writers().await?;
        if heads.remove(&self.state.writer).is_none() && self.state.written > 0 {
            // The store has lost what this machine sent.
            self.state.start_again();
        }
        heads.retain(|writer, stamp| self.state.read.get(writer).is_none_or(|(known, _)| known != stamp));
        for (writer, stamp, count) in self.counts(heads).await? {
            let Some(count) = self.unless_skipped(count) else { continue };
            let (known, read) = self.state.read.entry(writer.clone()).or_default();
            self.state.waiting_entries.extend((*read + 1..=count).map(|number| (writer.clone(), number)));
            (*known, *read) = (stamp, count.max(*read));
        }
        Ok(())
    }

    /// Each writer and its stamp, with the number of entries in its log.
    pub(crate) async fn counts(&self, heads: BTreeMap<String, String>) -> Result<Vec<(String, String, Fetched<u64>)>> {
        let count = |(writer, stamp): (String, String)| async move {
            let count = self.remote.get_json::<u64>(author_of(&writer), head_path(&writer)).await?;
            Ok((writer, stamp, count.map(|count| count.min(MAX_ENTRIES))))
        };
        stream::iter(heads).map(count).buffered(AT_ONCE).try_collect().await
    }

    pub(crate) async fn entries(&self, places: Vec<(String, u64)>) -> Result<Vec<((String, u64), Fetched<Entry>)>> {
        let entry = |(writer, number): (String, u64)| async move {
            let (author, path) = (author_of(&writer), entry_path(&writer, number));
            let confined = |mut entry: Entry| {
                if entry.confine(author) { Err(format!("{path} says more than its writer may")) } else { Ok(entry) }
            };
            let entry = self.remote.get_json(author, path.clone()).await?.and_then(confined);
            Ok(((writer, number), entry))
        };
        stream::iter(places).map(entry).buffered(AT_ONCE).try_collect().await
    }

    fn unless_skipped<T>(&mut self, fetched: Fetched<T>) -> Option<T> {
        fetched.map_err(|problem| self.report.problems.push(problem)).ok()
    }

    async fn pull_libraries(&mut self, sieve: &Sieve) -> Result<()> {
        for names in Vec::from_iter(self.state.waiting_libraries.clone()).chunks(AT_ONCE) {
            let fetches = names.iter().map(|name| self.remote.get_json::<Rows>(Author::Member, data_path(name)));
            for (name, rows) in names.iter().zip(futures::future::try_join_all(fetches.collect::<Vec<_>>()).await?) {
                let Some(mut rows) = self.unless_skipped(rows) else { continue };
                self.state.store_holds_forgotten |= sieve.rows(&mut rows);
                self.store.library.add_rows(&rows).await?;
                self.arrived.extend(crate::push::row_ids(&rows));
                self.state.waiting_libraries.remove(name);
                self.report.objects_received += 1;
            }
        }
        Ok(())
    }

    async fn pull_files(&mut self, sieve: &Arc<Sieve>) -> Result<()> {
        let mut by_file: BTreeMap<FileKey, Vec<Chunk>> = BTreeMap::new();
        for (key, chunk) in self.state.waiting_chunks.iter().filter_map(|chunk| Some((chunk.key()?, chunk))) {
            by_file.entry(key).or_default().push(chunk.clone());
        }
        if by_file.is_empty() {
            return Ok(());
        }
        self.store.archive.mark_ahead_of_index()?;
        let (total, mut done, mut waiting) = (self.state.waiting_chunks.len(), 0, Vec::new());
        let pull = |(key, chunks)| FilePull::new(&self.remote, &self.store.archive, sieve).run(key, chunks);
        let pulls: Vec<_> = by_file.into_iter().map(pull).collect();
        let mut pulls = stream::iter(pulls).buffer_unordered(AT_ONCE);
        while let Some(pulled) = pulls.try_next().await? {
            done += pulled.count;
            self.show(false, done, total);
            waiting.extend(pulled.waiting);
            self.state.store_holds_forgotten |= pulled.was_sifted;
            self.report.objects_received += pulled.report.objects_received;
            self.report.problems.extend(pulled.report.problems);
        }
        self.state.waiting_chunks = waiting;
        Ok(self.store.archive.mark_ahead_of_index()?)
    }
}
