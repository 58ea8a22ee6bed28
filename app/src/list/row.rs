//! One row of the list: a turn or a session.

use leptos::prelude::*;
use recall_model::{Excerpt, text::Piece};

use crate::{
    address::Opened,
    data::{Row, RowPassage},
    icon::{self, icon},
    language::language,
    route::{Page, here},
};

#[component]
pub fn RowLink(row: Row) -> impl IntoView {
    let here = here();
    let page = if row.is_session { Page::Session(row.id) } else { Page::Turn(row.id) };
    let linked_page = page.clone();
    let href = here.link(move |route| {
        route.show(linked_page.clone());
        if let Some(RowPassage { turn, address, mark }) = row.passage.clone() {
            route.reading.mark = mark;
            route.reading.open = address.map(|address| Opened { address, offset: None });
            if row.is_session {
                route.reading.from = turn;
            }
        }
    });
    let is_current = move || (here.route.read().page == page).then_some("page");
    let tags = row.tags.into_iter().map(|tag| view! { <span class="tag">{format!("#{tag}")}</span> }).collect_view();
    let reason = (!row.reason.is_empty()).then(|| view! { <span class="reason">{row.reason}</span> });
    let running = row.is_live.then(|| marker("dot busy", "turn.running", ().into_any()));
    let bookmark = row.bookmarked.then(|| marker("saved", "turn.bookmarked", icon(icon::BOOKMARK)));
    let work = work_done(row.files, row.commits, row.has_failed);
    view! {
        <a class="row" href=href aria-current=is_current>
            <span class="words">
                <span class="headline">{marked(&row.headline)}</span>
                <span class="detail">{marked(&row.detail)}</span>
            </span>
            <span class="meta">
                <span class="facts">{row.facts}{tags}</span>
                {work}
                {reason}
                {running}
                <span>{row.when}</span>
                {bookmark}
            </span>
        </a>
    }
    .into_any()
}

fn work_done(files: usize, commits: usize, has_failed: bool) -> Vec<AnyView> {
    let language = language();
    let fact = |class: &'static str, text: String| view! { <span class=class>{text}</span> }.into_any();
    let mut facts = Vec::new();
    if files > 0 {
        facts.push(fact("work", language.count("list.files", files)));
    }
    if commits > 0 {
        facts.push(fact("work plus", language.count("list.commits", commits)));
    }
    if has_failed {
        facts.push(fact("work failed", language.t("list.failed")));
    }
    facts
}

/// The excerpt's text, with each match in a `<mark>`.
pub fn marked(excerpt: &Excerpt) -> Vec<AnyView> {
    let piece = |Piece { text, is_marked }: Piece<'_>| {
        let text = text.to_owned();
        if is_marked { view! { <mark>{text}</mark> }.into_any() } else { text.into_any() }
    };
    excerpt.pieces().into_iter().map(piece).collect()
}

fn marker(class: &'static str, label: &'static str, content: AnyView) -> impl IntoView {
    view! {
        <span class=class role="img" aria-label=language().t(label)>
            {content}
        </span>
    }
}
