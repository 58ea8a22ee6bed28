//! What a person has added to a turn: its tags, its note, and the edits that lost to another machine's.

use leptos::prelude::*;

use super::scope::Scope;
use crate::{
    change::Change,
    data::TurnView,
    icon::{self, icon},
    language::language,
    live::live,
    route::here,
};

#[component]
pub fn Annotations(scope: Scope, turn: Memo<TurnView>) -> impl IntoView {
    let tags = Memo::new(move |_| turn.read().tags.clone());
    let note = Memo::new(move |_| turn.read().note.clone());
    let outvoted = Memo::new(move |_| turn.read().outvoted_edits.clone());
    let has_no_tags = move || tags.read().is_empty();
    let has_no_note = move || note.read().is_empty();
    let tag_chips = move || tags.get().into_iter().map(|name| view! { <TagChip scope name /> }).collect_view();
    let outvoted_edits = move || outvoted.get().into_iter().map(|text| view! { <OutvotedEdit text /> }).collect_view();
    view! {
        <div class="tags" hidden=has_no_tags>
            {tag_chips}
        </div>
        <p class="note" hidden=has_no_note>
            {note}
        </p>
        {outvoted_edits}
    }
}

#[component]
fn TagChip(scope: Scope, name: String) -> impl IntoView {
    let live = live();
    let text = format!("#{name}");
    let remove_label = language().with("turn.remove_tag", &[("name", &name)]);
    let removal = Change::Tag { turn: scope.turn.get_value(), name: name.clone(), is_on: false };
    let remove = move |_| live.change(removal.clone());
    let href = here().link(move |route| route.browse().tag = name.clone());
    view! {
        <span class="tag">
            <a href=href>{text}</a>
            <button type="button" class="needs-wasm" aria-label=remove_label on:click=remove>
                {icon(icon::CLOSE)}
            </button>
        </span>
    }
}

#[component]
fn OutvotedEdit(text: String) -> impl IntoView {
    view! {
        <details class="outvoted">
            <summary class="quiet-link">{language().t("turn.outvoted")}</summary>
            <p class="note">{text}</p>
        </details>
    }
}
