//! The pages of the list: turns or sessions, filtered or searched.

use std::collections::HashSet;

use recall_history::{Results, Search};
use recall_model::{Filter, Millis, SessionKey, SessionSummary, TurnSummary};
use recall_service::{ExportChoice, Listed, Visit};
use recall_store::{
    Page, Result,
    search::{Manner, Order},
};

use super::{Request, filters::filter, time};
use crate::{
    data::{Listing, Row, Sought},
    list::PAGE_ROWS,
    route::{ListQuery, Route, Sort, View},
};

/// A search must count all of its hits to know that this page is empty.
const PAST_THE_END: Page = Page { offset: u32::MAX as usize, limit: 1 };

/// Every turn of the list that a page's query string describes.
pub async fn listed_turns(visit: &Visit, query: &str) -> Result<ExportChoice> {
    let mut list = Route::parse("/", query).list;
    if list.view == View::Sessions {
        list.view = View::Turns;
    }
    if list.is_search() {
        return Ok(ExportChoice::Listed(search(visit, &list).await?));
    }
    Ok(ExportChoice::All(visit.listing_filter(filter(visit, &list).await?)))
}

async fn search(visit: &Visit, query: &ListQuery) -> Result<Search> {
    let order = match query.sort {
        Sort::Best => Order::Best,
        Sort::Newest => Order::Newest,
    };
    let manner = Manner { order, by_session: query.view == View::Sessions, ..Manner::default() };
    Ok(Search { manner, ..Sought::in_list(query).search(filter(visit, query).await?) })
}

impl Request {
    pub async fn listing(&self, query: &ListQuery, offset: usize) -> Result<Listing> {
        let offset = offset.min(PAST_THE_END.offset);
        if query.is_search() {
            return self.searched(&search(self.visit(), query).await?, offset).await;
        }

        // The row before the page says whether the page's first starts a day.
        let rows_before = offset.min(1);
        let page = Page::new(offset - rows_before, PAGE_ROWS + rows_before);
        let filter = filter(self.visit(), query).await?;
        let (mut rows, total) = match query.view {
            View::Sessions => self.session_rows(filter, page).await?,
            View::Turns | View::Bookmarks | View::Trash => self.turn_rows(filter, page).await?,
        };
        self.head_days(&mut rows);
        let rows = rows.into_iter().skip(rows_before).collect();
        Ok(Listing { offset, rows, total, ..Listing::default() })
    }

    pub async fn count_hits(&self, query: &ListQuery) -> Result<usize> {
        let search = search(self.visit(), query).await?;
        Ok(self.visit().search(&search, PAST_THE_END).await?.total)
    }

    /// A session counts if it has a newer prompt.
    pub async fn rows_newer_than(&self, query: &ListQuery, at: Millis) -> Result<usize> {
        let visit = self.visit();
        let listed = filter(visit, query).await?;
        let newer = Filter { since: listed.since.max(Some(at.saturating_add(1))), ..listed };
        if query.view == View::Sessions {
            return visit.count_sessions(&newer).await;
        }
        visit.count_turns(&visit.listing_filter(newer)).await
    }

    pub async fn empty_turns(&self) -> Result<Vec<Row>> {
        let turns = recall_history::empty_turns(self.visit()).await?;
        Ok(turns.iter().map(|turn| self.turn_row(turn)).collect())
    }

    /// With how many there are on all pages.
    async fn turn_rows(&self, filter: Filter, page: Page) -> Result<(Vec<Row>, usize)> {
        let Listed { items, total, .. } = self.visit().list_turns(filter, page).await?;
        // Only the newest turn of a session can still be running.
        let mut sessions_met = HashSet::new();
        let row = |turn: &TurnSummary| {
            let is_newest = sessions_met.insert(turn.session());
            let row = self.turn_row(turn);
            Row { is_live: row.is_live && is_newest, ..row }
        };
        Ok((items.iter().map(row).collect(), total))
    }

    async fn session_rows(&self, filter: Filter, page: Page) -> Result<(Vec<Row>, usize)> {
        let Listed { items, total, .. } = self.visit().list_sessions(filter, page).await?;
        let keys: Vec<SessionKey> = items.iter().map(SessionSummary::key).collect();
        let work = self.visit().work_of(&keys).await?;
        Ok((items.iter().zip(work).map(|(session, work)| self.session_row(session, work)).collect(), total))
    }

    /// Under its day's heading, a row needs only the time.
    fn head_days(&self, rows: &mut [Row]) {
        let mut day_before = None;
        for row in rows {
            let day = time::day_of(row.at);
            row.starts_day = day_before.replace(day) != Some(day);
            row.day = time::day_name(day, self.language);
            row.when = time::time_of_day(row.at);
        }
    }

    async fn searched(&self, search: &Search, offset: usize) -> Result<Listing> {
        let Results { hits, total, has_more, scanned, corrections } =
            self.visit().search(search, Page::new(offset, PAGE_ROWS)).await?;
        let sought = search.corrected(&corrections);
        let highlighter = sought.highlighter()?;
        let rows = hits.iter().map(|hit| self.hit_row(hit, &sought, &highlighter, !corrections.is_empty())).collect();
        Ok(Listing { offset, rows, total, has_more, scanned, corrections })
    }
}
