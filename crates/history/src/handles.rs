//! The two handles through which text leaves. Each judges by the settings as they were when it was made.

use std::ops::Deref;

use recall_config::own_secrets;
use recall_store::{Reader, Result, View};

/// Either handle. Take this where a person has chosen between the two.
#[derive(Clone)]
pub struct History(View);

/// For all that goes to an agent or a service. It gives no secret, and no text that was edited out.
#[derive(Clone)]
pub struct Redacted(History);

/// For the app's reader, `--raw`, and what must know the very bytes.
#[derive(Clone)]
pub struct Verbatim(History);

impl Redacted {
    pub fn of(reader: &Reader) -> Result<Self> {
        let redactor = own_secrets::redactor(&reader.locations);
        Ok(Self(History(View::new(reader, Some(redactor))?)))
    }
}

impl Verbatim {
    pub fn of(reader: &Reader) -> Result<Self> {
        Ok(Self(History(View::new(reader, None)?)))
    }

    /// Also shows what was kept of a project before it was excluded. For erasing, and for counting that.
    pub fn with_excluded(reader: &Reader) -> Self {
        Self(History(View::of_everything(reader)))
    }
}

impl From<Redacted> for History {
    fn from(redacted: Redacted) -> Self {
        redacted.0
    }
}

impl From<Verbatim> for History {
    fn from(verbatim: Verbatim) -> Self {
        verbatim.0
    }
}

impl Deref for History {
    type Target = View;

    fn deref(&self) -> &View {
        &self.0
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
