//! The objects that hold rows of the library. Reading one also cleans it of what was forgotten, or puts it back.

use std::collections::HashSet;

use futures::future::try_join_all;
use recall_archive::Rule;
use recall_ingest::Sieve;
use recall_store::{
    Result,
    library::{Position, Rows},
};

use crate::{
    AT_ONCE, Run,
    keys::Author,
    log::data_path,
    remote::{Fetched, pack_json, parse_object},
};

impl Run<'_> {
    /// `sieve` has all of this machine's rules.
    pub(super) async fn pull_rows(&mut self, sieve: &Sieve) -> Result<()> {
        let library = &self.store.library;
        let is_replaced = !library.has_reached(&self.state.library_mark).await?;
        if is_replaced {
            let names = self.named_objects().libraries;
            self.state.waiting_libraries.extend(names);
            self.state.library = Position::default();
        }

        let shared_sieve = Sieve::of(Rule::load_shared(self.store.folder())?);
        let mut has_lost_rows = false;
        self.state.library_mark = library.mark().await?;
        let waiting = Vec::from_iter(self.state.waiting_libraries.clone());
        for names in waiting.chunks(AT_ONCE) {
            let fetches: Vec<_> = names.iter().map(|name| self.fetch_rows(name)).collect();
            let results = try_join_all(fetches).await?;
            for (name, fetched) in names.iter().zip(results) {
                match fetched {
                    Ok(rows) => self.take_in_rows(name, rows, &shared_sieve, sieve).await?,
                    Err(flaw) => {
                        let is_put_back = self.put_back_rows(name).await?;
                        if !is_put_back {
                            has_lost_rows |= self.copies.row_ids(name).is_some();
                            self.note_flaw(flaw);
                            continue;
                        }
                    }
                }
                self.state.waiting_libraries.remove(name);
                self.state.library_mark = library.mark().await?;
            }
        }

        if has_lost_rows {
            self.offer_rows_again();
        }
        Ok(())
    }

    async fn fetch_rows(&self, name: &str) -> Result<Fetched<Rows>> {
        let fetched = self.remote.get_data(Author::Member, name).await?;
        Ok(fetched.and_then(|packed| parse_object(&packed, &data_path(name))))
    }

    async fn take_in_rows(&mut self, name: &str, mut rows: Rows, shared_sieve: &Sieve, sieve: &Sieve) -> Result<()> {
        let held_forgotten_text = shared_sieve.rows(&mut rows);
        if held_forgotten_text {
            self.remote.put_data(name, pack_json(&rows)?).await?;
            self.report.objects_replaced += 1;
        }

        let ids = rows.ids();
        self.copies.keep_row_ids(name, &ids)?;
        self.stored_rows.extend(ids);

        sieve.rows(&mut rows);
        self.store.library.add_rows(&rows).await?;
        self.report.objects_received += 1;
        Ok(())
    }

    /// Returns whether it did, which needs every row of the object to be here and free to leave. Otherwise a whole copy
    /// may yet come from elsewhere.
    async fn put_back_rows(&mut self, name: &str) -> Result<bool> {
        let Some(ids) = self.copies.row_ids(name) else { return Ok(false) };
        let folder = self.store.folder();
        if Rule::load(folder)?.texts.len() > Rule::load_shared(folder)?.texts.len() {
            // A text that was masked here alone must not stand in for the others' rows.
            return Ok(false);
        }

        let ids: HashSet<String> = ids.into_iter().collect();
        let mut rows = self.store.library.rows_with(&ids).await?;
        self.outgoing().await?.rows(&mut rows);
        if rows.ids().len() < ids.len() {
            return Ok(false);
        }

        self.remote.put_data(name, pack_json(&rows)?).await?;
        self.report.objects_replaced += 1;
        self.stored_rows.extend(ids);
        Ok(true)
    }

    /// The push then sends every row that no sound object holds.
    fn offer_rows_again(&mut self) {
        for name in self.named_objects().libraries {
            if !self.state.waiting_libraries.contains(&name) {
                self.stored_rows.extend(self.copies.row_ids(&name).unwrap_or_default());
            }
        }
        self.state.library = Position::default();
    }
}
