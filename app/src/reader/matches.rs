//! Lands on the match, counts the marks in sight, and shows where they are beside the scrollbar.

use std::time::Duration;

use leptos::prelude::*;
use web_sys::{HtmlElement, ScrollLogicalPosition};

use crate::{
    dom,
    icon::{self, icon},
    language::language,
    live::set_if_changed,
};

/// Marks come and go as steps are opened and responses grow.
const RECOUNT: Duration = Duration::from_millis(500);
const MAX_MARKS: usize = 500;

/// A closed step that holds a match counts as one mark.
const MARKS: &str = ".scroller mark, .scroller details.has-match:not([open]) > summary";

#[component]
pub fn Matches() -> impl IntoView {
    let language = language();
    let cursor = Cursor { places: RwSignal::new(Vec::new()), current: RwSignal::new(0) };
    dom::when_shown(move || cursor.land());
    Effect::new(move || {
        if let Ok(timer) = set_interval_with_handle(move || cursor.recount(), RECOUNT) {
            on_cleanup(move || timer.clear());
        }
    });
    let ticks =
        move || cursor.places.get().into_iter().map(|thousandths| view! { <Tick thousandths /> }).collect_view();
    let has_none = move || cursor.places.read().is_empty();
    let status = move || {
        let count = cursor.places.read().len();
        let number = (cursor.current.get() + 1).min(count);
        language.with("turn.place", &[("n", &number.to_string()), ("count", &count.to_string())])
    };
    view! {
        <div class="ticks" aria-hidden="true">
            {ticks}
        </div>
        <div class="matches" hidden=has_none>
            <span role="status">{status}</span>
            {step_button(icon::UP, "session.previous_match", "N", move || cursor.step(-1))}
            {step_button(icon::DOWN, "session.next_match", "n", move || cursor.step(1))}
        </div>
    }
}

#[component]
fn Tick(thousandths: i32) -> impl IntoView {
    let top = format!("{}%", f64::from(thousandths) / 10.0);
    view! { <i style:top=top></i> }
}

fn step_button(symbol: &'static str, label: &str, key: &'static str, step: impl Fn() + 'static) -> AnyView {
    let label = language().t(label);
    let on_click = move |_| step();
    view! {
        <button type="button" class="tool" data-key=key aria-label=label on:click=on_click>
            {icon(symbol)}
        </button>
    }
    .into_any()
}

/// The marks on the page, and the one that the reader is at.
#[derive(Clone, Copy)]
struct Cursor {
    /// How far down the page each mark is, in thousandths.
    places: RwSignal<Vec<i32>>,
    current: RwSignal<usize>,
}

impl Cursor {
    fn recount(self) {
        set_if_changed(self.places, mark_places());
    }

    /// Scrolls to the first mark in the part that the server chose, or else to that part, or else to the top.
    fn land(self) {
        self.recount();
        if let Some(scroller) = dom::find(".scroller") {
            scroller.set_scroll_top(0);
        }
        // The last is the innermost: its turn is a target too.
        let Some(target) = dom::find_all(".scroller .target").pop() else {
            self.select(0);
            return;
        };
        match marks().iter().position(|mark| target.contains(Some(mark))) {
            Some(first) => self.go_to(first),
            None => dom::scroll_to(&target, ScrollLogicalPosition::Start),
        }
    }

    /// Past either end, it wraps round.
    fn step(self, distance: isize) {
        let count = marks().len().max(1) as isize;
        let position = (self.current.get_untracked() as isize + distance).rem_euclid(count);
        self.go_to(position as usize);
    }

    fn go_to(self, position: usize) {
        if let Some(mark) = self.select(position) {
            dom::scroll_to(&mark, ScrollLogicalPosition::Center);
        }
    }

    /// Highlights the mark at `position`, and returns it.
    fn select(self, position: usize) -> Option<HtmlElement> {
        let mark = marks().into_iter().nth(position);
        for highlighted in dom::find_all(".scroller .current") {
            let _ = highlighted.class_list().remove_1("current");
        }
        let mark = mark?;
        let _ = mark.class_list().add_1("current");
        self.current.try_set(position);
        Some(mark)
    }
}

fn marks() -> Vec<HtmlElement> {
    dom::find_all(MARKS).into_iter().take(MAX_MARKS).filter(dom::is_visible).collect()
}

fn mark_places() -> Vec<i32> {
    let Some(column) = dom::find(".scroller .column") else { return Vec::new() };
    let page = column.get_bounding_client_rect();
    let place = |mark: &HtmlElement| {
        let from_top = mark.get_bounding_client_rect().top() - page.top();
        (1000.0 * from_top / page.height().max(1.0)) as i32
    };
    marks().iter().map(place).collect()
}
