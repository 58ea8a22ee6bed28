//! A page's title bar, the controls at its top, and the loading of its content.

use std::mem::discriminant;

use leptos::{ev::SubmitEvent, prelude::*};
use web_sys::ScrollLogicalPosition;

use crate::{
    api::Call,
    dom,
    icon::{self, icon},
    language::language,
    list::{Filters, TypedInput, menu_link},
    live::live,
    loading::{Data, loaded},
    reader::back_link,
    route::{PageQuery, Route, here},
};

/// A page's title bar, and its scrolling content.
pub fn page(title: &str, content: impl IntoAny) -> AnyView {
    let title = language().t(title);
    let label = title.clone();
    let way_out = if here().route.read_untracked().page.is_wide() { menu_link() } else { back_link() };
    view! {
        <div class="reader-head">{way_out} <h1>{title}</h1></div>
        <div class="scroller" tabindex="0" role="region" aria-label=label>
            <div class="column page">{content.into_any()}</div>
        </div>
    }
    .into_any()
}

/// Follows a part of the route. It holds still while the route is leaving for another kind of page.
pub fn from_route<K: Data>(read: fn(&Route) -> K) -> Memo<K> {
    let here = here();
    let own_kind = discriminant(&here.route.read_untracked().page);
    Memo::new(move |before: Option<&K>| {
        let route = here.route.read();
        let is_leaving = discriminant(&route.page) != own_kind;
        before.filter(|_| is_leaving).cloned().unwrap_or_else(|| read(&route))
    })
}

/// Shows what `fetch` answers to the route.
pub fn answered<T: Data, F: Future<Output = Call<T>> + Send + 'static>(
    fetch: fn(PageQuery) -> F,
    show: fn(PageQuery, ReadSignal<T>) -> AnyView,
) -> AnyView {
    loaded(from_route(Route::page_query), fetch, move |asked: PageQuery, answer: ReadSignal<T>| {
        land();
        show(asked, answer)
    })
}

/// New content is shown from the passage that was asked for, or else from its top.
pub fn land() {
    // Before the WASM came, the person may have scrolled.
    let is_new = live().is_hydrated.get_untracked();
    dom::when_shown(move || {
        if let Some(passage) = dom::find(".page :is(.line.target, .document mark)") {
            dom::scroll_to(&passage, ScrollLogicalPosition::Center);
        } else if let Some(scroller) = dom::find(".scroller").filter(|_| is_new) {
            scroller.set_scroll_top(0);
        }
    });
}

pub fn filter_bar() -> AnyView {
    route_form(&["agent", "since", "until", "skip"], view! { <Filters /> }.into_any())
}

/// A search of the page's own entries.
pub fn search_bar(label: &str, has_filters: bool) -> AnyView {
    let fields = view! {
        <label class="search-box">
            {icon(icon::SEARCH)}
            <TypedInput id="words" name="words" key="/" label=language().t(label) field=start_new_search />
        </label>
        {has_filters.then(|| view! { <Filters /> })}
    };
    let own_fields: &[&str] =
        if has_filters { &["words", "agent", "since", "until", "skip"] } else { &["words", "path", "skip"] };
    route_form(own_fields, fields.into_any())
}

fn start_new_search(route: &mut Route) -> &mut String {
    route.viewing.skip = None;
    route.viewing.path.clear();
    &mut route.viewing.words
}

/// With WASM, its fields change the route by themselves.
fn route_form(own_fields: &'static [&'static str], fields: AnyView) -> AnyView {
    let here = here();
    let on_submit = |event: SubmitEvent| event.prevent_default();
    view! {
        <form class="page-bar" action=here.route.read_untracked().path() on:submit=on_submit>
            {fields}
            {here.hidden_fields(own_fields)}
        </form>
    }
    .into_any()
}

/// A link for each of `choices`, which sets `field` to it.
pub fn switch<T>(label: &str, choices: &[(T, &str)], field: fn(&mut Route) -> &mut T) -> AnyView
where
    T: Copy + PartialEq + Send + Sync + 'static,
{
    let here = here();
    let language = language();
    let link = |&(choice, text): &(T, &str)| {
        let href = here.link(move |route| {
            *field(route) = choice;
            route.viewing.skip = None;
        });
        let is_current = move || (*field(&mut here.route.get()) == choice).then_some("true");
        view! {
            <a href=href aria-current=is_current>
                {language.t(text)}
            </a>
        }
    };
    let links = choices.iter().map(link).collect_view();
    view! {
        <div class="switch" role="group" aria-label=language.t(label)>
            {links}
        </div>
    }
    .into_any()
}
