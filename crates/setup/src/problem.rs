//! Something that keeps Recall from capturing, in words that say how to fix it.

use std::collections::BTreeMap;

use recall_model::text::{one_line, printable};
use recall_store::Error;
use serde::{Deserialize, Serialize};

// The macro that loads them does not tell Cargo to watch them.
const _: [&str; 2] = [include_str!("../locales/en.toml"), include_str!("../locales/ko.toml")];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Names its message and its fix in the locale files.
    pub code: String,
    values: BTreeMap<String, String>,
}

impl Problem {
    pub fn new<const N: usize>(code: &str, values: [(&str, String); N]) -> Self {
        let values =
            values.into_iter().map(|(name, value)| (name.to_owned(), printable(&one_line(&value, 300)).into_owned()));
        Self { code: code.to_owned(), values: values.collect() }
    }

    /// For a store that could not be opened or swept.
    pub fn of_error(error: &Error) -> Self {
        let code = match error {
            Error::NewerLibrary { .. } => "library_newer",
            Error::DamagedLibrary { .. } => "library_damaged",
            Error::Config(recall_config::Error::Settings { .. }) => "bad_config",
            _ => "store_failing",
        };
        Self::new(code, [("cause", error.to_string())])
    }

    pub fn message(&self, language: &str) -> String {
        self.text("message", language)
    }

    pub fn fix(&self, language: &str) -> String {
        self.text("fix", language)
    }

    fn text(&self, part: &str, language: &str) -> String {
        let key = format!("{}.{part}", self.code);
        let text = rust_i18n::t!(&key, locale = language).into_owned();
        self.values.iter().fold(text, |text, (name, value)| text.replace(&format!("%{{{name}}}"), value))
    }
}
