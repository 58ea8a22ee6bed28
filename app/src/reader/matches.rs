//! Lands on the match, counts the marks in sight, and shows where they are beside the scrollbar.

use std::time::Duration;

use leptos::prelude::*;
use web_sys::{HtmlElement, ScrollLogicalPosition};

use crate::{
    dom,
    icon::{self, icon},
    language::language,
};

/// Marks come and go as steps are opened and responses grow.
const RECOUNT: Duration = Duration::from_millis(500);
const MAX_MARKS: usize = 500;

fn marks() -> Vec<HtmlElement> {
    dom::find_all(".scroller mark, .scroller details.has-match:not([open]) > summary")
        .into_iter()
        .take(MAX_MARKS)
        .filter(dom::is_visible)
        .collect()
}

/// How far down the page each mark is, in thousandths.
fn places() -> Vec<i32> {
    let Some(page) = dom::find(".scroller .column").map(|column| column.get_bounding_client_rect()) else {
        return Vec::new();
    };
    marks()
        .iter()
        .map(|mark| (1000.0 * (mark.get_bounding_client_rect().top() - page.top()) / page.height().max(1.0)) as i32)
        .collect()
}

#[component]
pub fn Matches() -> impl IntoView {
    let (language, ticks, current) = (language(), RwSignal::new(Vec::<i32>::new()), RwSignal::new(0_usize));
    let recount = move || _ = ticks.try_maybe_update(|ticks| (std::mem::replace(ticks, places()) != *ticks, ()));
    let select = move |position: usize, scrolls: bool| {
        let marks = marks();
        dom::find_all(".scroller .current").iter().for_each(|mark| drop(mark.class_list().remove_1("current")));
        if let Some(mark) = marks.get(position) {
            let _ = mark.class_list().add_1("current");
            current.try_set(position);
            if scrolls {
                dom::scroll_to(mark, ScrollLogicalPosition::Center);
            }
        }
    };
    let step = move |by: isize| {
        select((current.get_untracked() as isize + by).rem_euclid(marks().len().max(1) as isize) as usize, true)
    };
    dom::when_shown(move || {
        recount();
        dom::find(".scroller").inspect(|scroller| scroller.set_scroll_top(0));
        let target = dom::find_all(".scroller .target").pop();
        match (
            marks().iter().position(|mark| target.as_ref().is_some_and(|target| target.contains(Some(mark)))),
            target,
        ) {
            (Some(first), _) => select(first, true),
            (None, Some(target)) => dom::scroll_to(&target, ScrollLogicalPosition::Start),
            (None, None) => select(0, false),
        }
    });
    Effect::new(move || {
        let timer = set_interval_with_handle(recount, RECOUNT).ok();
        on_cleanup(move || timer.into_iter().for_each(|timer| timer.clear()));
    });
    let place = move || {
        let count = ticks.read().len();
        language
            .with("turn.place", &[("n", &(current.get() + 1).min(count).to_string()), ("count", &count.to_string())])
    };
    view! {
        <div class="ticks" aria-hidden="true">
            {move || ticks.get().into_iter().map(|place| view! { <i style:top=format!("{}%", f64::from(place) / 10.0)></i> }).collect_view()}
        </div>
        <div class="matches" hidden=move || ticks.read().is_empty()>
            <span role="status">{place}</span>
            <button type="button" class="tool" data-key="N" aria-label=language.t("session.previous_match") on:click=move |_| step(-1)>{icon(icon::UP)}</button>
            <button type="button" class="tool" data-key="n" aria-label=language.t("session.next_match") on:click=move |_| step(1)>{icon(icon::DOWN)}</button>
        </div>
    }
}
