//! Compares the store with how this machine last saw it. Whatever has changed is read again.
//!
//! A synced folder can be rolled back, half copied, or filled with empty placeholders, and nothing announces that.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, TryStreamExt, stream};
use recall_config::dates;
use recall_model::DAY;
use recall_store::Result;

use crate::{
    AT_ONCE, Run,
    bucket::{Listing, Stamped},
    log::{HEADS, Place, author_of, data_path, head_path, writer_of_head},
    remote::{Fetched, Flaw},
    state::Head,
};

/// The prefix that lists the whole store.
const EVERYTHING: &str = "";
/// More than a writer could have written.
const MAX_ENTRIES: u64 = 10_000_000;

/// What the store's logs hold, as far as a listing and the heads tell.
pub struct Survey {
    /// Every entry that should be there.
    pub places: BTreeSet<Place>,
    /// The writers whose heads are missing, damaged or lower than they were.
    broken_heads: BTreeMap<String, Flaw>,
}

struct FetchedHead {
    writer: String,
    count: Fetched<Stamped<u64>>,
}

impl Run<'_> {
    pub(crate) async fn survey(&mut self) -> Result<Survey> {
        if self.exchange.repair {
            self.state.doubt_everything();
        }

        let mut is_whole = self.is_whole_listing_due();
        let mut listing = self.remote.list(if is_whole { EVERYTHING } else { HEADS }).await?;
        let broken_heads = self.read_heads(&listing).await?;
        if !is_whole && !broken_heads.is_empty() {
            listing = self.remote.list(EVERYTHING).await?;
            is_whole = true;
        }

        let mut places = BTreeSet::from_iter(listing.keys().filter_map(|path| Place::at(path)));
        for (writer, head) in &self.state.heads {
            places.extend((1..=head.count).map(|number| Place::new(writer, number)));
        }
        if places.iter().any(|place| place.writer == self.state.writer && place.number > self.state.written) {
            // This data folder was put back to an earlier time. It must read its own log, and never write over it.
            self.state.leave_log(self.remote.keys.author())?;
        }

        if is_whole {
            self.doubt_what_changed(&listing);
            self.tend_wrapped_keys().await?;
            self.note_whole_listing();
        }
        Ok(Survey { places, broken_heads })
    }

    /// A push-only machine cannot read, but it can see that something of its own is gone, and send everything again.
    pub(crate) async fn survey_blindly(&mut self) {
        if self.state.objects.is_empty() {
            self.note_whole_listing();
            return;
        }
        if !self.is_whole_listing_due() {
            return;
        }

        // Its credentials need not allow a listing.
        if let Ok(listing) = self.remote.list(EVERYTHING).await
            && self.lacks_something_sent(&listing)
        {
            self.state.start_again();
        }
        self.note_whole_listing();
    }

    fn lacks_something_sent(&self, listing: &Listing) -> bool {
        let entries = self.state.entries.keys().map(Place::path);
        let objects = self.state.objects.keys().map(|name| data_path(name));
        entries.chain(objects).any(|path| listing.get(&path).is_none_or(|stamp| stamp.size == 0))
    }

    /// Listing a folder is free. A bucket charges by the thousand, and does not lose objects by itself.
    fn is_whole_listing_due(&self) -> bool {
        self.remote.bucket.is_folder() || (dates::now() - self.state.listed_at).abs() > DAY
    }

    fn note_whole_listing(&mut self) {
        if !self.remote.bucket.is_folder() {
            self.state.listed_at = dates::now();
        }
    }

    /// Returns those that are broken.
    async fn read_heads(&mut self, listing: &Listing) -> Result<BTreeMap<String, Flaw>> {
        let writers = self.writers_with_changed_heads(listing);
        let fetches: Vec<_> = writers.into_iter().map(|writer| self.fetch_head(writer)).collect();
        let heads: Vec<FetchedHead> = stream::iter(fetches).buffered(AT_ONCE).try_collect().await?;

        let mut broken = BTreeMap::new();
        for FetchedHead { writer, count } in heads {
            match count {
                Ok(Stamped { content: count, stamp }) if count >= self.state.known_count(&writer) => {
                    self.state.heads.insert(writer, Head { count: count.min(MAX_ENTRIES), stamp: Some(stamp) });
                }
                Ok(_) => {
                    let flaw = Flaw::new(&head_path(&writer), "was rolled back");
                    broken.insert(writer, flaw);
                }
                Err(flaw) => {
                    broken.insert(writer, flaw);
                }
            }
        }
        Ok(broken)
    }

    fn writers_with_changed_heads(&self, listing: &Listing) -> BTreeSet<String> {
        let mut writers: BTreeSet<String> = listing.keys().filter_map(|path| writer_of_head(path)).collect();
        writers.extend(self.state.heads.keys().cloned());
        writers.retain(|writer| {
            let known = self.state.heads.get(writer).and_then(|head| head.stamp.as_ref());
            known.is_none() || known != listing.get(&head_path(writer))
        });
        writers
    }

    async fn fetch_head(&self, writer: String) -> Result<FetchedHead> {
        let count = self.remote.get_json::<u64>(author_of(&writer), &head_path(&writer)).await?;
        Ok(FetchedHead { writer, count })
    }

    fn doubt_what_changed(&mut self, listing: &Listing) {
        for (place, stamp) in &mut self.state.entries {
            if stamp.as_ref() != listing.get(&place.path()) {
                *stamp = None;
            }
        }

        let count = self.state.objects.len();
        self.state.objects.retain(|name, stamp| listing.get(&data_path(name)) == Some(stamp));
        self.state.has_doubtful_objects |= self.state.objects.len() < count;
    }

    /// Call it once the entries have been read. A head is written only as far as this machine has seen its log go.
    pub(crate) async fn put_back_heads(&mut self, survey: Survey) -> Result<()> {
        for (writer, flaw) in survey.broken_heads {
            let known_count = self.state.known_count(&writer);
            let taken = self.state.entries.keys().filter(|place| place.writer == writer);
            let count = taken.map(|place| place.number).fold(known_count, u64::max);
            // A head that was never read may be a placeholder for one that is on its way.
            if known_count > 0 || (count > 0 && self.exchange.repair) {
                self.put_head(&writer, count).await?;
                self.report.objects_replaced += 1;
            } else {
                self.note_flaw(flaw);
            }
        }
        Ok(())
    }

    pub(crate) async fn put_head(&mut self, writer: &str, count: u64) -> Result<()> {
        let stamp = self.remote.put_json(&head_path(writer), &count).await?;
        self.state.heads.insert(writer.to_owned(), Head { count, stamp: Some(stamp) });
        Ok(())
    }
}
