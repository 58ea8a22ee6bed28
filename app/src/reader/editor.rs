//! The forms for a tag, a note, and an edit of a prompt or a passage.

use leptos::{ev, html, prelude::*};

use super::scope::Scope;
use crate::{
    address::Address, api, change::Change, data::WrittenText, drafts::Draft, language::language, live::live,
    loading::afresh,
};

/// The kind of text box that a form has.
#[derive(Clone, Copy)]
pub enum Shape {
    Line,
    Area,
}

pub fn while_open(draft: Draft, form: impl Fn() -> AnyView + Clone + Send + Sync + 'static) -> AnyView {
    afresh(move || draft.is_open.get(), move |is_open: bool| is_open.then(&form).into_any())
}

/// Edits a prompt or a passage. The original stays in the archive, and is shown beside the edit.
#[component]
pub fn TextEditor(scope: Scope, path: Address, draft: Draft) -> impl IntoView {
    let source = RwSignal::new(None::<WrittenText>);
    live().call(api::text_source(scope.turn.get_value(), path.clone()), move |loaded: WrittenText| {
        source.try_set(Some(loaded));
    });
    let path = StoredValue::new(path);
    let edit = move |text: Option<String>| Change::Edit { turn: scope.turn.get_value(), path: path.get_value(), text };
    let change = Callback::new(move |text: String| edit(Some(text)));
    move || {
        let WrittenText { text, original } = source.get()?;
        let original = original.map(|text| view! { <Original text revert=edit(None) draft /> });
        Some(view! {
            <Form label="turn.edit" shape=Shape::Area saved=text draft change />
            {original}
        })
    }
}

/// Stays open, with its text, until the change has been saved. `change` makes that change from what was typed.
#[component]
pub fn Form(
    label: &'static str,
    shape: Shape,
    #[prop(optional)] saved: String,
    draft: Draft,
    change: Callback<String, Change>,
) -> impl IntoView {
    let live = live();
    let language = language();
    let text = draft.text(saved);
    let form = NodeRef::<html::Form>::new();
    let close = move || draft.closer()();
    let save = move || live.change_then(change.run(text.get_untracked()), draft.closer());
    let on_key = move |event: ev::KeyboardEvent| {
        if event.is_composing() {
            return;
        }
        match event.key().as_str() {
            "Escape" => close(),
            "Enter" if event.ctrl_key() || event.meta_key() => save(),
            _ => {}
        }
    };
    let on_submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        save();
    };
    let cancel = move |_| close();
    draft.focus_if_asked_for(form);
    view! {
        <form class="editor" node_ref=form on:submit=on_submit on:keydown=on_key>
            <TextField label shape text />
            <button class="button primary">{language.t("app.save")}</button>
            <button type="button" class="button" on:click=cancel>
                {language.t("app.cancel")}
            </button>
        </form>
    }
    .into_any()
}

#[component]
fn TextField(label: &'static str, shape: Shape, text: RwSignal<String>) -> impl IntoView {
    let label = language().t(label);
    match shape {
        Shape::Line => {
            let hint = label.clone();
            view! { <input type="text" required maxlength="80" aria-label=label placeholder=hint bind:value=text /> }
                .into_any()
        }
        Shape::Area => view! { <textarea rows="5" aria-label=label bind:value=text></textarea> }.into_any(),
    }
}

/// The text as it was before it was edited. `revert` is the change that brings it back.
#[component]
fn Original(text: String, revert: Change, draft: Draft) -> impl IntoView {
    let live = live();
    let language = language();
    let on_revert = move |_| live.change_then(revert.clone(), draft.closer());
    view! {
        <div class="original">
            <div class="sheet-head">
                <strong>{language.t("turn.original")}</strong>
                <button type="button" class="button" on:click=on_revert>
                    {language.t("turn.revert")}
                </button>
            </div>
            <div class="plain" tabindex="0">
                {text}
            </div>
        </div>
    }
}
