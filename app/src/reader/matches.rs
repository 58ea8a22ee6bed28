//! Says how many matches there are, and shows beside the scrollbar where those on the page are.

use std::time::Duration;

use leptos::prelude::*;
use recall_model::text::grouped;
use web_sys::HtmlElement;

use super::cursor::Cursor;
use crate::{
    dom,
    icon::{self, icon},
    language::language,
    live::set_if_changed,
    timing::every,
};

/// Marks come and go as steps are opened and responses grow.
const LOOK_AGAIN: Duration = Duration::from_millis(500);
/// More would only paint over one another.
const MAX_TICKS: usize = 500;

/// A closed step that holds a match has one tick.
const MARKS: &str = ".scroller mark, .scroller details.has-match:not([open]) > summary";

#[component]
pub fn MatchCount() -> impl IntoView {
    let language = language();
    let cursor: Cursor = expect_context();
    let count = Memo::new(move |_| cursor.count());
    let is_hidden = move || count.read().is_none();
    let has_none = move || count.get() == Some(0);
    let status = move || match (count.get().unwrap_or(0), cursor.current.get()) {
        (0, _) => language.t("session.no_matches"),
        (count, None) => language.count("session.matches", count),
        (count, Some(current)) => {
            language.with("turn.place", &[("n", &grouped(current as i64 + 1)), ("count", &grouped(count as i64))])
        }
    };
    let button = move |symbol: &'static str, label: &str, key: &'static str, distance: isize| {
        let label = language.t(label);
        let on_click = move |_| cursor.step(distance);
        view! {
            <button type="button" class="tool" data-key=key aria-label=label hidden=has_none on:click=on_click>
                {icon(symbol)}
            </button>
        }
    };
    view! {
        <div class="matches" hidden=is_hidden>
            <span role="status">{status}</span>
            {button(icon::UP, "session.previous_match", "N", -1)}
            {button(icon::DOWN, "session.next_match", "n", 1)}
        </div>
    }
}

#[component]
pub fn Ticks() -> impl IntoView {
    let places = RwSignal::new(Vec::new());
    let look = move || set_if_changed(places, mark_places());
    dom::when_shown(look);
    every(LOOK_AGAIN, look);
    let ticks = move || places.get().into_iter().map(|thousandths| view! { <Tick thousandths /> }).collect_view();
    view! {
        <div class="ticks" aria-hidden="true">
            {ticks}
        </div>
    }
}

#[component]
fn Tick(thousandths: i32) -> impl IntoView {
    let top = format!("{}%", f64::from(thousandths) / 10.0);
    view! { <i style:top=top></i> }
}

/// How far down the page each mark is, in thousandths.
fn mark_places() -> Vec<i32> {
    let Some(column) = dom::find(".scroller .column") else { return Vec::new() };
    let page = column.get_bounding_client_rect();
    let place = |mark: HtmlElement| {
        let from_top = mark.get_bounding_client_rect().top() - page.top();
        (1000.0 * from_top / page.height().max(1.0)) as i32
    };
    let marks = dom::find_all(MARKS);
    let stride = marks.len().div_ceil(MAX_TICKS).max(1);
    marks.into_iter().step_by(stride).filter(dom::is_visible).map(place).collect()
}
