//! The history as one request may see it. A [`Reader`] by itself gives no text.

use std::{ops::Deref, sync::Arc};

use recall_archive::Rule;
use recall_model::Change;
use recall_secrets::{Masker, Redactor};

use crate::{Exclusions, Reader, Result, sql};

/// Leaves out the projects that are excluded, and whatever a `forget` has yet to erase.
///
/// It judges by the settings as they were when it was made, so make one for each command or request.
#[derive(Clone)]
pub struct View {
    reader: Reader,
    pub(crate) exclusions: Arc<Exclusions>,
    /// Every rule, while a `forget` is unfinished. Otherwise it is empty.
    pub(crate) forgetting: Arc<Rule>,
    veil: Veil,
}

/// What stands between some text and its reader.
#[derive(Clone, Default)]
pub struct Veil {
    redactor: Option<Redactor>,
    /// For the texts that a `forget` has yet to erase.
    masker: Option<Masker>,
}

impl View {
    /// With no `redactor`, secrets are shown.
    pub fn new(reader: &Reader, redactor: Option<Redactor>) -> Result<Self> {
        let mut view = Self::of_everything(reader);
        view.exclusions = Arc::new(Exclusions::load(&reader.locations));
        view.veil.redactor = redactor;
        if Rule::is_unfinished(reader.folder()) {
            view.forgetting = Arc::new(Rule::load(reader.folder())?);
            view.veil.masker = Some(view.forgetting.masker());
        }
        Ok(view)
    }

    /// Hides nothing at all. For erasing, and for counting what would be erased.
    pub fn of_everything(reader: &Reader) -> Self {
        Self { reader: reader.clone(), exclusions: Arc::default(), forgetting: Arc::default(), veil: Veil::default() }
    }

    pub fn is_redacted(&self) -> bool {
        self.veil.is_redacting()
    }

    pub fn exclusions(&self) -> &Exclusions {
        &self.exclusions
    }

    /// A text that belongs to no session, as this view shows it.
    pub fn shown(&self, text: String) -> String {
        self.veil.shown(text)
    }

    pub(crate) fn hides_nothing(&self) -> bool {
        self.exclusions.is_empty() && !self.forgetting.takes_records()
    }

    /// For the texts of one session. `secrets` is the JSON list of those that the index found in it.
    pub(crate) fn veil(&self, secrets: &str) -> Result<Veil> {
        let Some(redactor) = &self.veil.redactor else { return Ok(self.veil.clone()) };
        let secrets: Vec<String> = sql::from_json(secrets)?;
        Ok(Veil { redactor: Some(redactor.knowing(secrets)), masker: self.veil.masker.clone() })
    }
}

impl Deref for View {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Veil {
    /// One that hides any secret by its shape, and `secrets` by their value.
    pub(crate) fn knowing(secrets: Vec<String>) -> Self {
        Self { redactor: Some(Redactor::default().knowing(secrets)), masker: None }
    }

    /// Call it before anything is cut from the text, since half of a secret cannot be recognised.
    pub fn shown(&self, mut text: String) -> String {
        self.apply(&mut text);
        text
    }

    pub fn apply(&self, text: &mut String) {
        if let Some(masker) = &self.masker {
            masker.mask_text(text);
        }
        if let Some(redactor) = &self.redactor {
            redactor.apply(text);
        }
    }

    pub fn apply_to_change(&self, change: &mut Change) {
        match change {
            Change::Write { content: text } | Change::Patch { diff: text } => self.apply(text),
            Change::Replace { old, new } => {
                self.apply(old);
                self.apply(new);
            }
            Change::Delete => {}
        }
    }

    pub fn hides_anything(&self) -> bool {
        self.redactor.is_some() || self.masker.is_some()
    }

    pub fn is_redacting(&self) -> bool {
        self.redactor.is_some()
    }
}
