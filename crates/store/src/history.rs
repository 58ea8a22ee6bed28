//! The handles through which text leaves the store. A [`Store`] by itself gives none.

use std::{ops::Deref, sync::Arc};

use recall_config::own_secrets;
use recall_secrets::Redactor;

use crate::{Exclusions, Store, sql};

/// Reads the history, less the projects that are excluded. Take this where a person has chosen between the two kinds.
///
/// A handle judges by the settings as they were when it was made, so make one for each command or request.
#[derive(Clone)]
pub struct History {
    store: Store,
    pub(crate) exclusions: Arc<Exclusions>,
    veil: Veil,
}

/// For all that goes to an agent or a service. It gives no secret, and no text that was edited out.
#[derive(Clone)]
pub struct Redacted(History);

/// For the app's reader, `--raw`, and what must know the very bytes.
#[derive(Clone)]
pub struct Verbatim(History);

/// What stands between some text and its reader.
#[derive(Clone, Debug)]
pub struct Veil(Option<Redactor>);

impl Store {
    pub fn redacted(&self) -> Redacted {
        Redacted(self.history(Veil(Some(own_secrets::redactor(&self.locations)))))
    }

    pub fn verbatim(&self) -> Verbatim {
        Verbatim(self.history(Veil(None)))
    }

    fn history(&self, veil: Veil) -> History {
        History { store: self.clone(), exclusions: Arc::new(Exclusions::load(&self.locations)), veil }
    }
}

impl Verbatim {
    /// Also shows what was kept of a project before it was excluded. For erasing and for counting that.
    pub fn with_excluded(&self) -> Self {
        Self(History { exclusions: Arc::default(), ..self.0.clone() })
    }
}

impl History {
    pub fn is_redacted(&self) -> bool {
        self.veil.0.is_some()
    }

    pub fn exclusions(&self) -> &Exclusions {
        &self.exclusions
    }

    /// A text that belongs to no session, as this handle shows it.
    pub fn shown(&self, text: String) -> String {
        self.veil.shown(text)
    }

    /// For the texts of one session. `secrets` is the JSON list of those that the index found in it.
    pub(crate) fn veil(&self, secrets: &str) -> Veil {
        Veil(self.veil.0.as_ref().map(|redactor| redactor.knowing(sql::from_json::<Vec<String>>(secrets))))
    }
}

impl Veil {
    /// One that hides any secret by its shape, and `secrets` by their value.
    pub(crate) fn knowing(secrets: Vec<String>) -> Self {
        Self(Some(Redactor::default().knowing(secrets)))
    }

    /// Call it before anything is cut from the text, since half of a secret cannot be recognised.
    pub fn shown(&self, mut text: String) -> String {
        self.apply(&mut text);
        text
    }

    pub fn apply(&self, text: &mut String) {
        if let Some(redactor) = &self.0 {
            redactor.apply(text);
        }
    }

    pub fn is_redacting(&self) -> bool {
        self.0.is_some()
    }
}

impl Deref for History {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Deref for Redacted {
    type Target = History;

    fn deref(&self) -> &History {
        &self.0
    }
}

impl Deref for Verbatim {
    type Target = History;

    fn deref(&self) -> &History {
        &self.0
    }
}
