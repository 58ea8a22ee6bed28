//! Times in the machine's zone and the page's language.

use recall_config::dates;
use recall_model::{HOUR, MINUTE, Millis};

use crate::Language;

const SECOND: Millis = 1000;

/// The time of day for today, else the date, with its year if that is not this one.
pub fn short(at: Millis, language: Language) -> String {
    let is_today = dates::local(at).date() == dates::local(dates::now()).date();
    if is_today { time_of_day(at) } else { date(at, language) }
}

pub fn full(at: Millis, language: Language) -> String {
    format!("{} {}", date(at, language), time_of_day(at))
}

fn time_of_day(at: Millis) -> String {
    dates::local(at).strftime("%H:%M").to_string()
}

fn date(at: Millis, language: Language) -> String {
    let then = dates::local(at);
    let is_this_year = then.year() == dates::local(dates::now()).year();
    let format = language.t(if is_this_year { "time.date" } else { "time.date_with_year" });
    then.strftime(&format).to_string()
}

/// `None` for less than a second.
pub fn duration(length: Millis, language: Language) -> Option<String> {
    let counted = |key: &str, unit: Millis| language.with(key, &[("n", &(length / unit).to_string())]);
    if length < SECOND {
        None
    } else if length < MINUTE {
        Some(counted("time.seconds", SECOND))
    } else if length < 2 * HOUR {
        Some(counted("time.minutes", MINUTE))
    } else {
        Some(counted("time.hours", HOUR))
    }
}

/// Whether something that last moved at `at` is probably still running.
pub fn is_recent(at: Millis) -> bool {
    (dates::now() - at).abs() < MINUTE
}
