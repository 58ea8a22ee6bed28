//! The rows in sight, out of any number. All rows have one height, so a scroll position is a row number.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use leptos::{html::Div, prelude::*, task::spawn_local};

use super::{PAGE_ROWS, RowLink};
use crate::{
    api,
    data::{Listing, Row},
    dom,
    export::list_export,
    language::language,
    live::{Live, live},
    route::{ListQuery, here},
};

const ROW_HEIGHT: usize = 84;
const HIT_HEIGHT: usize = 104;
const ROWS_ABOVE: usize = 10;
const SHORTEST_SCANNED: usize = 4;
const BEFORE_SCANNING: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
struct Window {
    live: Live,
    query: StoredValue<ListQuery>,
    /// The latest answer, without its rows. Its total leaves out the rows that are held back.
    facts: RwSignal<Listing>,
    /// By the number of their first row.
    pages: RwSignal<BTreeMap<usize, Vec<Row>>>,
    asked: StoredValue<BTreeSet<usize>>,
    /// The first row in sight.
    top: RwSignal<usize>,
    /// New rows that are held back, so that a scrolled list does not move.
    held_back: RwSignal<usize>,
    is_scanning: RwSignal<bool>,
}

impl Window {
    fn shown(self) -> std::ops::Range<usize> {
        let start = self.top.get().saturating_sub(if self.live.is_hydrated.get() { ROWS_ABOVE } else { 0 });
        start..(start + PAGE_ROWS).min(self.facts.read().total)
    }

    fn pages_shown(self) -> BTreeSet<usize> {
        let shown = self.shown();
        [shown.start, shown.end.max(shown.start + 1) - 1].map(|row| row - row % PAGE_ROWS).into()
    }

    fn load_missing(self) {
        let shown = self.pages_shown();
        let is_near = |page: &usize| shown.iter().any(|shown| shown.abs_diff(*page) <= 2 * PAGE_ROWS);
        self.asked.write_value().retain(is_near);
        self.pages.write_untracked().retain(|page, _| is_near(page));
        for page in shown.iter().copied().filter(|page| self.asked.write_value().insert(*page)) {
            let held_back = self.held_back.get_untracked();
            self.live.call(api::listing(self.query.get_value(), page + held_back), move |listing| {
                // Otherwise a refresh has numbered the rows anew meanwhile, and has asked for its own pages.
                if self.held_back.try_get_untracked() == Some(held_back) {
                    self.add_page(page, listing);
                }
            });
        }
    }

    fn add_page(self, page: usize, listing: Listing) {
        self.pages.update(|pages| _ = pages.insert(page, listing.rows));
        // A search counts only as far as it has been read.
        if self.facts.with_untracked(|facts| facts.has_more && listing.total >= facts.total) {
            self.facts.update(|facts| {
                facts.total = listing.total;
                facts.has_more = listing.has_more;
            });
        }
    }

    /// With no full match, looks in tool output unasked. That can take seconds, so it comes second,
    /// and only if the query has stood for a moment.
    fn scan_if_unmatched(self) {
        let (query, facts) = (self.query.get_value(), self.facts.get_untracked());
        if facts.scanned || (facts.total > 0 && !facts.is_partial) || query.q.trim().len() < SHORTEST_SCANNED {
            return;
        }
        self.is_scanning.set(true);
        let query = ListQuery { mode: "output".to_owned(), ..query };
        let scan = async move {
            let found = api::listing(query.clone(), 0).await.ok().and_then(Result::ok).filter(|found| found.total > 0);
            self.is_scanning.try_update(|is_scanning| *is_scanning = false)?;
            let mut found = found?;
            self.query.set_value(query);
            self.asked.set_value([0].into());
            self.pages.set([(0, std::mem::take(&mut found.rows))].into());
            self.facts.set(found);
            Some(())
        };
        set_timeout(
            move || self.query.try_with_value(|_| spawn_local(async { _ = scan.await })).unwrap_or_default(),
            BEFORE_SCANNING,
        );
    }

    async fn refresh(self, is_scrolled: bool) -> Option<()> {
        let fetch = async |offset| api::listing(self.query.try_get_value()?, offset).await.ok()?.ok();
        let mut first = fetch(0).await?;
        let (before, rows) = (self.facts.try_get_untracked()?, std::mem::take(&mut first.rows));
        // New hits could rank anywhere, and so could a session that has become active.
        let is_in_fixed_order = self.query.with_value(|query| query.q.is_empty() && query.view != "sessions");
        let held_back = if is_scrolled && !before.has_more { first.total.saturating_sub(before.total) } else { 0 };
        if is_scrolled && !is_in_fixed_order {
            return self.held_back.try_update(|count| *count = held_back);
        }
        let mut pages = BTreeMap::from_iter((held_back == 0).then_some((0, rows)));
        for page in untrack(|| self.pages_shown()) {
            if page + held_back > 0 {
                pages.insert(page, fetch(page + held_back).await?.rows);
            }
        }
        self.asked.try_update_value(|asked| *asked = pages.keys().copied().collect())?;
        self.pages.set(pages);
        self.held_back.set(held_back);
        self.facts.set(Listing { total: first.total - held_back, ..first });
        Some(())
    }
}

