//! Where the person left off, and what got done in one week.

use leptos::prelude::*;
use recall_model::Commit;

use super::parts::{self, each};
use crate::{
    api,
    icon::{self, icon},
    language::language,
    loading::loaded,
    page_data::week::{DayView, DoneView, LeftOff, WeekView},
    reader::pull_request_link,
    route::{Page, Route, View, here},
};

/// The others are one click away.
const FIRST_COMMITS: usize = 3;

pub fn week() -> AnyView {
    parts::page("week.page", (parts::filter_bar(), recap(true)))
}

/// Beside the list, it need not say that there is nothing: the list does.
pub fn recap(says_when_empty: bool) -> AnyView {
    loaded(parts::from_route(Route::page_query), api::week_view, move |_, week: ReadSignal<Option<WeekView>>| {
        parts::land();
        let has_work = Memo::new(move |_| week.read().is_some());
        let content = move || {
            if !has_work.get() {
                return says_when_empty.then(|| parts::hint("usage.none")).into_any();
            }
            untrack(|| parts::steady(week, |week: Option<WeekView>| week.map(sections).into_any()))
        };
        content.into_any()
    })
}

fn sections(week: WeekView) -> AnyView {
    let WeekView { title, summary, earlier, later, left_off, lessons_waiting, sessions_held_alone, days, markdown } =
        week;
    let copy = (!days.is_empty()).then(|| parts::copy_button("week.copy", markdown));
    let left_off = (!left_off.is_empty()).then(|| {
        view! {
            {parts::heading("week.left_off")}
            <div class="cards">{each(left_off, left_off_card)}</div>
        }
    });
    let days = if days.is_empty() { parts::hint("week.nothing") } else { each(days, day_section).into_any() };
    view! {
        <header class="week-head">
            <div>
                <h1>{title}</h1>
                <p class="hint">{summary}</p>
            </div>
            {week_link(earlier, "week.earlier", icon::BACK)}
            {week_link(later, "week.later", icon::FORWARD)}
            {copy}
        </header>
        {left_off}
        {offer("week.lessons", lessons_waiting, |route| route.show(Page::Lessons))}
        {offer("week.alone", sessions_held_alone, list_sessions_held_alone)}
        {parts::heading("week.done")}
        {days}
    }
    .into_any()
}

fn week_link(day: Option<String>, label: &str, symbol: &'static str) -> AnyView {
    let Some(day) = day else { return view! { <span class="tool off">{icon(symbol)}</span> }.into_any() };
    let href = here().link(move |route| route.viewing.week.clone_from(&day));
    view! {
        <a class="tool" href=href aria-label=language().t(label)>
            {icon(symbol)}
        </a>
    }
    .into_any()
}

fn list_sessions_held_alone(route: &mut Route) {
    let list = route.browse();
    *list = list.filters();
    list.since.clear();
    list.until.clear();
    list.view = View::Sessions;
    list.alone = true;
}

/// Nothing, if `count` is 0.
fn offer(key: &str, count: usize, lead: fn(&mut Route)) -> Option<AnyView> {
    let language = language();
    let line = view! {
        <a class="offer" href=here().link(lead)>
            <span>{language.count(key, count)}</span>
            {icon(icon::FORWARD)}
        </a>
    };
    (count > 0).then(|| line.into_any())
}

fn left_off_card(session: LeftOff) -> AnyView {
    let LeftOff { session, last_turn, title, facts, error, work, resume } = session;
    let here = here();
    view! {
        <div class="card left-off">
            {parts::turn_link("title", title, last_turn)} <p class="hint">{facts}</p> <p>{work}</p>
            {error.map(ending_error)}
            <p class="buttons">
                {resume.map(|command| parts::copy_button("week.resume", command))}
                {parts::link_button("handoff.title", here.link_to(Page::Handoff(session)))}
            </p>
        </div>
    }
    .into_any()
}

fn ending_error(error: String) -> AnyView {
    let language = language();
    let shown = error.clone();
    let cure_href = here().link(move |route| {
        route.show(Page::Fix);
        route.viewing.words.clone_from(&error);
    });
    view! {
        <p class="ending">
            <span class="failed">{language.t("week.ended_on")}</span>
            " "
            <code>{shown}</code>
            <a class="quiet-link" href=cure_href>
                {language.t("week.find_cure")}
            </a>
        </p>
    }
    .into_any()
}

fn day_section(day: DayView) -> AnyView {
    let DayView { date, name, entries, others } = day;
    let href = here().link(move |route| {
        let list = route.browse();
        *list = list.filters();
        list.view = View::Sessions;
        list.since.clone_from(&date);
        list.until.clone_from(&date);
    });
    let others = (others > 0).then(|| {
        view! {
            <a class="quiet-link" href=href>
                {language().count("week.others", others)}
            </a>
        }
    });
    view! {
        <section class="done-day">
            <h3>{name}</h3>
            <div>{each(entries, done_entry)} {others}</div>
        </section>
    }
    .into_any()
}

fn done_entry(done: DoneView) -> AnyView {
    let DoneView { start, project, title, facts, mut commits, pull_requests } = done;
    let href = start.map(|(session, turn)| {
        here().link(move |route| {
            route.show(Page::Session(session.clone()));
            route.reading.start_at(turn.clone());
        })
    });
    let project = (!project.is_empty()).then(|| {
        view! {
            <strong>{project}</strong>
            " · "
        }
    });
    let other_commits = commits.split_off(FIRST_COMMITS.min(commits.len()));
    let folded = (!other_commits.is_empty()).then(|| {
        view! {
            <details class="folded">
                <summary>{language().count("week.more_commits", other_commits.len())}</summary>
                {each(other_commits, commit_line)}
            </details>
        }
    });
    view! {
        <div class="done">
            <p class="done-title">
                <a href=href>{project}{title}</a>
                <span class="hint">{facts}</span>
            </p>
            {each(commits, commit_line)}
            {folded}
            {each(pull_requests, pull_request_link)}
        </div>
    }
    .into_any()
}

fn commit_line(commit: Commit) -> AnyView {
    view! {
        <p class="done-commit">
            <code>{commit.id}</code>
            " "
            {commit.subject}
        </p>
    }
    .into_any()
}
