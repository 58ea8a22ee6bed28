//! Brings the store's chunks in line with this machine's: masked where something was forgotten, and put back where lost.
//!
//! A chunk stays on the list until that is done, so a `forget` that could not reach the store is tried again.

mod file;
mod sift;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use file::{FileMend, Outcome};
use futures::{StreamExt, TryStreamExt, stream};
use recall_archive::Rule;
use recall_ingest::Sieve;
use recall_store::Result;

use crate::{
    AT_ONCE, Run,
    log::{Chunk, data_path},
};

pub use sift::may_mask;

impl Run<'_> {
    /// After a new `forget` that is every object. Otherwise it is those that have changed in the store.
    pub(crate) fn choose_what_to_check(&mut self, rules: &BTreeSet<String>) -> Result<()> {
        let mut has_new_rule = false;
        for name in rules.difference(&self.state.checked_rules) {
            has_new_rule |= Rule::read(self.store.folder(), name)?.reach.is_everywhere();
        }

        if has_new_rule || self.state.has_doubtful_objects {
            let all = self.named_objects();
            let state = &mut self.state;
            let is_due = |name: &String| has_new_rule || !state.objects.contains_key(name);
            state.waiting_libraries.extend(all.libraries.into_iter().filter(is_due));
            let chunks = all.chunks.into_iter().filter(|chunk| is_due(&chunk.name));
            state.unchecked_chunks.extend(chunks.map(|chunk| (chunk.name.clone(), chunk)));
        }

        self.state.checked_rules.clone_from(rules);
        self.state.has_doubtful_objects = false;
        Ok(())
    }

    pub(crate) async fn mend(&mut self) -> Result<()> {
        self.state.note_touched(&self.remote);
        let sieve = Arc::new(Sieve::of(Rule::load_shared(self.store.folder())?));
        if sieve.is_empty() {
            self.state.unchecked_chunks.retain(|name, _| !self.state.objects.contains_key(name));
        }
        let files = self.unchecked_by_file();
        if files.is_empty() {
            return Ok(());
        }

        let mend = FileMend {
            outgoing: self.outgoing().await?,
            remote: &self.remote,
            archive: &self.store.archive,
            sound: &self.state.objects,
            waiting: self.state.waiting_chunks.iter().map(|chunk| &chunk.name).collect(),
            disputed: &self.state.disputed_chunks,
            is_repair: self.exchange.repair,
            sieve,
            has_local_rules: Rule::has_local(self.store.folder())?,
        };
        let mends: Vec<_> = files.into_iter().map(|chunks| mend.run(chunks)).collect();
        let outcomes: Vec<_> = stream::iter(mends).buffer_unordered(AT_ONCE).try_collect().await?;

        for outcome in outcomes {
            self.note_mended(outcome);
        }
        Ok(())
    }

    fn note_mended(&mut self, outcome: Outcome) {
        self.report.objects_received += outcome.fetched;
        self.report.objects_replaced += outcome.replaced;
        for name in outcome.done {
            self.state.unchecked_chunks.remove(&name);
            self.flaws.remove(&data_path(&name));
        }
        for flaw in outcome.flaws {
            self.note_flaw(flaw);
        }
    }

    fn unchecked_by_file(&self) -> Vec<Vec<Chunk>> {
        let mut by_file: BTreeMap<(&str, u32), Vec<Chunk>> = BTreeMap::new();
        for chunk in self.state.unchecked_chunks.values() {
            by_file.entry((&chunk.file, chunk.generation)).or_default().push(chunk.clone());
        }
        by_file.into_values().collect()
    }
}
