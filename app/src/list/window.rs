//! Fetches the rows near those in sight, and keeps them up to date without moving them.

use std::{collections::BTreeSet, ops::Range, time::Duration};

use leptos::prelude::*;
use recall_model::Millis;
use wasm_bindgen_futures::spawn_local;

use super::{
    PAGE_ROWS,
    fetched::{Fetched, page_of},
    place::{Place, PlaceKeeper},
    scroller::Scroller,
};
use crate::{
    api,
    data::Listing,
    live::{Live, live, set_if_changed},
    route::ListQuery,
    timing::Pause,
};

/// How many rows are drawn above the first one in sight.
const ROWS_ABOVE: usize = 10;
/// Any of this many rows, from the first in sight on, can hold the list's place.
const ANCHOR_ROWS: usize = 10;
/// A page further than this from those in sight is dropped.
const KEPT_ROWS: usize = 2 * PAGE_ROWS;
/// Counting all hits takes longer than finding the first, so it waits for typing to stop.
const COUNT_AFTER: Duration = Duration::from_millis(300);

#[derive(Clone, Copy)]
pub struct RowWindow {
    pub fetched: RwSignal<Fetched>,
    pub scroller: Scroller,
    /// The first row in sight.
    pub top: Memo<usize>,
    /// How many rows are newer than any that the person has had in sight.
    pub unseen: RwSignal<usize>,
    newest_seen: StoredValue<Option<Millis>>,
    query: StoredValue<ListQuery>,
    /// The pages that have arrived or are on their way.
    asked: StoredValue<BTreeSet<usize>>,
    /// Rises when the rows are numbered anew, after which a page that was asked for earlier is of no use.
    numbering: StoredValue<u32>,
    /// Set until the list is back where it was left.
    is_returning: StoredValue<bool>,
    counting: Pause,
    live: Live,
}

impl RowWindow {
    pub fn new(query: ListQuery, first: Listing) -> Self {
        let offset = first.offset;
        let fetched = Fetched::new(first, query.is_search());
        let scroller = Scroller::new(fetched.heights.above(offset));
        let fetched = RwSignal::new(fetched);
        Self {
            fetched,
            scroller,
            top: Memo::new(move |_| fetched.read().heights.row_at(scroller.pixels.get())),
            unseen: RwSignal::new(0),
            newest_seen: StoredValue::new(None),
            query: StoredValue::new(query),
            asked: StoredValue::new(BTreeSet::from([offset])),
            numbering: StoredValue::new(0),
            is_returning: StoredValue::new(false),
            counting: Pause::new(COUNT_AFTER),
            live: live(),
        }
    }

    /// For as long as the calling component lasts.
    pub fn keep_up(self) {
        let keeper: PlaceKeeper = expect_context();
        Effect::new(move || {
            if let Some(place) = keeper.arrive(&self.query.read_value()) {
                self.is_returning.set_value(true);
                spawn_local(self.return_to(place));
            }
            untrack(|| self.count_all_hits());
        });
        Effect::new(move || self.load_missing());
        Effect::new(move || self.note_place());

        let own_changes_seen = StoredValue::new(self.live.own_changes.get_value());
        self.live.on_change(move || async move {
            // A scan reads the whole archive, which is too much to repeat whenever an agent writes a line.
            let own_changes = self.live.own_changes.get_value();
            let is_own = std::mem::replace(&mut *own_changes_seen.write_value(), own_changes) != own_changes;
            let was_scanned = self.fetched.read_untracked().facts.scanned;
            if is_own || !was_scanned {
                self.refresh().await;
            }
        });
    }

    /// The numbers of the rows to draw.
    pub fn shown(self) -> Range<usize> {
        let rows_above = if self.live.is_hydrated.get() { ROWS_ABOVE } else { 0 };
        let start = self.top.get().saturating_sub(rows_above);
        let end = (start + PAGE_ROWS).min(self.fetched.read().row_count());
        start.min(end)..end
    }

    fn note_place(self) {
        let pixels = self.scroller.pixels.get();
        let top = self.top.get();
        let fetched = self.fetched.read();
        if let Some(first) = fetched.row(0).filter(|_| pixels == 0) {
            self.newest_seen.update_value(|newest| *newest = Some(first.at).max(*newest));
            set_if_changed(self.unseen, 0);
        }
        if !self.is_returning.get_value() {
            PlaceKeeper::remember(&self.query.read_value(), (pixels > 0).then(|| fetched.place_of(top, pixels)));
        }
    }

