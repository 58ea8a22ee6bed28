//! Sends what the store lacks: objects first, then the entry that names them, then the head.

mod files;
mod library;

use recall_store::{Exclusions, Result};

use crate::{
    Run,
    log::{Entry, Place},
};

pub use files::without_excluded;

impl Run<'_> {
    pub(crate) async fn push(&mut self) -> Result<()> {
        let exclusions = Exclusions::load(&self.store.locations).entries();
        self.state.follow_exclusions(exclusions, &self.store.archive)?;

        if self.remote.keys.can_read() {
            self.describe_machine().await?;
            self.push_library().await?;
        }
        self.push_files().await
    }

    fn count_sent(&mut self, size: u64) {
        self.report.objects_sent += 1;
        self.report.bytes_sent += size;
    }

    /// Adds an entry to this machine's log.
    pub(crate) async fn commit(&mut self, entry: Entry) -> Result<()> {
        if entry.is_empty() {
            return Ok(());
        }
        self.state.written += 1;
        self.state.outbox = Some(entry);
        self.flush().await
    }

    /// Sends the entry in the outbox. It never writes over another.
    pub(crate) async fn flush(&mut self) -> Result<()> {
        let Some(entry) = self.state.outbox.clone() else { return Ok(()) };
        let author = self.remote.keys.author();
        if self.state.writer.is_empty() {
            self.state.leave_log(author)?;
        }

        let (place, stamp) = loop {
            // Saved first, so that the number is never used for anything else.
            self.save()?;
            let place = Place::new(&self.state.writer, self.state.written);
            match self.remote.create_json(&place.path(), &entry).await? {
                Some(stamp) => break (place, stamp),
                // Containers made from one image all take themselves for the same writer.
                None => self.state.leave_log(author)?,
            }
        };

        self.copies.keep_entry(&place, &entry)?;
        self.copies.drop_unnamed(entry.names())?;
        self.put_head(&place.writer, place.number).await?;
        self.state.entries.insert(place, Some(stamp));
        self.state.outbox = None;
        Ok(())
    }
}
