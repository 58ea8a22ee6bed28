use leptos::{ev::MouseEvent, html::Div, prelude::*};
use recall_model::text::size;
use web_sys::ScrollLogicalPosition;

use super::Scope;
use crate::{
    api,
    data::Text,
    dom,
    language::language,
    live::live,
    route::{encoded, here},
};

/// A longer prompt is set as body text.
const HEADLINE_BYTES: usize = 320;

/// A text of any length. One page of it is on screen at a time.
#[component]
pub fn LongText(scope: Scope, text: Text) -> impl IntoView {
    let (here, live, language, frame) = (here(), live(), language(), NodeRef::<Div>::new());
    let (path, edited, text) = (StoredValue::new(text.path.clone()), text.edited, RwSignal::new(text));
    let page_link = move |offset: usize, label: String| {
        let href = move || {
            here.href(|route| {
                (route.reading.open, route.reading.from) =
                    (format!("{}@{offset}", path.get_value()), scope.turn.get_value())
            })
        };
        let load = move |event: MouseEvent| {
            event.prevent_default();
            live.call(
                api::text_page(scope.turn.get_value(), path.get_value(), offset, scope.sought.get_value()),
                move |page| {
                    if let Some(frame) = frame.try_get_untracked().flatten() {
                        if !text.read_untracked().is_preview {
                            dom::scroll_to(&frame, ScrollLogicalPosition::Start);
                        }
                        text.set(page);
                    }
                },
            );
        };
        view! { <a class="button" href=href on:click=load>{label}</a> }
    };
    let pager =
        move || {
            let Text { start, end, length, is_preview, .. } = *text.read();
            let [from, to, all] = [start, end, length].map(|bytes| size(bytes as u64));
            let whole = crate::at_base(&format!("/text/{}/{}", encoded(&scope.turn.get_value()), path.get_value()));
            (end - start < length).then(|| view! {
            <p class="text-pager">
                {is_preview.then(|| page_link(0, language.with("text.show", &[("size", &all)])))}
                {start.checked_sub(1).map(|offset| page_link(offset, language.t("text.earlier")))}
                {(!is_preview && end < length).then(|| page_link(end, language.t("text.later")))}
                {(!is_preview).then(|| language.with("text.part", &[("from", &from), ("to", &to), ("size", &all)]))}
                <a href=whole target="_blank">{language.t("text.whole")}</a>
            </p>
        })
        };
    let body = move || {
        let Text { html, is_plain, length, .. } = text.get();
        view! { <div class=if is_plain { "plain" } else { "prose" } class:long={length > HEADLINE_BYTES} inner_html=html></div> }
    };
    view! {
        <div class="text" node_ref=frame>
            {body}
            {edited.then(|| view! { <span class="badge">{language.t("turn.edited")}</span> })}
            {pager}
        </div>
    }
    .into_any()
}
