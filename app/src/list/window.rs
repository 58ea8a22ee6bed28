//! Holds the rows near those in sight, out of any number, and keeps them up to date.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use leptos::prelude::*;

use super::PAGE_ROWS;
use crate::{
    api,
    data::{Listing, Row},
    live::{Live, live},
    route::{ListQuery, View},
};

/// How many rows are drawn above the first one in sight.
const ROWS_ABOVE: usize = 10;
/// A page further than this from those in sight is dropped.
const KEPT_ROWS: usize = 2 * PAGE_ROWS;

/// A page is known by the number of its first row.
#[derive(Clone, Copy)]
pub struct RowWindow {
    /// The latest answer, without its rows. Its total leaves out the rows that are held back.
    pub facts: RwSignal<Listing>,
    /// The first row in sight.
    pub top: RwSignal<usize>,
    /// How many new rows are held back, so that a scrolled list does not move.
    pub held_back: RwSignal<usize>,
    live: Live,
    query: StoredValue<ListQuery>,
    pages: RwSignal<BTreeMap<usize, Vec<Row>>>,
    /// The pages that have arrived or are on their way.
    asked: StoredValue<BTreeSet<usize>>,
}

impl RowWindow {
    pub fn new(query: ListQuery, mut first: Listing) -> Self {
        let offset = first.offset;
        let rows = std::mem::take(&mut first.rows);
        Self {
            facts: RwSignal::new(first),
            top: RwSignal::new(offset),
            held_back: RwSignal::new(0),
            live: live(),
            query: StoredValue::new(query),
            pages: RwSignal::new(BTreeMap::from([(offset, rows)])),
            asked: StoredValue::new(BTreeSet::from([offset])),
        }
    }

    /// The numbers of the rows to draw.
    pub fn shown(self) -> Range<usize> {
        let rows_above = if self.live.is_hydrated.get() { ROWS_ABOVE } else { 0 };
        let start = self.top.get().saturating_sub(rows_above);
        let end = (start + PAGE_ROWS).min(self.facts.read().total);
        start..end
    }

    /// `None` until its page has arrived.
    pub fn row(self, number: usize) -> Option<Row> {
        let pages = self.pages.read();
        let page = pages.get(&page_of(number))?;
        page.get(number % PAGE_ROWS).cloned()
    }

    /// Asks for the pages in sight, and drops those far from them.
    pub fn load_missing(self) {
        let shown = self.pages_shown();
        let is_near = |page: &usize| shown.iter().any(|shown| shown.abs_diff(*page) <= KEPT_ROWS);
        self.asked.write_value().retain(is_near);
        self.pages.write_untracked().retain(|page, _| is_near(page));
        for page in shown {
            let is_new = self.asked.write_value().insert(page);
            if is_new {
                self.load_page(page);
            }
        }
    }

    /// Fetches the rows in sight again. Gives up, with `None`, if a call fails or the list is gone.
    pub async fn refresh(self, is_scrolled: bool) -> Option<()> {
        let mut first = self.fetch(0).await?;
        let before = self.facts.try_get_untracked()?;
        let first_rows = std::mem::take(&mut first.rows);
        let held_back = if is_scrolled && !before.has_more { first.total.saturating_sub(before.total) } else { 0 };
        if is_scrolled && !self.is_in_fixed_order() {
            self.held_back.set(held_back);
            return Some(());
        }

        let mut pages = BTreeMap::new();
        if held_back == 0 {
            pages.insert(0, first_rows);
        }
        for page in untrack(|| self.pages_shown()) {
            let offset = page + held_back;
            if offset > 0 {
                let listing = self.fetch(offset).await?;
                pages.insert(page, listing.rows);
            }
        }
        if self.is_gone() {
            return None;
        }
        self.asked.set_value(pages.keys().copied().collect());
        self.pages.set(pages);
        self.held_back.set(held_back);
        self.facts.set(Listing { total: first.total - held_back, ..first });
        Some(())
    }

    /// Whether another list has taken this one's place.
    fn is_gone(self) -> bool {
        self.query.is_disposed()
    }

    /// New hits could rank anywhere, and so could a session that has become active.
    fn is_in_fixed_order(self) -> bool {
        self.query.with_value(|query| query.q.is_empty() && query.view != View::Sessions)
    }

    fn pages_shown(self) -> BTreeSet<usize> {
        let shown = self.shown();
        let last_row = shown.end.saturating_sub(1).max(shown.start);
        BTreeSet::from([page_of(shown.start), page_of(last_row)])
    }

    fn load_page(self, page: usize) {
        let held_back = self.held_back.get_untracked();
        self.live.call(api::listing(self.query.get_value(), page + held_back), move |listing| {
            // Otherwise a refresh has numbered the rows anew meanwhile, and has asked for its own pages.
            if self.held_back.try_get_untracked() == Some(held_back) {
                self.add_page(page, listing);
            }
        });
    }

    fn add_page(self, page: usize, listing: Listing) {
        let Listing { rows, total, has_more, .. } = listing;
        self.pages.write().insert(page, rows);
        // A search counts only as far as it has been read.
        let counts_further = self.facts.with_untracked(|facts| facts.has_more && total >= facts.total);
        if counts_further {
            self.facts.update(|facts| {
                facts.total = total;
                facts.has_more = has_more;
            });
        }
    }

    async fn fetch(self, offset: usize) -> Option<Listing> {
        let query = self.query.try_get_value()?;
        let answer = api::listing(query, offset).await.ok()?;
        answer.ok()
    }
}

fn page_of(row: usize) -> usize {
    row - row % PAGE_ROWS
}
