//! The words of the health checks, which live in `locales/`.

use std::sync::LazyLock;

use recall_model::Words;

static ENGLISH: LazyLock<Words> = LazyLock::new(|| Words::parse(include_str!("../locales/en.toml")));
static KOREAN: LazyLock<Words> = LazyLock::new(|| Words::parse(include_str!("../locales/ko.toml")));

/// `language` is a tag such as `ko` or `ko-KR`. A language that Recall does not speak gets English.
pub(crate) fn words_in(language: &str) -> &'static Words {
    match language.split('-').next() {
        Some("ko") => &KOREAN,
        _ => &ENGLISH,
    }
}
