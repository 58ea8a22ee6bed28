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
    /// "May" and "march" are also plain words, so a name needs a number beside it, or a preposition.
    pub fn named_in(terms: &[Term]) -> Option<Self> {
        let word = |at: usize| terms.get(at).filter(|term| !term.is_quoted).map_or("", |term| &term.last_word);
        let numeral = |at: usize| {
            word(at)
                .trim_end_matches(['s', 't', 'n', 'd', 'r', 'h'])
                .parse::<i16>()
                .ok()
                .filter(|number| matches!(number, 1..=31 | 1970..=2200))
        };
        (0..terms.len()).find_map(|at| {
            let number = NAMES.iter().position(|name| *name == word(at))? as i8 + 1;
            let before = at.wrapping_sub(1);
            let span =
                at - usize::from(numeral(before).is_some())..at + 1 + (at + 1..at + 3).map_while(numeral).count();
            let year = span.clone().filter_map(numeral).find(|number| *number > 31);
            (span.len() > 1 || matches!(word(before), "in" | "of" | "during")).then_some(Self {
                number,
                year,
                terms: span,
            })
        })
    }

    pub fn holds(&self, at: Millis) -> bool {
        [at, at - AFTERMATH]
            .map(dates::local)
            .iter()
            .any(|time| time.month() == self.number && self.year.is_none_or(|year| year == time.year()))
    }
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