    /// Asks for the pages in sight, and drops those far from them.
    fn load_missing(self) {
        let shown = pages_holding(self.shown());
        let is_near = |page: &usize| shown.iter().any(|shown| shown.abs_diff(*page) <= KEPT_ROWS);
        self.asked.write_value().retain(is_near);
        self.fetched.write_untracked().pages.retain(|page, _| is_near(page));
        for page in shown {
            let is_new = self.asked.write_value().insert(page);
            if is_new {
                self.load_page(page);
            }
        }
    }

    fn load_page(self, page: usize) {
        let numbering = self.numbering.get_value();
        self.live.call(api::listing(self.query.get_value(), page), move |listing: Listing| {
            if self.numbering.try_get_value() == Some(numbering) {
                // Its headings may be above the rows in sight.
                let places = self.places_in_sight();
                self.fetched.update(|fetched| fetched.add(listing));
                self.scroll_keeping(&places, 0);
            }
        });
    }

    /// Empty at the very top, where new rows are meant to push the others down.
    fn places_in_sight(self) -> Vec<Place> {
        let pixels = self.scroller.pixels.get_untracked();
        if pixels == 0 {
            return Vec::new();
        }
        let top = self.top.get_untracked();
        let fetched = self.fetched.read_untracked();
        (top..top + ANCHOR_ROWS).map(|number| fetched.place_of(number, pixels)).collect()
    }

    fn scroll_keeping(self, places: &[Place], likely_shift: isize) {
        let pixels = self.fetched.read_untracked().scroll_keeping(places, likely_shift);
        self.scroller.move_to(pixels);
    }

    async fn return_to(self, place: Place) {
        if let Some((fetched, shift)) = self.fetch_around(Some(&place)).await {
            self.take(fetched, &[place], shift);
        }
        self.is_returning.try_set_value(false);
    }

    /// Gives up, with `None`, if a call fails or the list is gone.
    async fn refresh(self) -> Option<()> {
        let (fetched, shift) = self.fetch_around(self.places_in_sight().first()).await?;
        // The person may have scrolled on meanwhile.
        self.take(fetched, &self.places_in_sight(), shift);

        let is_scrolled = self.scroller.pixels.get_untracked() > 0;
        let newest_seen = self.newest_seen.get_value().filter(|_| is_scrolled && !self.query.read_value().is_search());
        let unseen = self.rows_newer_than(newest_seen?).await?;
        set_if_changed(self.unseen, unseen);
        Some(())
    }

    /// The pages where `place` is likely to be now, and how many rows that is from where it was.
    async fn fetch_around(self, place: Option<&Place>) -> Option<(Fetched, isize)> {
        let is_search = self.query.try_read_value()?.is_search();
        let old_number = place.map_or(0, |place| place.number);
        let number = match place.and_then(|place| place.at) {
            Some(at) if !is_search => self.rows_newer_than(at).await?,
            _ => old_number,
        };

        let start = number.saturating_sub(ROWS_ABOVE);
        let mut pages = pages_holding(start..start + PAGE_ROWS).into_iter();
        let mut fetched = Fetched::new(self.fetch(pages.next()?).await?, is_search);
        for page in pages {
            if page < fetched.row_count() {
                fetched.add(self.fetch(page).await?);
            }
        }
        (!self.query.is_disposed()).then_some((fetched, number as isize - old_number as isize))
    }

    fn take(self, mut fetched: Fetched, places: &[Place], likely_shift: isize) {
        let needs_counting = fetched.facts.has_more;
        let before = self.fetched.read_untracked().facts.clone();
        if needs_counting && !before.has_more {
            fetched.set_total(before.total.max(fetched.facts.total));
        }

        *self.numbering.write_value() += 1;
        self.asked.set_value(fetched.pages.keys().copied().collect());
        self.fetched.set(fetched);
        self.scroll_keeping(places, likely_shift);
        if needs_counting {
            self.count_soon();
        }
    }

    fn count_all_hits(self) {
        if self.fetched.read().facts.has_more {
            self.count_soon();
        }
    }

    fn count_soon(self) {
        let query = self.query.get_value();
        let count = async move {
            if let Ok(Ok(total)) = api::count_hits(query).await {
                self.fetched.try_update(|fetched| fetched.set_total(total));
            }
        };
        self.counting.then(move || spawn_local(count));
    }

    async fn fetch(self, offset: usize) -> Option<Listing> {
        api::listing(self.query.try_get_value()?, offset).await.ok()?.ok()
    }

    async fn rows_newer_than(self, at: Millis) -> Option<usize> {
        api::rows_newer_than(self.query.try_get_value()?, at).await.ok()?.ok()
    }
}

fn pages_holding(rows: Range<usize>) -> BTreeSet<usize> {
    let last_row = rows.end.saturating_sub(1).max(rows.start);
    BTreeSet::from([page_of(rows.start), page_of(last_row)])
}
