//! Lists of entries, a page at a time.

use leptos::prelude::*;

use super::{hint, link_button};
use crate::{
    language::language,
    page_data::{Paged, Paging},
    route::{Page, here},
};

pub fn each<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> AnyView) -> Vec<AnyView> {
    items.into_iter().map(show).collect()
}

/// The entries of one page, between lines that say which they are if there are more. `when_empty` is a key.
pub fn paged<T>(list: Paged<T>, when_empty: &str, show: impl FnMut(T) -> AnyView) -> AnyView {
    let Paged { items, paging } = list;
    if paging.total == 0 {
        return hint(when_empty);
    }
    let has_other_pages = items.len() < paging.total;
    let line_above = has_other_pages.then(|| paging_line(paging));
    let line_below = (has_other_pages && !items.is_empty()).then(|| paging_line(paging));
    (line_above, each(items, show), line_below).into_any()
}

fn paging_line(Paging { skipped, page_size, total }: Paging) -> AnyView {
    let end = (skipped + page_size).min(total);
    let range = (skipped < total).then(|| language().range(skipped + 1, end, total));
    let previous = (skipped > 0).then(|| page_link("list.previous", skipped.min(total).saturating_sub(page_size)));
    let next = (end < total).then(|| page_link("list.next", end));
    view! {
        <p class="paging">
            <span>{range}</span>
            {previous}
            {next}
        </p>
    }
    .into_any()
}

fn page_link(label: &str, skip: usize) -> AnyView {
    link_button(label, here().link(move |route| route.viewing.skip = Some(skip).filter(|skip| *skip > 0)))
}

pub fn turn_link(class: &'static str, text: String, turn: String) -> AnyView {
    view! {
        <a class=class href=here().link_to(Page::Turn(turn))>
            {text}
        </a>
    }
    .into_any()
}
