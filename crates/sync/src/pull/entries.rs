//! Reads the entries that are new or have changed, and puts back those that the store has lost.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use recall_ingest::SWEEP_LOCK;
use recall_store::Result;

use crate::{
    AT_ONCE, Run,
    bucket::Stamp,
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
            for (place, fetched) in places.iter().zip(try_join_all(fetches).await?) {
                self.settle_entry(place, fetched).await?;
            }
        }
        Ok(())
    }

    async fn fetch_entry(&self, place: &Place) -> Result<Fetched<(Entry, Stamp)>> {
        let author = author_of(&place.writer);
        let fetched = self.remote.get_json::<Entry>(author, &place.path()).await?;
        Ok(fetched.and_then(|(entry, stamp)| match entry.is_within_rights_of(author) {
            true => Ok((entry, stamp)),
            false => Err(Flaw::new(&place.path(), "says more than its writer may")),
        }))
    }

    async fn settle_entry(&mut self, place: &Place, fetched: Fetched<(Entry, Stamp)>) -> Result<()> {
        let copy = self.copies.entry(place);
        let (entry, stamp) = match (fetched, &copy) {
            (Ok(found), _) => found,
            (Err(_), Some(copy)) => {
                let stamp = self.remote.put_json(&place.path(), copy).await?;
                self.report.objects_replaced += 1;
                (copy.clone(), stamp)
            }
            (Err(flaw), None) => {
                self.note_flaw(flaw);
                return Ok(());
            }
        };
        let is_as_copied = copy.as_ref() == Some(&entry);
        if let Some(displaced) = copy.filter(|_| !is_as_copied) {
            // Its writer was rolled back together with the store, and has used the number again.
            self.take_in(&displaced).await?;
            self.commit(displaced).await?;
        }
        if !is_as_copied {
            self.copies.keep_entry(place, &entry)?;
        }
        if !is_as_copied || !self.state.entries.contains_key(place) {
            self.take_in(&entry).await?;
        } else if self.exchange.repair {
            self.take_in_what_is_lacking(entry).await?;
        }
        self.state.entries.insert(place.clone(), Some(stamp));
        Ok(())
    }

    async fn take_in(&mut self, entry: &Entry) -> Result<()> {
        for mut rule in entry.rules.iter().cloned() {
            rule.shortcuts.clone_from(&entry.shortcuts);
            let _no_sweep = self.store.folder().wait_for_lock(SWEEP_LOCK).await?;
            self.state.rules.insert(rule.save(self.store.folder())?);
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
        let archive = &self.store.archive;
        entry.chunks.retain(|chunk| {
            let held = chunk.key().and_then(|key| archive.read_generation(&key, chunk.generation).ok());
            held.is_none_or(|held| held.length() < chunk.range.end)
        });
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
