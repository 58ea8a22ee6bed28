//! Times in the machine's zone and the page's language.

use jiff::civil::Date;
use recall_config::dates;
use recall_model::{HOUR, MINUTE, Millis};
use recall_store::Reader;

use crate::Language;

const SECOND: Millis = 1000;
/// Whatever has moved within this time is taken to be running.
const RUNNING_TIME: Millis = MINUTE;
const CLOCK_TICK: Millis = 10 * SECOND;

/// The time of day for today, else the date, with its year if that is not this one.
pub fn short(at: Millis, language: Language) -> String {
    if day_of(at) == today() { time_of_day(at) } else { date(day_of(at), language) }
}

pub fn full(at: Millis, language: Language) -> String {
    format!("{} {}", date(day_of(at), language), time_of_day(at))
}

pub fn time_of_day(at: Millis) -> String {
    dates::local(at).strftime("%H:%M").to_string()
}

pub fn day_of(at: Millis) -> Date {
    dates::local(at).date()
}

pub fn today() -> Date {
    day_of(dates::now())
}

pub fn date(day: Date, language: Language) -> String {
    let format = language.t(if day.year() == today().year() { "time.date" } else { "time.date_with_year" });
    day.strftime(&format).to_string()
}

/// Such as `Yesterday`, or `Mon 4 May`.
pub fn day_name(day: Date, language: Language) -> String {
    if day == today() {
        return language.t("time.today");
    }
    if day.tomorrow().is_ok_and(|next| next == today()) {
        return language.t("time.yesterday");
    }
    let weekdays = language.t("time.weekdays");
    let weekday = weekdays.split(' ').nth(day.weekday().to_monday_zero_offset() as usize).unwrap_or_default();
    language.with("time.day", &[("weekday", weekday), ("date", &date(day, language))])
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
    (dates::now() - at).abs() < RUNNING_TIME
}

/// Differs whenever time alone may have changed a page: each day, and often while anything is shown as running.
pub async fn clock(reader: &Reader) -> String {
    let now = dates::now();
    let is_running = reader.was_active_between(now - RUNNING_TIME, now + RUNNING_TIME).await.unwrap_or(false);
    if is_running { (now / CLOCK_TICK).to_string() } else { today().to_string() }
}
