//! A damaged index is built again without asking, and the question is then put once more.

use std::path::PathBuf;

use futures::future::BoxFuture;
use recall_ingest::{Progress, Sweep};
use recall_store::{Error, Result};

use crate::{Notice, ReadRequest, Service, Visit};

impl Service {
    /// Runs `work`, and again if it met a damaged index.
    pub async fn read<T, Work>(&self, request: &ReadRequest, work: impl Fn(Visit) -> Work) -> Result<T>
    where
        Work: Future<Output = Result<T>>,
    {
        let attempt = || async { work(self.visit(request).await?).await };
        let index = self.store.index.current_path();
        match attempt().await {
            Err(error) if error.is_corruption() => self.replace_index(index, &error).await?,
            outcome => return outcome,
        }
        attempt().await
    }

    /// For a front end that repeats its work itself. Returns whether that is now worth doing.
    pub async fn heal_after(&self, error: &Error) -> Result<bool> {
        if error.is_corruption() {
            self.replace_index(self.store.index.current_path(), error).await?;
        }
        Ok(error.is_corruption())
    }

    /// Several requests can meet the same damage, and only the first rebuilds.
    // Boxed, or each crate that awaits it would compile all of it again.
    fn replace_index<'a>(&'a self, damaged: Option<PathBuf>, cause: &'a Error) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            // A query reads both databases, so it may be the library that is damaged.
            self.store.library.verify().await?;
            if damaged.is_some() {
                tracing::warn!("building the index again, since {cause}");
                self.listener.hear(Notice::HealingIndex);
            }
            let show = |progress: Progress| self.listener.progress(Some(progress));
            let sweep = Sweep { on_progress: Some(&show), ..Sweep::default() };
            let outcome = sweep.replace_index(&self.store, &self.last_good_config(), damaged.as_deref()).await;
            self.listener.progress(None);
            outcome
        })
    }
}