#[component]
pub fn Rows(query: ListQuery, mut first: Listing) -> impl IntoView {
    let (here, live, language, scroller) = (here(), live(), language(), NodeRef::<Div>::new());
    let (offset, height) = (first.offset, if query.q.trim().is_empty() { ROW_HEIGHT } else { HIT_HEIGHT });
    let (counted, is_scan) =
        (if query.view == "sessions" { "list.sessions" } else { "list.turns" }, !query.mode.is_empty());
    let new_rows = if query.view == "sessions" { "list.new_sessions" } else { "list.new_prompts" };
    let window = Window {
        live,
        query: StoredValue::new(query.clone()),
        pages: RwSignal::new([(offset, std::mem::take(&mut first.rows))].into()),
        facts: RwSignal::new(first),
        asked: StoredValue::new([offset].into()),
        top: RwSignal::new(offset),
        held_back: RwSignal::new(0),
        is_scanning: RwSignal::new(false),
    };
    let scroll_top = move || scroller.try_get_untracked().flatten().map_or(0, |list| list.scroll_top().max(0) as usize);
    Effect::new(move || window.load_missing());
    Effect::new(move || window.scan_if_unmatched());
    dom::when_shown(move || {
        drop(scroller.try_get_untracked().flatten().inspect(|list| list.set_scroll_top((offset * height) as i32)))
    });
    // A scan reads the whole archive, which is too much to repeat whenever an agent writes a line.
    live.on_change(move || async move {
        if !window.facts.read_untracked().scanned {
            window.refresh(scroll_top() > 0).await;
        }
    });
    let on_scroll = move |_| {
        window.top.maybe_update(|top| std::mem::replace(top, scroll_top() / height) != *top);
        if scroll_top() == 0 && window.held_back.get_untracked() > 0 {
            live.refresh();
        }
    };
    let shown = Memo::new(move |_| window.shown());
    let row = move |number: usize| {
        let row = Memo::new(move |_| {
            window.pages.read().get(&(number - number % PAGE_ROWS))?.get(number % PAGE_ROWS).cloned()
        });
        let content =
            move || row.get().map(|row| view! { <RowLink row in_output=window.facts.read_untracked().scanned /> });
        view! { <li aria-posinset=number + 1 aria-setsize=move || window.facts.read().total>{content}</li> }
    };
    let padding = move |rows: usize| format!("{}px", if live.is_hydrated.get() { rows * height } else { 0 });
    let in_trash = query.view == "trash";
    let count = move || {
        let count = window
            .facts
            .with(|facts| language.count(if facts.has_more { "list.at_least" } else { counted }, facts.total));
        if in_trash { language.with("list.in_trash", &[("count", &count)]) } else { count }
    };
    let offer = move |class| view! { <a class=class href=here.link(|route| route.list.mode = "output".to_owned())>{language.t("list.offer_output")}</a> };
    let note = move || match &*window.facts.read() {
        _ if height != HIT_HEIGHT || is_scan => None,
        _ if window.is_scanning.get() => Some(language.t("list.scanning").into_any()),
        Listing { scanned: true, total, .. } => (*total > 0).then(|| language.t("list.in_output").into_any()),
        Listing { total: 0, .. } => Some(offer("before-wasm").into_any()),
        Listing { is_partial: true, .. } => {
            Some(view! { {language.t("list.partial")}" "{offer("before-wasm")} }.into_any())
        }
        _ => Some(offer("").into_any()),
    };
    let pill = move || {
        let to_top = move |_| drop(scroller.get_untracked().inspect(|list| list.set_scroll_top(0)));
        let count = Some(window.held_back.get()).filter(|count| *count > 0)?;
        Some(view! { <button type="button" class="pill" on:click=to_top>{language.count(new_rows, count)}</button> })
    };
    let page_link = move |to: Option<usize>, key| {
        to.map(|to| view! { <a class="button" href=here.link(move |route| route.offset = to.to_string())>{language.t(key)}</a> })
    };
    let has_next = window.facts.with_untracked(|facts| facts.has_more || offset + PAGE_ROWS < facts.total);
    let is_empty = Memo::new(move |_| window.facts.read().total == 0);
    view! {
        <div class="list-facts"><span role="status">{count}</span><span>{note}</span>{list_export(&query)}</div>
        <div class="pill-place">{pill}</div>
        <div class="rows" class:hits=height == HIT_HEIGHT node_ref=scroller on:scroll=on_scroll>
            {move || is_empty.get().then(|| empty_state(&query))}
            <ol
                style:padding-top=move || padding(shown.get().start)
                style:padding-bottom=move || padding(window.facts.read().total.saturating_sub(shown.get().end))
            >
                <For each=move || shown.get() key=|number| *number children=row />
            </ol>
            <div class="pager before-wasm">
                {page_link(offset.checked_sub(PAGE_ROWS), "list.previous")}
                {page_link(has_next.then_some(offset + PAGE_ROWS), "list.next")}
            </div>
        </div>
    }
}

fn empty_state(query: &ListQuery) -> AnyView {
    let language = language();
    let is_narrowed = *query != ListQuery { view: query.view.clone(), ..ListQuery::default() };
    let kind = match query.view.as_str() {
        _ if is_narrowed => "no_match",
        "bookmarks" => "no_bookmarks",
        "trash" => "no_trash",
        _ => "no_history",
    };
    let (href, action) = if kind == "no_history" { ("/status", "empty.see_sources") } else { ("/", "empty.show_all") };
    view! {
        <div class="state">
            <strong>{language.t(&format!("empty.{kind}"))}</strong>
            <p>{language.t(&format!("empty.{kind}_hint"))}</p>
            <a class="button" href=crate::at_base(href)>{language.t(action)}</a>
        </div>
    }
    .into_any()
}
