//! Times in the machine's zone and the page's language.

use recall_config::dates;
use recall_model::{HOUR, MINUTE, Millis};

use crate::Language;

/// The time of day for today, else the date, with its year if that is not this one.
pub fn short(at: Millis, language: Language) -> String {
    let is_today = dates::local(at).date() == dates::local(dates::now()).date();
    if is_today { dates::local(at).strftime("%H:%M").to_string() } else { date(at, language) }
}

pub fn full(at: Millis, language: Language) -> String {
    format!("{} {}", date(at, language), dates::local(at).strftime("%H:%M"))
}

fn date(at: Millis, language: Language) -> String {
    let (then, now) = (dates::local(at), dates::local(dates::now()));
    then.strftime(&language.t(if then.year() == now.year() { "time.date" } else { "time.date_with_year" })).to_string()
}

/// `None` for less than a second.
pub fn duration(length: Millis, language: Language) -> Option<String> {
    let (key, count) = match length {
        ..1000 => return None,
        1000..MINUTE => ("time.seconds", length / 1000),
        _ if length < 2 * HOUR => ("time.minutes", length / MINUTE),
        _ => ("time.hours", length / HOUR),
    };
    Some(language.with(key, &[("n", &count.to_string())]))
}

/// Whether something that last moved at `at` is probably still running.
pub fn is_recent(at: Millis) -> bool {
    (dates::now() - at).abs() < MINUTE
}
