//! Takes a pasted error, and shows what cured it before.

use std::time::Duration;

use leptos::{ev::SubmitEvent, html::Textarea, prelude::*};

use super::parts::{self, each};
use crate::{
    api,
    language::language,
    live::live,
    page_data::answers::{Cure, CureStep, Cures},
    route::{PageQuery, Route, here},
    timing::Pause,
};

const PAUSE: Duration = Duration::from_millis(200);

pub fn fix() -> AnyView {
    let cures = parts::answered(api::cures, |asked: PageQuery, cures: ReadSignal<Cures>| {
        let is_blank = asked.viewing.words.trim().is_empty();
        parts::steady(cures, move |cures| match cures {
            Some(cures) => parts::paged(cures, "fix.none", cure_card),
            None => parts::hint(if is_blank { "fix.hint" } else { "fix.no_error" }),
        })
    });
    parts::page("fix.title", (view! { <PasteForm /> }, parts::filter_bar(), cures))
}

/// An output can be too long for a URL, so the route takes only its error lines.
#[component]
fn PasteForm() -> impl IntoView {
    let here = here();
    let live = live();
    let language = language();
    let in_route = parts::from_route(|route: &Route| route.viewing.words.clone());
    let field = NodeRef::<Textarea>::new();
    // The box is filled from the browser, since Leptos does not escape what the server puts inside a `textarea`.
    let last_sent = StoredValue::new(String::new());

    let typed = move || field.try_get_untracked().flatten().map(|field| field.value());
    let send = move || {
        let Some(pasted) = typed() else { return };
        live.call(api::error_lines(pasted.clone()), move |lines: String| {
            if typed() == Some(pasted) {
                last_sent.set_value(lines.clone());
                let change = |route: &mut Route| {
                    route.viewing.words = lines;
                    route.viewing.skip = None;
                };
                if in_route.read_untracked().is_empty() { here.go(change) } else { here.replace(change) }
            }
        });
    };
    Effect::new(move || {
        let lines = in_route.get();
        if let Some(field) = field.get_untracked().filter(|_| lines != *last_sent.read_value()) {
            field.set_value(&lines);
            last_sent.set_value(lines);
        }
    });

    let pause = Pause::new(PAUSE);
    let on_input = move |_| pause.then(send);
    let on_submit = |event: SubmitEvent| event.prevent_default();
    let label = language.t("fix.paste");
    view! {
        <form class="paste" action=here.route.read_untracked().path() on:submit=on_submit>
            <textarea
                node_ref=field
                name="words"
                rows="4"
                data-key="/"
                spellcheck="false"
                aria-label=label.clone()
                placeholder=label
                on:input=on_input
            ></textarea>
            {here.hidden_fields(&["words", "skip"])}
            <button class="button before-wasm">{language.t("filter.apply")}</button>
        </form>
    }
}

pub fn cure_card(cure: Cure) -> AnyView {
    let Cure { turn, prompt, facts, command, error, is_cured, outcome, steps, remark } = cure;
    let dot = if is_cured { "dot good" } else { "dot warning" };
    view! {
        <article class="card cure">
            {parts::turn_link("title", prompt, turn)} <p class="hint">{facts}</p> <pre class="error">
                <span class="hint">"$ "{command}"\n"</span>
                {error}
            </pre> <p class="healthy">
                <span class=dot></span>
                {outcome}
            </p> {each(steps, step)} {parts::remark(remark)}
        </article>
    }
    .into_any()
}

fn step(CureStep { file, html }: CureStep) -> AnyView {
    let name = (!file.is_empty()).then(|| view! { <p class="diff-file">{file}</p> });
    view! { <div class="cure-step">{name} <div inner_html=html></div></div> }.into_any()
}
