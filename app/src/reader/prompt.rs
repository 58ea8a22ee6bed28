//! The head of a turn: its prompt, its facts, and what can be done with it.

use leptos::prelude::*;

use super::{
    action::{action, copy_action},
    annotations::Annotations,
    editor::{Form, Shape, TextEditor, while_open},
    scope::Scope,
    text::LongText,
};
use crate::{
    address::Address,
    change::Change,
    data::TurnView,
    drafts::{Draft, Purpose},
    icon::{self, icon},
    language::language,
    live::live,
    route::{Page, here},
};

/// The forms that can open under the prompt.
#[derive(Clone, Copy)]
struct Forms {
    tag: Draft,
    note: Draft,
    edit: Draft,
}

#[component]
pub fn Prompt(scope: Scope, turn: Memo<TurnView>, in_session: bool) -> impl IntoView {
    let forms = Forms {
        tag: scope.draft(Purpose::Tag),
        note: scope.draft(Purpose::Note),
        edit: scope.draft(Purpose::Edit(Address::Prompt)),
    };
    let prompt = Memo::new(move |_| turn.read().prompt.clone());
    let text = move || view! { <LongText scope text=prompt.get() /> };
    view! {
        <div class="prompt">
            {text} <TurnFacts scope turn in_session /> <Annotations scope turn /> <TurnActions scope turn forms />
            <OpenForms scope turn forms />
        </div>
    }
    .into_any()
}

#[component]
fn TurnFacts(scope: Scope, turn: Memo<TurnView>, in_session: bool) -> impl IntoView {
    let language = language();
    let is_live = Memo::new(move |_| turn.read().is_live);
    let rewound = Memo::new(move |_| turn.read().rewound);
    let hides_dot = move || !is_live.get();
    let hides_badge = move || !rewound.get();
    let facts = move || turn.read().facts.join(" · ");
    let alone_link = in_session.then(|| {
        let href = here().link_to(Page::Turn(scope.turn.get_value()));
        view! { <a href=href>{language.t("turn.alone")}</a> }
    });
    view! {
        <div class="turn-facts">
            <span class="dot busy" role="img" aria-label=language.t("turn.running") hidden=hides_dot></span>
            <span>{facts}</span>
            <span class="badge" hidden=hides_badge>
                {language.t("turn.rewound")}
            </span>
            {alone_link}
        </div>
    }
}

#[component]
fn TurnActions(scope: Scope, turn: Memo<TurnView>, forms: Forms) -> impl IntoView {
    let live = live();
    let deleted = Memo::new(move |_| turn.read().deleted);
    let delete = move || live.change(Change::Delete { id: scope.turn.get_value() });
    let delete_action = move || (!deleted.get()).then(|| action(icon::TRASH, "turn.delete", Some("#"), delete));
    view! {
        <div class="actions needs-wasm">
            {copy_action(scope, Address::Prompt, "turn.copy", Some("c"))} <BookmarkButton scope turn />
            {action(icon::TAG, "turn.tag", Some("t"), move || forms.tag.open())}
            {action(icon::NOTE, "turn.note", Some("m"), move || forms.note.open())}
            {action(icon::EDIT, "turn.edit", Some("e"), move || forms.edit.open())} {delete_action}
        </div>
    }
}

#[component]
fn BookmarkButton(scope: Scope, turn: Memo<TurnView>) -> impl IntoView {
    let live = live();
    let language = language();
    let bookmarked = Memo::new(move |_| turn.read().bookmarked);
    let is_pressed = move || bookmarked.get().to_string();
    let label = move || language.t(if bookmarked.get() { "turn.bookmarked" } else { "turn.bookmark" });
    let toggle = move |_| {
        let is_on = !bookmarked.get_untracked();
        live.change(Change::Bookmark { turn: scope.turn.get_value(), is_on });
    };
    view! {
        <button
            type="button"
            class="action"
            class:saved=bookmarked
            data-key="b"
            data-command=language.t("turn.bookmark")
            aria-pressed=is_pressed
            on:click=toggle
        >
            {icon(icon::BOOKMARK)}
            <span>{label}</span>
        </button>
    }
}

#[component]
fn OpenForms(scope: Scope, turn: Memo<TurnView>, forms: Forms) -> impl IntoView {
    let Forms { tag, note, edit } = forms;
    let add_tag = Callback::new(move |name: String| Change::Tag { turn: scope.turn.get_value(), name, is_on: true });
    let save_note = Callback::new(move |text: String| Change::Note { turn: scope.turn.get_value(), text });
    let tag_form =
        move || view! { <Form label="turn.tag_name" shape=Shape::Line draft=tag change=add_tag /> }.into_any();
    let note_form = move || {
        let saved = turn.get_untracked().note;
        view! { <Form label="turn.note" shape=Shape::Area saved draft=note change=save_note /> }.into_any()
    };
    let edit_form = move || view! { <TextEditor scope path=Address::Prompt draft=edit /> }.into_any();
    (while_open(tag, tag_form), while_open(note, note_form), while_open(edit, edit_form))
}
