//! Reads the entries that are new or have changed, and puts back those that the store has lost.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use recall_ingest::SWEEP_LOCK;
use recall_store::Result;

use crate::{
    AT_ONCE, Run,
    bucket::Stamped,
    log::{Entry, Place, author_of},
    remote::{Fetched, Flaw},
};

impl Run<'_> {
    pub(super) async fn read_entries(&mut self, expected: &BTreeSet<Place>) -> Result<()> {
        let new = expected.iter().filter(|place| !self.state.entries.contains_key(place));
        let doubted = self.state.entries.iter().filter(|(_, stamp)| stamp.is_none()).map(|(place, _)| place);
        let wanted: Vec<Place> = new.chain(doubted).cloned().collect();

        for places in wanted.chunks(AT_ONCE) {
            let fetches: Vec<_> = places.iter().map(|place| self.fetch_entry(place)).collect();
            let results = try_join_all(fetches).await?;
            for (place, fetched) in places.iter().zip(results) {
                self.settle_entry(place, fetched).await?;
            }
        }
        Ok(())
    }

    async fn fetch_entry(&self, place: &Place) -> Result<Fetched<Stamped<Entry>>> {
        let author = author_of(&place.writer);
        let fetched = self.remote.get_json::<Entry>(author, &place.path()).await?;
        if let Ok(entry) = &fetched
            && !entry.content.is_within_rights_of(author)
        {
            return Ok(Err(Flaw::new(&place.path(), "says more than its writer may")));
        }
        Ok(fetched)
    }

    async fn settle_entry(&mut self, place: &Place, fetched: Fetched<Stamped<Entry>>) -> Result<()> {
        let copy = self.copies.entry(place);
        let Stamped { content: entry, stamp } = match fetched {
            Ok(found) => found,
            Err(flaw) => {
                let Some(copy) = &copy else {
                    self.note_flaw(flaw);
                    return Ok(());
                };
                let stamp = self.remote.put_json(&place.path(), copy).await?;
                self.report.objects_replaced += 1;
                Stamped { content: copy.clone(), stamp }
            }
        };

        let is_new = copy.as_ref() != Some(&entry);
        if is_new {
            if let Some(displaced) = copy {
                // Its writer was rolled back together with the store, and has used the number again.
                self.take_in(&displaced).await?;
                self.commit(displaced).await?;
            }
            self.copies.keep_entry(place, &entry)?;
        }

        if is_new || !self.state.entries.contains_key(place) {
            self.take_in(&entry).await?;
        } else if self.exchange.repair {
            self.take_in_what_is_lacking(entry).await?;
        }
        self.state.entries.insert(place.clone(), Some(stamp));
        Ok(())
    }

    /// Saves the entry's rules, and lists its objects to be read.
    async fn take_in(&mut self, entry: &Entry) -> Result<()> {
        for mut rule in entry.rules.iter().cloned() {
            rule.shortcuts.clone_from(&entry.shortcuts);
            let _no_sweep = self.store.folder().wait_for_lock(SWEEP_LOCK).await?;
            let name = rule.save(self.store.folder())?;
            self.state.rules.insert(name);
        }

        for chunk in &entry.chunks {
            self.state.unchecked_chunks.insert(chunk.name.clone(), chunk.clone());
        }
        self.state.waiting_chunks.extend(entry.chunks.iter().cloned());
        self.state.waiting_libraries.extend(entry.libraries.iter().cloned());
        Ok(())
    }

    /// This machine may have lost part of what it once took in.
    async fn take_in_what_is_lacking(&mut self, mut entry: Entry) -> Result<()> {
        entry.chunks.retain(|chunk| self.held_length(chunk).is_none_or(|length| length < chunk.range.end));
        self.take_in(&entry).await
    }

    /// All that the entries taken in so far name. One whose copy is gone is read again at the next sync.
    pub(crate) fn named_objects(&mut self) -> Entry {
        let mut all = Entry::default();
        for (place, stamp) in &mut self.state.entries {
            let Some(entry) = self.copies.entry(place) else {
                *stamp = None;
                continue;
            };
            all.chunks.extend(entry.chunks);
            all.libraries.extend(entry.libraries);
        }
        all
    }
}
