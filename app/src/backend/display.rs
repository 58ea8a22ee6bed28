//! Small pieces of text that several pages show.

use recall_model::{
    TurnSummary,
    text::{one_line, printable, size},
};

use super::time;
use crate::{Language, page_data::Figure};

/// At most `chars` of `text`, on one line, and safe to show.
pub fn short_line(text: &str, chars: usize) -> String {
    printable(&one_line(text, chars)).into_owned()
}

/// Facts side by side, safe to show.
pub fn fact_line(facts: &[String]) -> String {
    printable(&facts.join(" · ")).into_owned()
}

/// Such as `950`, `12K`, `7.5M` or `2B`.
pub fn rounded(count: i64) -> String {
    // It is rounded like a size in bytes, whose giga is a count's billion.
    let as_size = size(count as u64);
    as_size.replace([' ', 'B'], "").replace('G', "B")
}

pub fn token_count(tokens: i64, language: Language) -> String {
    language.with("turn.tokens", &[("n", &rounded(tokens))])
}

pub fn figure(label_key: &str, value: String, language: Language) -> Figure {
    Figure { label: language.t(label_key), value }
}

/// Its project, its agent and its time.
pub fn origin(turn: &TurnSummary, language: Language) -> String {
    let mut facts = vec![turn.project_name.clone(), turn.agent.title().to_owned(), time::full(turn.at, language)];
    facts.retain(|fact| !fact.is_empty());
    fact_line(&facts)
}

/// What stands for a turn in a list, on one line.
pub(super) fn caption(turn: &TurnSummary, chars: usize, language: Language) -> String {
    if !turn.prompt.trim().is_empty() {
        return short_line(&turn.prompt, chars);
    }
    language.t(if turn.has_prompt { "step.image" } else { "turn.no_prompt" })
}

/// The same, for a list that has nowhere else to say that a turn was rewound.
pub(super) fn marked_caption(turn: &TurnSummary, chars: usize, language: Language) -> String {
    let caption = caption(turn, chars, language);
    if turn.rewound { format!("({}) {caption}", language.t("turn.rewound")) } else { caption }
}
