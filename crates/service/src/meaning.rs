//! Search by meaning: turning it on and off, and giving each turn its vector.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, PoisonError},
};

use recall_config::private;
use recall_history::{Search, Verbatim};
use recall_meaning::{Embedder, MODEL_NAME, ModelFolder};
use recall_store::{
    Result,
    vectors::{Coverage, Opening, Vector, Vectors},
};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

use crate::{Notice, Service};

/// A stop loses no more work than this, and a `forget` waits no longer.
const TURNS_AT_ONCE: usize = 32;
const MODELS_VARIABLE: &str = "RECALL_MODELS";
const MIRROR_VARIABLE: &str = "HF_ENDPOINT";

/// It is on while this file is there. The folder is written down, since a service inherits no variables.
#[derive(Serialize, Deserialize)]
struct Switch {
    model_folder: PathBuf,
}

/// How far a long piece of work has come.
#[derive(Clone, Copy)]
pub enum MeaningStep {
    Download { bytes: u64, total: u64 },
    Vectors { done: u64, total: u64 },
}

#[derive(Default, Serialize)]
pub struct MeaningStatus {
    pub on: bool,
    pub model: &'static str,
    pub model_folder: Option<PathBuf>,
    pub model_is_sound: bool,
    /// Turns that open alike share one.
    pub vectors: usize,
    pub vectors_missing: usize,
}

impl Service {
    /// Returns when every turn has its vector. With no `source` folder, the model is downloaded.
    pub async fn turn_meaning_on(&self, source: Option<&Path>, show: &(dyn Fn(MeaningStep) + Sync)) -> Result<()> {
        let _only_filler = self.store.folder().wait_for_lock("meaning").await?;
        let named = self.locations().folder_in(MODELS_VARIABLE).map(|models| ModelFolder(models.join(MODEL_NAME)));
        let folder = named.or_else(|| self.model_folder()).unwrap_or_else(|| self.own_model_folder());
        if let Some(source) = source {
            folder.copy_from(source)?;
        } else {
            let mirror = self.locations().variables.get(MIRROR_VARIABLE).and_then(|mirror| mirror.to_str());
            let mirror = mirror.filter(|mirror| !mirror.is_empty());
            recall_meaning::download(&folder, mirror, &|bytes, total| show(MeaningStep::Download { bytes, total }))
                .await?;
        }

        let switch = serde_json::to_vec(&Switch { model_folder: folder.0 }).map_err(io::Error::other)?;
        private::write(&self.switch_path(), &switch)?;
        self.fill_vectors(show).await
    }

    /// Removes the vectors, and the model too if it is in the data folder.
    pub async fn turn_meaning_off(&self) -> Result<()> {
        let vectors = Vectors::of(self.store.folder());
        let held = vectors.lock().await?;
        private::remove(&self.switch_path())?;
        vectors.remove_all(&held)?;
        private::if_present(fs_err::remove_dir_all(self.own_model_folder().0))?;
        Ok(())
    }

    pub async fn meaning_status(&self) -> Result<MeaningStatus> {
        let Some(folder) = self.model_folder() else {
            return Ok(MeaningStatus { model: MODEL_NAME, ..MeaningStatus::default() });
        };
        let Coverage { missing, total } = self.coverage().await?;
        Ok(MeaningStatus {
            on: true,
            model: MODEL_NAME,
            model_is_sound: folder.is_sound(),
            model_folder: Some(folder.0),
            vectors: total - missing.len(),
            vectors_missing: missing.len(),
        })
    }

    /// Gives new turns their vectors, unless it is off or another process is at it. A failure stops nothing else.
    pub async fn keep_up_meaning(&self, show: &(dyn Fn(MeaningStep) + Sync)) {
        if self.model_folder().is_none() {
            return;
        }
        let outcome = match self.store.folder().try_lock("meaning") {
            Ok(Some(_only_filler)) => self.fill_vectors(show).await,
            Ok(None) => Ok(()),
            Err(error) => Err(error.into()),
        };
        if let Err(error) = outcome {
            self.listener.hear(Notice::MeaningFailed(&error));
        }
    }

    /// Removes the vectors of turns that are gone or excluded.
    pub async fn prune_vectors(&self) -> Result<()> {
        Vectors::of(self.store.folder()).prune(self.store.reader()).await
    }

    /// `None` if it is off or cannot help. If the model fails, the search goes on by words.
    pub(crate) async fn meaning_of(&self, search: &Search) -> Option<Vector> {
        let folder = self.model_folder()?;
        let words = search.words_to_understand()?;
        let outcome = self.with_embedder(folder, move |embedder| embedder.understand(&words)).await;
        outcome.inspect_err(|error| self.listener.hear(Notice::MeaningFailed(error))).ok()?
    }

    async fn fill_vectors(&self, show: &(dyn Fn(MeaningStep) + Sync)) -> Result<()> {
        let vectors = Vectors::of(self.store.folder());
        let Coverage { missing, total } = self.coverage().await?;
        let mut done = total - missing.len();
        for keys in missing.chunks(TURNS_AT_ONCE) {
            show(MeaningStep::Vectors { done: done as u64, total: total as u64 });
            let held = vectors.lock().await?;
            // It may have been turned off meanwhile.
            let Some(folder) = self.model_folder() else { break };
            let openings = Verbatim::of(self.store.reader())?.openings(keys).await?;
            let embed_all = move |embedder: &Embedder| -> Result<Vec<_>> {
                openings.into_iter().map(|Opening { key, text }| Ok((key, embedder.embed(&text)?))).collect()
            };
            vectors.add(&self.with_embedder(folder, embed_all).await?, &held)?;
            done += keys.len();
        }
        Ok(())
    }

    async fn coverage(&self) -> Result<Coverage> {
        let history = Verbatim::of(self.store.reader())?;
        Vectors::of(self.store.folder()).coverage(&history).await
    }

    /// Off the threads that answer requests.
    async fn with_embedder<T: Send + 'static>(
        &self,
        folder: ModelFolder,
        work: impl FnOnce(&Embedder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let loaded = Arc::clone(&self.embedder);
        let run = move || {
            let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
            let embedder = match &*loaded {
                Some(embedder) => Arc::clone(embedder),
                None => Arc::clone(loaded.insert(Arc::new(Embedder::load(&folder)?))),
            };
            drop(loaded);
            work(&embedder)
        };
        spawn_blocking(run).await?
    }

    /// `None` while it is off.
    fn model_folder(&self) -> Option<ModelFolder> {
        let switch: Switch = private::read_own_json(&self.switch_path())?;
        Some(ModelFolder(switch.model_folder))
    }

    fn own_model_folder(&self) -> ModelFolder {
        ModelFolder(self.store.folder().join("meaning").join(MODEL_NAME))
    }

    fn switch_path(&self) -> PathBuf {
        self.store.folder().join("meaning").join("on.json")
    }
}
