//! The chart by day or by month, and the calendar.

use jiff::{ToSpan, civil::Date};
use recall_insight::usage::{Figures, Group};

use super::{Charts, UnscaledBar, scaled};
use crate::{
    backend::time,
    page_data::usage::{Bar, Calendar, Timeline, Week},
    route::{ListQuery, Span},
};

const FEWEST_DAYS: i32 = 7;
/// A longer period is charted by month, unless days are asked for.
const FITTING_DAYS: i32 = 92;
/// With more than this, the bars that would be empty are left out.
const MOST_BARS: usize = 400;
/// 52 whole weeks, which come before the latest one.
const CALENDAR_DAYS: i32 = 364;

impl Charts<'_> {
    pub(super) fn timeline(&self) -> Option<Timeline> {
        let first = self.days().next()?;
        let last = self.days().last()?;
        let is_by_month = match self.asked.viewing.span {
            Span::Fitting => first.saturating_add(FITTING_DAYS.days()) <= last,
            Span::Day => false,
            Span::Month => true,
        };

        let (mut starts, groups) = if is_by_month {
            (dates(first.first_of_month().series(1.month()), last), &self.usage.by_month)
        } else {
            let first = first.min(last.saturating_sub((FEWEST_DAYS - 1).days()));
            (dates(first.series(1.day()), last), &self.usage.by_day)
        };
        let mut remarks = Vec::new();
        if starts.len() > MOST_BARS {
            starts = groups.iter().filter_map(|group| first_of(&group.key)).collect();
            remarks.push(self.language.t("usage.gaps_left_out"));
        }

        let bar = |start: Date| if is_by_month { self.month_bar(start) } else { self.day_bar(start) };
        let bars: Vec<UnscaledBar> = starts.into_iter().map(bar).collect();
        remarks.push(self.overlap(&bars));
        let tallest = bars.iter().max_by(|a, b| a.amount.total_cmp(&b.amount))?;
        let most = self.language.with("usage.most", &[("n", &tallest.value), ("when", &tallest.label)]);
        let axis = [bars.first()?.label.clone(), most, bars.last()?.label.clone()];
        Some(Timeline { is_by_month, bars: scaled(bars), axis, remark: remarks.join(" ").trim().to_owned() })
    }

    pub(super) fn calendar(&self) -> Option<Calendar> {
        let last = self.days().filter(|day| *day <= time::today()).last()?;
        let days_since_monday = i32::from(last.weekday().to_monday_zero_offset());
        let first_monday = last.checked_sub((CALENDAR_DAYS + days_since_monday).days()).ok()?;
        let days = dates(first_monday.series(1.day()), last);
        let bars = scaled(days.into_iter().map(|day| self.day_bar(day)).collect());

        let mondays = first_monday.series(7.days());
        let weeks = bars.chunks(7).zip(mondays).map(|(days, monday)| self.week(monday, days)).collect();
        let left_out = self.days().filter(|day| !(first_monday..=last).contains(day)).count();
        let remark = if left_out > 0 { self.language.count("usage.days_left_out", left_out) } else { String::new() };
        Some(Calendar { weeks, remark })
    }

    /// Those with any figures, oldest first.
    fn days(&self) -> impl Iterator<Item = Date> {
        self.usage.by_day.iter().filter_map(|day| day.key.parse().ok())
    }

    fn week(&self, monday: Date, days: &[Bar]) -> Week {
        let is_first_of_month = monday.day() <= 7;
        let month_format = self.language.t("time.month");
        let month = if is_first_of_month { monday.strftime(&month_format).to_string() } else { String::new() };
        let if_it_has_turns = |day: &Bar| if day.href.is_empty() { None } else { Some(day.clone()) };
        Week { month, days: days.iter().map(if_it_has_turns).collect() }
    }

    fn day_bar(&self, day: Date) -> UnscaledBar {
        let label = day.strftime(&self.language.t("time.date_with_year")).to_string();
        self.period_bar(&self.usage.by_day, &day.to_string(), label)
    }

    fn month_bar(&self, first: Date) -> UnscaledBar {
        self.period_bar(&self.usage.by_month, &first.strftime("%Y-%m").to_string(), self.month_name(first))
    }

    /// One with no figures gets no link.
    fn period_bar(&self, groups: &[Group], key: &str, label: String) -> UnscaledBar {
        match groups.binary_search_by(|group| group.key.as_str().cmp(key)) {
            Ok(found) => self.bar(&groups[found].figures, label, self.list_href(|list| self.narrow_to(key, list))),
            Err(_) => self.bar(&Figures::default(), label, String::new()),
        }
    }

    pub(super) fn month_name(&self, first: Date) -> String {
        first.strftime(&self.language.t("time.month_with_year")).to_string()
    }

    /// To those days of a day or a month that have figures, so that it stays inside the period that was asked for.
    pub(super) fn narrow_to(&self, key: &str, list: &mut ListQuery) {
        let days: Vec<&String> =
            self.usage.by_day.iter().map(|day| &day.key).filter(|day| day.starts_with(key)).collect();
        if let Some((first, last)) = days.first().zip(days.last()) {
            list.since.clone_from(first);
            list.until.clone_from(last);
        }
    }
}

/// The day that a day's or a month's key starts on.
pub fn first_of(key: &str) -> Option<Date> {
    key.parse().or_else(|_| format!("{key}-01").parse()).ok()
}

/// Up to `last`, but at most one more than can be charted.
fn dates(series: impl Iterator<Item = Date>, last: Date) -> Vec<Date> {
    series.take_while(|date| *date <= last).take(MOST_BARS + 1).collect()
}
