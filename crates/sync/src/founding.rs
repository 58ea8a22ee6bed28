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
        let stored_id = self.remote.get_plain(ID).await?;
        if stored_id.as_ref() == Some(&own_id) {
            return Ok(());
        }

        if self.remote.keys.can_read() && self.finds_own_traces().await? {
            self.remote.put_plain(ID, own_id).await?;
            self.report.objects_replaced += 1;
            return Ok(());
        }

        let problem = match stored_id {
            Some(id) if is_an_id(&id) => "holds another store than the one that this machine joined",
            Some(_) => "has an id that is damaged or half copied",
            None => "has been emptied, or is not mounted",
        };
        Err(Error::refused(
            format!("{url} {problem}"),
            format!("Nothing here was changed. To use it as it is, run `recall sync init {url}`."),
        ))
    }

    /// Whether the keys or the heads show that this is the machine's own store, whatever its id says.
    async fn finds_own_traces(&self) -> Result<bool> {
        if let Some(stored) = self.stored_keys().await?
            && let Some(own) = self.own_wrapped_keys()
        {
            return Ok(is_same_wrapping(&stored, &own));
        }

        let heads = self.remote.list(HEADS).await?;
        for path in heads.keys() {
            let Some(writer) = writer_of_head(path) else { continue };
            // A writer's name is random, so even a placeholder of that name is evidence.
            if self.state.heads.contains_key(&writer) {
                return Ok(true);
            }
            let head = self.remote.get_json::<u64>(author_of(&writer), &head_path(&writer)).await?;
            if head.is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Members never read the keys again, so without this only the next new machine would find them damaged.
    pub(crate) async fn tend_wrapped_keys(&mut self) -> Result<()> {
        let Some(stored) = self.stored_keys().await? else { return self.put_back_lost_keys().await };
        if self.copies.seen_keys().is_none() {
            self.copies.keep_seen_keys(&stored)?;
        }

        let Some(proven) = self.copies.proven_keys() else { return Ok(()) };
        // Another member may have wrapped them anew, and only a repair overrules that.
        let may_overrule = self.exchange.repair || is_same_wrapping(&stored, &proven);
        if proven != stored && may_overrule {
            self.put_keys(proven).await?;
        }
        Ok(())
    }

    async fn put_back_lost_keys(&mut self) -> Result<()> {
        if let Some(wrapped) = self.own_wrapped_keys() {
            return self.put_keys(wrapped).await;
        }
        let cause = "is damaged or missing, so no new machine can join; `recall sync init` here writes it anew";
        self.report.problems.push(Flaw::new(KEYS, cause).to_string());
        Ok(())
    }

    async fn put_keys(&mut self, wrapped: Vec<u8>) -> Result<()> {
        self.remote.put_plain(KEYS, wrapped).await?;
        self.report.objects_replaced += 1;
        Ok(())
    }

    /// The store's wrapped keys. `None` if they are missing, or plainly damaged.
    async fn stored_keys(&self) -> Result<Option<Vec<u8>>> {
        let stored = self.remote.get_plain(KEYS).await?;
        Ok(stored.filter(|wrapped| self.remote.keys.could_be_in(wrapped)))
    }

    /// The best copy that this machine has.
    fn own_wrapped_keys(&self) -> Option<Vec<u8>> {
        self.copies.proven_keys().or_else(|| self.copies.seen_keys())
    }
}

/// Each wrapping is random throughout, so two that start or end alike are the same one, though one may be damaged.
fn is_same_wrapping(a: &[u8], b: &[u8]) -> bool {
    /// Reaches past the salt.
    const TELLING_BYTES: usize = 56;
    a.first_chunk::<TELLING_BYTES>() == b.first_chunk() || a.last_chunk::<TELLING_BYTES>() == b.last_chunk()
}
