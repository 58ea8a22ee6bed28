//! A text of any length. One page of it is on screen at a time.

use leptos::{ev::MouseEvent, html::Div, prelude::*};
use recall_model::text::size;
use web_sys::ScrollLogicalPosition;

use super::scope::Scope;
use crate::{
    address::{Address, Opened},
    api,
    base::at_base,
    data::Text,
    dom,
    language::language,
    live::live,
    route::{encoded, here},
};

/// A longer prompt is set as body text.
const HEADLINE_BYTES: usize = 320;

#[component]
pub fn LongText(scope: Scope, text: Text) -> impl IntoView {
    let badge = text.edited.then(|| view! { <span class="badge">{language().t("turn.edited")}</span> });
    let is_target = scope.is_target(&text.path);
    let frame = NodeRef::<Div>::new();
    let path = StoredValue::new(text.path.clone());
    let shown = RwSignal::new(text);
    let pages = Pages { scope, path, shown, frame };
    let body = move || {
        let Text { path, html, is_plain, start, length, .. } = shown.get();
        let part = scope.part_name(&path, Some(start));
        let class = if is_plain { "plain" } else { "prose" };
        let is_long = length > HEADLINE_BYTES;
        view! { <div class=class class:long=is_long data-part=part inner_html=html></div> }
    };
    let pager = move || pager(pages);
    view! {
        <div class="text" class:target=is_target node_ref=frame>
            {body}
            {badge}
            {pager}
        </div>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Pages {
    scope: Scope,
    path: StoredValue<Address>,
    shown: RwSignal<Text>,
    frame: NodeRef<Div>,
}

impl Pages {
    /// A preview grows in place. Any other page is read from its top.
    fn show(self, page: Text) {
        let Some(frame) = self.frame.try_get_untracked().flatten() else { return };
        if !self.shown.read_untracked().is_preview {
            dom::scroll_to(&frame, ScrollLogicalPosition::Start);
        }
        self.shown.set(page);
    }
}

/// `None` if all of the text is shown.
fn pager(pages: Pages) -> Option<impl IntoView> {
    let language = language();
    let Text { start, end, length, is_preview, .. } = *pages.shown.read();
    if end - start >= length {
        return None;
    }
    let from = size(start as u64);
    let to = size(end as u64);
    let whole_size = size(length as u64);
    let has_later = !is_preview && end < length;

    let expand = is_preview.then(|| page_link(pages, 0, language.with("text.show", &[("size", &whole_size)])));
    let earlier = start.checked_sub(1).map(|offset| page_link(pages, offset, language.t("text.earlier")));
    let later = has_later.then(|| page_link(pages, end, language.t("text.later")));
    let part =
        (!is_preview).then(|| language.with("text.part", &[("from", &from), ("to", &to), ("size", &whole_size)]));
    let whole_href = at_base(&format!("/text/{}/{}", encoded(&pages.scope.turn.get_value()), pages.path.get_value()));
    Some(view! {
        <p class="text-pager">
            {expand} {earlier} {later} {part} <a href=whole_href target="_blank">
                {language.t("text.whole")}
            </a>
        </p>
    })
}

/// Leads to the page that holds the byte at `offset`.
fn page_link(pages: Pages, offset: usize, label: String) -> impl IntoView {
    let here = here();
    let live = live();
    let Pages { scope, path, .. } = pages;
    let href = move || scope.href_opening(here, Opened { address: path.get_value(), offset: Some(offset) });
    let load = move |event: MouseEvent| {
        event.prevent_default();
        let call = api::text_page(scope.turn.get_value(), path.get_value(), offset, scope.sought.get_value());
        live.call(call, move |page: Text| pages.show(page));
    };
    view! {
        <a class="button" href=href on:click=load>
            {label}
        </a>
    }
}
