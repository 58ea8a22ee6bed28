//! The interface's words, which live in `locales/`.

use std::sync::LazyLock;

use leptos::prelude::use_context;
use recall_model::{Words, text::grouped};

static ENGLISH: LazyLock<Words> = LazyLock::new(|| Words::parse(include_str!("../locales/en.toml")));
static KOREAN: LazyLock<Words> = LazyLock::new(|| Words::parse(include_str!("../locales/ko.toml")));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Korean,
}

impl Language {
    /// The first language in a list such as `ko-KR,en;q=0.8` that Recall speaks.
    pub fn from_tags(tags: &str) -> Self {
        tags.split(',').find_map(Self::from_tag).unwrap_or_default()
    }

    fn from_tag(tag: &str) -> Option<Self> {
        let code = tag.trim().split(['-', ';']).next()?;
        [Self::English, Self::Korean].into_iter().find(|language| language.tag() == code)
    }

    pub fn tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Korean => "ko",
        }
    }

    /// The text that `key` has in this language.
    pub fn t(self, key: &str) -> String {
        self.with(key, &[])
    }

    /// The text of `key`, with each `%{name}` in it replaced by its value.
    pub fn with(self, key: &str, values: &[(&str, &str)]) -> String {
        match self {
            Self::English => ENGLISH.text(key, values),
            Self::Korean => KOREAN.text(key, values),
        }
    }

    /// Such as `51–100 of 141`.
    pub fn range(self, first: usize, last: usize, total: usize) -> String {
        let [first, last, total] = [first, last, total].map(|number| grouped(number as i64));
        self.with("app.range", &[("first", &first), ("last", &last), ("total", &total)])
    }

    /// For a key with `one` and `other` forms.
    pub fn count(self, key: &str, count: usize) -> String {
        let form = if count == 1 { "one" } else { "other" };
        self.with(&format!("{key}.{form}"), &[("n", &grouped(count as i64))])
    }
}

/// The page's language. It changes only by loading the page again.
pub fn language() -> Language {
    use_context().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Each key, with the names of its placeholders.
    fn keys(locale: &str) -> BTreeMap<String, Vec<&str>> {
        let mut keys = BTreeMap::new();
        let mut section = "";
        for line in locale.lines() {
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end_matches(']');
            } else if let Some((key, text)) = line.split_once(" = ") {
                let mut names: Vec<_> = text.split("%{").skip(1).filter_map(|rest| rest.split('}').next()).collect();
                names.sort();
                keys.insert(format!("{section}.{key}"), names);
            }
        }
        keys
    }

    #[test]
    fn korean_has_every_word_that_english_has() {
        assert_eq!(keys(include_str!("../locales/en.toml")), keys(include_str!("../locales/ko.toml")));
    }

    #[test]
    fn the_browsers_first_known_language_wins() {
        assert_eq!(Language::from_tags("fr, ko-KR;q=0.9, en;q=0.8"), Language::Korean);
        assert_eq!(Language::from_tags("kok, de"), Language::English);
    }
}
