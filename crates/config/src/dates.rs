//! Dates as people type them, and times as JSON holds them.

use jiff::{Timestamp, ToSpan, ZonedDateTime, civil::Date};
use recall_model::Millis;

/// `3d` and `3w` take a number below this.
const COUNT_LIMIT: u16 = 10_000;

/// The time that a typed date stands for. `end` is the first instant after it.
struct Period {
    start: Millis,
    end: Millis,
}

pub fn now() -> Millis {
    Timestamp::now().as_millisecond()
}

pub fn timestamp(at: Millis) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or_default()
}

pub fn rfc3339(at: Millis) -> String {
    format!("{:.3}", timestamp(at))
}

pub fn local(at: Millis) -> ZonedDateTime {
    timestamp(at).to_zoned_datetime(jiff::tz::TimeZone::system())
}

/// The first instant that `--since` includes.
pub fn since(text: &str) -> Result<Millis, String> {
    start(text, &ZonedDateTime::now())
}

/// The first instant of the last `count` days, of which today is one.
pub fn last_days(count: u32) -> Millis {
    start_of_last_days(count, &ZonedDateTime::now())
}

fn start(text: &str, now: &ZonedDateTime) -> Result<Millis, String> {
    match days_back(&text.trim().to_lowercase()) {
        Some(count) => Ok(start_of_last_days(count.unsigned_abs(), now)),
        None => period(text, now).map(|period| period.start),
    }
}

/// A count that leads to before the calendar's start leaves nothing out.
fn start_of_last_days(count: u32, now: &ZonedDateTime) -> Millis {
    let before_today = jiff::Span::new().try_days(count.saturating_sub(1));
    let first_day = before_today.and_then(|days| now.date().checked_sub(days));
    first_day.ok().and_then(|day| whole_day(day, now)).map_or(0, |period| period.start)
}

/// The first instant that `--until` leaves out: a day is included whole.
pub fn until(text: &str) -> Result<Millis, String> {
    period(text, &ZonedDateTime::now()).map(|period| period.end)
}

fn period(text: &str, now: &ZonedDateTime) -> Result<Period, String> {
    let text = text.trim().to_lowercase();
    if let Some(day) = day(&text, now.date())
        && let Some(period) = whole_day(day, now)
    {
        return Ok(period);
    }

    let Some(instant) = text.parse::<Timestamp>().ok().or_else(|| hours_ago(&text, now)) else {
        return Err(format!("{text:?} is not a date: try 2026-03-01, yesterday, 3d or 12h"));
    };
    let start = instant.as_millisecond();
    Ok(Period { start, end: start + 1 })
}

/// In the time zone of `now`.
fn whole_day(day: Date, now: &ZonedDateTime) -> Option<Period> {
    let start_of = |day: Date| {
        let midnight = day.to_zoned_datetime(now.time_zone().clone()).ok()?;
        Some(midnight.timestamp().as_millisecond())
    };
    let next_day = day.tomorrow().ok()?;
    Some(Period { start: start_of(day)?, end: start_of(next_day)? })
}

fn day(text: &str, today: Date) -> Option<Date> {
    if let Some(days) = days_back(text) {
        return today.checked_sub(days.days()).ok();
    }
    match text.split(['-', '/']).collect::<Vec<_>>()[..] {
        ["today"] => Some(today),
        ["yesterday"] => today.yesterday().ok(),
        [year, month, day] if year.len() == 4 => {
            Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
        }
        _ => None,
    }
}

/// The number of days in `3d` or `3w`.
fn days_back(text: &str) -> Option<i32> {
    let count = |unit: char| text.strip_suffix(unit)?.parse::<u16>().ok().filter(|count| *count < COUNT_LIMIT);
    if let Some(days) = count('d') {
        return Some(i32::from(days));
    }
    let weeks = count('w')?;
    Some(i32::from(weeks) * 7)
}

fn hours_ago(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let hours: u16 = text.strip_suffix('h')?.parse().ok()?;
    now.timestamp().checked_sub(i32::from(hours).hours()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> Result<[String; 2], String> {
        let now: ZonedDateTime = "2026-03-10T08:00:00+09:00[+09:00]".parse().unwrap();
        period(text, &now).map(|period| [period.start, period.end].map(rfc3339))
    }

    #[test]
    fn a_day_runs_from_local_midnight_to_the_next() {
        let ninth = ["2026-03-08T15:00:00.000Z", "2026-03-09T15:00:00.000Z"];
        for text in ["2026-03-09", "2026/3/9", "Yesterday", "1d"] {
            assert_eq!(check(text).unwrap(), ninth, "{text}");
        }
    }

    #[test]
    fn seven_days_are_today_and_the_six_before_it() {
        let now: ZonedDateTime = "2026-03-10T08:00:00+09:00[+09:00]".parse().unwrap();
        for text in ["7d", "1w"] {
            assert_eq!(rfc3339(start(text, &now).unwrap()), "2026-03-03T15:00:00.000Z");
            assert_eq!(check(text).unwrap()[1], "2026-03-03T15:00:00.000Z", "--until must end where --since starts");
        }
    }

    #[test]
    fn instants_are_exact() {
        assert_eq!(check("2h").unwrap()[0], "2026-03-09T21:00:00.000Z");
        assert_eq!(check("2026-03-01T10:00:00Z").unwrap()[0], "2026-03-01T10:00:00.000Z");
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "2026-02-30", "3/9/26", "soon", "-3d", "99999999999d"] {
            assert!(check(text).is_err(), "{text}");
        }
    }
}
