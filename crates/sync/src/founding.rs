//! The two objects that a store starts with: its id, and its keys under the passphrase.

use recall_store::{Error, Result};

use crate::{
    Run,
    log::{HEADS, author_of, head_path, writer_of_head},
    remote::Flaw,
};

pub const KEYS: &str = "keys.age";
pub const ID: &str = "id";

/// Whether these bytes could be some store's id, as opposed to what is left of one.
pub fn is_an_id(bytes: &[u8]) -> bool {
    bytes.len() == 2 * blake3::OUT_LEN && bytes.iter().all(u8::is_ascii_hexdigit)
}

impl Run<'_> {
    /// Nothing is read or written until the store is known to be the one that this machine joined.
    pub(crate) async fn recognise_store(&mut self, url: &str) -> Result<()> {
        let own_id = self.remote.keys.store_id().into_bytes();
        let problem = match self.remote.get_plain(ID).await? {
            Some(id) if id == own_id => return Ok(()),
            _ if self.remote.keys.can_read() && self.finds_own_traces().await? => {
                self.remote.put_plain(ID, own_id).await?;
                self.report.objects_replaced += 1;
                return Ok(());
            }
            Some(id) if is_an_id(&id) => "holds another store than the one that this machine joined",
            Some(_) => "has an id that is damaged or half copied",
            None => "has been emptied, or is not mounted",
        };
        Err(Error::refused(
            format!("{url} {problem}"),
            format!("Nothing here was changed. To use it as it is, run `recall sync init {url}`."),
        ))
    }

    async fn finds_own_traces(&self) -> Result<bool> {
        let wrapped = self.remote.get_plain(KEYS).await?.filter(|wrapped| self.remote.keys.could_be_in(wrapped));
        if let Some((stored, own)) = wrapped.zip(self.copies.proven_keys().or_else(|| self.copies.seen_keys())) {
            return Ok(is_same_wrapping(&stored, &own));
        }
        for writer in self.remote.list(HEADS).await?.keys().filter_map(|path| writer_of_head(path)) {
            // A writer's name is random, so even a placeholder of that name is evidence.
            let is_known = self.state.heads.contains_key(&writer);
            if is_known || self.remote.get_json::<u64>(author_of(&writer), &head_path(&writer)).await?.is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Members never read the keys again, so without this only the next new machine would find them damaged.
    pub(crate) async fn tend_wrapped_keys(&mut self) -> Result<()> {
        let stored = self.remote.get_plain(KEYS).await?.filter(|stored| self.remote.keys.could_be_in(stored));
        let (proven, seen) = (self.copies.proven_keys(), self.copies.seen_keys());
        let replacement = match &stored {
            None => proven.or(seen),
            Some(stored) => {
                // Another member may have wrapped them anew, and only a repair overrules that.
                let overrules =
                    |own: &Vec<u8>| own != stored && (self.exchange.repair || is_same_wrapping(stored, own));
                if seen.is_none() {
                    self.copies.keep_seen_keys(stored)?;
                }
                proven.filter(overrules)
            }
        };
        if let Some(wrapped) = replacement {
            self.remote.put_plain(KEYS, wrapped).await?;
            self.report.objects_replaced += 1;
        } else if stored.is_none() {
            let cause = "is damaged or missing, so no new machine can join; `recall sync init` here writes it anew";
            self.report.problems.push(Flaw::new(KEYS, cause).to_string());
        }
        Ok(())
    }
}

/// Each wrapping is random throughout, so two that start or end alike are one, and one of them may be damaged.
fn is_same_wrapping(a: &[u8], b: &[u8]) -> bool {
    /// Reaches past the salt.
    const TELLING_BYTES: usize = 56;
    a.first_chunk::<TELLING_BYTES>() == b.first_chunk() || a.last_chunk::<TELLING_BYTES>() == b.last_chunk()
}
