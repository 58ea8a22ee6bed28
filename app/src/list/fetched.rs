//! The rows that have been fetched, out of any number.

use std::collections::BTreeMap;

use super::{PAGE_ROWS, heights::Heights, place::Place};
use crate::data::{Listing, Row};

#[derive(Clone, Debug, PartialEq)]
pub struct Fetched {
    /// The latest answer, without its rows.
    pub facts: Listing,
    /// By the number of each one's first row.
    pub pages: BTreeMap<usize, Vec<Row>>,
    pub heights: Heights,
    is_search: bool,
}

impl Fetched {
    pub fn new(mut first: Listing, is_search: bool) -> Self {
        let rows = std::mem::take(&mut first.rows);
        let offset = first.offset;
        let mut fetched = Self { facts: first, pages: BTreeMap::new(), heights: Heights::new(is_search), is_search };
        fetched.insert(offset, rows);
        fetched
    }

    pub fn add(&mut self, listing: Listing) {
        // A search counts only as far as it has been read.
        if !listing.has_more {
            self.set_total(listing.total);
        } else if self.facts.has_more {
            self.facts.total = self.facts.total.max(listing.total);
        }
        self.insert(listing.offset, listing.rows);
    }

    fn insert(&mut self, offset: usize, rows: Vec<Row>) {
        if self.is_search && (1..PAGE_ROWS).contains(&rows.len()) {
            self.set_total(offset + rows.len());
        }
        let day_starts = (offset..).zip(&rows).filter(|(_, row)| row.starts_day);
        self.heights.day_starts.extend(day_starts.map(|(number, _)| number));
        self.pages.insert(offset, rows);
    }

    pub fn set_total(&mut self, total: usize) {
        self.facts.total = total;
        self.facts.has_more = false;
    }

    /// With one more than was counted, scrolling to the end asks for the next page.
    pub fn row_count(&self) -> usize {
        self.facts.total + usize::from(self.facts.has_more)
    }

    pub fn row(&self, number: usize) -> Option<&Row> {
        self.pages.get(&page_of(number))?.get(number % PAGE_ROWS)
    }

    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Row)> {
        self.pages.iter().flat_map(|(offset, rows)| (*offset..).zip(rows))
    }

    /// Of row `number`, when the list is scrolled by `scroll` pixels.
    pub fn place_of(&self, number: usize, scroll: usize) -> Place {
        let row = self.row(number);
        Place {
            id: row.map(|row| row.id.clone()).unwrap_or_default(),
            at: row.map(|row| row.at),
            number,
            pixels_past: scroll as isize - self.heights.top_of(number) as isize,
        }
    }

    /// How far to scroll for the first of `places` that is still here to be where it was.
    /// If none is, the first is taken to have moved by `likely_shift` rows.
    pub fn scroll_keeping(&self, places: &[Place], likely_shift: isize) -> usize {
        // A session that has moved on has left its place for the top.
        let number_now = |place: &Place| {
            let (number, _) = self.numbered().find(|(_, row)| row.id == place.id && Some(row.at) == place.at)?;
            Some(number)
        };
        let found = places.iter().find_map(|place| Some((number_now(place)?, place)));
        let guessed = places.first().map(|place| (place.number.saturating_add_signed(likely_shift), place));
        let Some((number, place)) = found.or(guessed) else { return 0 };
        self.heights.top_of(number.min(self.row_count())).saturating_add_signed(place.pixels_past)
    }
}

pub fn page_of(row: usize) -> usize {
    row - row % PAGE_ROWS
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An upper-case letter starts a day.
    fn fetched(ids: &str) -> Fetched {
        let row = |id: char| Row { id: id.to_lowercase().to_string(), starts_day: id.is_uppercase(), ..Row::default() };
        Fetched::new(Listing { rows: ids.chars().map(row).collect(), total: ids.len(), ..Listing::default() }, false)
    }

    #[test]
    fn the_rows_in_sight_stay_put_wherever_others_come_or_go() {
        let before = fetched("Abcdef");
        let scroll = before.heights.top_of(2) + 10;
        let places = [before.place_of(2, scroll), before.place_of(3, scroll)];
        let d_on_screen = |list: &Fetched, scroll: usize| {
            let (number, _) = list.numbered().find(|(_, row)| row.id == "d").unwrap();
            list.heights.top_of(number) - scroll
        };
        for ids in ["Abcdefxyz", "XyAbcdef", "Bcdef", "Abdef", "AbCdef"] {
            let after = fetched(ids);
            assert_eq!(d_on_screen(&after, after.scroll_keeping(&places, 0)), d_on_screen(&before, scroll), "{ids}");
        }
    }
}
