//! Something that keeps Recall from capturing, in words that say how to fix it.

use std::collections::BTreeMap;

use recall_model::text::{one_line, printable};
use recall_store::Error;
use serde::{Deserialize, Serialize};

use crate::words::words_in;

const MAX_VALUE_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: Code,
    /// What stands for each `%{name}` in its message and its fix.
    values: BTreeMap<String, String>,
}

/// In snake case, each names its message and its fix in the locale files, and is the `code` of `doctor --json`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    CannotSave,
    DiskLow,
    SpoolBacklog,
    SpoolUnreadable,
    SweeperStopped,
    SweeperFailing,
    StaleCopy,
    IndexStale,
    HookMissing,
    AgentSettingsBroken,
    HookMoved,
    HookFailing,
    ServiceMoved,
    OtherCopy,
    HooksDisabled,
    PromptsUnjoined,
    UnknownLines,
    UnreadableFiles,
    ArchiveDamaged,
    BadConfig,
    LibraryNewer,
    LibraryDamaged,
    StoreFailing,
    SyncFailing,
}

impl Problem {
    pub fn new<const N: usize>(code: Code, values: [(&str, String); N]) -> Self {
        let mut shown = BTreeMap::new();
        for (name, value) in values {
            let line = one_line(&value, MAX_VALUE_CHARS);
            shown.insert(name.to_owned(), printable(&line).into_owned());
        }
        Self { code, values: shown }
    }

    /// For a store that could not be opened or swept.
    pub fn of_error(error: &Error) -> Self {
        let code = match error {
            Error::NewerLibrary { .. } => Code::LibraryNewer,
            Error::DamagedLibrary { .. } => Code::LibraryDamaged,
            Error::Config(recall_config::Error::Settings { .. }) => Code::BadConfig,
            _ => Code::StoreFailing,
        };
        Self::new(code, [("cause", error.to_string())])
    }

    /// The headline, and then the cause.
    pub fn message(&self, language: &str) -> String {
        let headline = self.headline(language);
        match self.cause() {
            Some(cause) => format!("{}: {}.", headline.trim_end_matches('.'), cause.trim_end_matches('.')),
            None => headline,
        }
    }

    pub fn headline(&self, language: &str) -> String {
        self.text("message", language)
    }

    /// As another program or the system told it, which is in English.
    pub fn cause(&self) -> Option<&str> {
        self.values.get("cause").map(String::as_str)
    }

    pub fn fix(&self, language: &str) -> String {
        self.text("fix", language)
    }

    fn text(&self, part: &str, language: &str) -> String {
        let key = format!("{}.{part}", self.code);
        let values: Vec<_> = self.values.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        words_in(language).text(&key, &values)
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_code_has_a_message_and_a_fix_in_each_language() {
        for code in Code::VARIANTS {
            let problem = Problem::new(*code, []);
            let texts = [problem.message("en"), problem.message("ko"), problem.fix("en"), problem.fix("ko")];
            assert!(texts.iter().all(|text| !text.contains(&format!("{code}."))), "{texts:?}");
            assert_ne!(texts[0], texts[1]);
        }
    }
}
