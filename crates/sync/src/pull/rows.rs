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
    remote::{Fetched, pack_json, understood},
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
        for names in Vec::from_iter(self.state.waiting_libraries.clone()).chunks(AT_ONCE) {
            let fetches: Vec<_> = names.iter().map(|name| self.fetch_rows(name)).collect();
            for (name, fetched) in names.iter().zip(try_join_all(fetches).await?) {
                match fetched {
                    Ok(rows) => self.take_in_rows(name, rows, &shared_sieve, sieve).await?,
                    Err(_) if self.put_back_rows(name).await? => {}
                    Err(flaw) => {
                        has_lost_rows |= self.copies.row_ids(name).is_some();
                        self.note_flaw(flaw);
                        continue;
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
        Ok(fetched.and_then(|packed| understood(&packed, &data_path(name))))
    }

    async fn take_in_rows(&mut self, name: &str, mut rows: Rows, shared_sieve: &Sieve, sieve: &Sieve) -> Result<()> {
        if shared_sieve.rows(&mut rows) {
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

    /// Only if every row of it is here, and may leave. Otherwise a whole copy may yet come from elsewhere.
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
