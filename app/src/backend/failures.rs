//! Explains failures in the page's language.

use recall_setup::health::Problem;
use recall_store::Error;

use crate::{Language, data::Failure};

pub fn of_error(error: &Error, language: Language) -> Failure {
    match error {
        Error::NotFound(_) => Failure::worded("failure.not_found", language),
        Error::Ambiguous { .. } => Failure::worded("failure.ambiguous", language),
        Error::Config(recall_config::Error::Settings { .. }) => of_problem(&Problem::of_error(error), language),
        _ if error.is_corruption() => Failure::worded("failure.damaged_index", language),
        Error::Refused { problem, hint } if language == Language::English => {
            Failure { message: sentence(problem), hint: hint.clone(), cause: String::new() }
        }
        Error::Refused { problem, hint } => Failure {
            message: language.t("failure.other"),
            hint: String::new(),
            cause: format!("{} {hint}", sentence(problem)),
        },
        _ => {
            let cause = format!("{} {}", sentence(&error.to_string()), error.hint().unwrap_or_default());
            Failure { cause, ..Failure::worded("failure.other", language) }
        }
    }
}

pub fn of_problem(problem: &Problem, language: Language) -> Failure {
    let tag = language.tag();
    Failure {
        message: problem.headline(tag),
        hint: problem.fix(tag),
        cause: problem.cause().unwrap_or_default().to_owned(),
    }
}

/// An error's text is written to follow "Error:".
fn sentence(text: &str) -> String {
    let mut sentence = text.trim_end_matches('.').to_owned() + ".";
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}
