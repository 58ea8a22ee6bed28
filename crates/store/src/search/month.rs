//! A month that a question names, as in "what did we change in March". It favours turns from then.

use recall_config::dates;
use recall_model::{DAY, Millis};

use super::query::{Query, Term};

const NAMES: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// What happened in a month is often talked about just after it.
const AFTERMATH: Millis = 7 * DAY;
const LAST_DAY: i16 = 31;

#[derive(Clone, Debug, PartialEq)]
pub struct Month {
    number: i8,
    year: Option<i16>,
    /// The terms that spell it.
    pub terms: std::ops::Range<usize>,
}

impl Query {
    pub(super) fn month(&self) -> Option<Month> {
        Month::named_in(&self.terms)
    }
}

impl Month {
    pub fn named_in(terms: &[Term]) -> Option<Self> {
        (0..terms.len()).find_map(|at| Self::named_at(terms, at))
    }

    /// "May" and "march" are also plain words, so a name needs a number beside it, or a preposition.
    fn named_at(terms: &[Term], at: usize) -> Option<Self> {
        let name = word_at(terms, at);
        let number = NAMES.iter().position(|known| *known == name)? as i8 + 1;

        // There may be one number before the name, and two after it.
        let before = if at > 0 { word_at(terms, at - 1) } else { "" };
        let start = if day_or_year(before).is_some() { at - 1 } else { at };
        let numbers_after = (at + 1..at + 3).map_while(|next| day_or_year(word_at(terms, next))).count();
        let span = start..at + 1 + numbers_after;
        if span.len() == 1 && !matches!(before, "in" | "of" | "during") {
            return None;
        }

        let year = span.clone().filter_map(|at| day_or_year(word_at(terms, at))).find(|number| *number > LAST_DAY);
        Some(Self { number, year, terms: span })
    }

    pub fn holds(&self, at: Millis) -> bool {
        self.contains(at) || self.contains(at - AFTERMATH)
    }

    fn contains(&self, at: Millis) -> bool {
        let time = dates::local(at);
        time.month() == self.number && self.year.is_none_or(|year| year == time.year())
    }
}

/// Empty for a quoted term, and past the end.
fn word_at(terms: &[Term], at: usize) -> &str {
    match terms.get(at) {
        Some(term) if !term.is_quoted => &term.last_word,
        _ => "",
    }
}

/// It may end as "1st", "2nd", "3rd" and "4th" do.
fn day_or_year(word: &str) -> Option<i16> {
    let digits = word.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
    let number: i16 = digits.parse().ok()?;
    matches!(number, 1..=LAST_DAY | 1970..=2200).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::super::Query;

    #[test]
    fn a_month_needs_a_number_or_a_preposition() {
        let month = |text| Query::of_prose(text).month().map(|month| (month.number, month.year, month.terms));
        assert_eq!(month("the outage on 3rd May, 2026?"), Some((5, Some(2026), 3..6)));
        assert_eq!(month("what broke in March"), Some((3, None, 3..4)));
        assert_eq!(month("may we march on"), None);
    }
}
