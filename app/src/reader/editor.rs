use leptos::{ev, html, prelude::*};

use super::Scope;
use crate::{
    api,
    data::{Change, Source},
    dom,
    language::language,
    live::live,
};

/// Edits a prompt or a passage. The original stays in the archive, and is shown beside the edit.
#[component]
pub fn TextEditor(scope: Scope, path: String, close: Callback<()>) -> impl IntoView {
    let (live, language, source) = (live(), language(), RwSignal::new(None::<Source>));
    live.call(api::text_source(scope.turn.get_value(), path.clone()), move |loaded| drop(source.try_set(Some(loaded))));
    let path = StoredValue::new(path);
    let edit = move |text| Change::Edit { turn: scope.turn.get_value(), path: path.get_value(), text };
    move || {
        let Source { text, original } = source.get()?;
        let original = original.map(|original| view! {
            <div class="original">
                <div class="sheet-head">
                    <strong>{language.t("turn.original")}</strong>
                    <button type="button" class="button" on:click=move |_| live.change_then(edit(None), move || _ = close.try_run(()))>{language.t("turn.revert")}</button>
                </div>
                <div class="plain" tabindex="0">{original}</div>
            </div>
        });
        Some(view! { <Form label="turn.edit" text close change=move |text| edit(Some(text)) />{original} })
    }
}

/// Stays open, with its text, until the change has been saved.
#[component]
pub fn Form(
    label: &'static str,
    #[prop(optional)] text: String,
    #[prop(optional)] is_line: bool,
    close: Callback<()>,
    #[prop(into)] change: Callback<(String,), Change>,
) -> impl IntoView {
    let (live, language, text, form) = (live(), language(), RwSignal::new(text), NodeRef::<html::Form>::new());
    let save = move || live.change_then(change.run((text.get_untracked(),)), move || _ = close.try_run(()));
    let on_key = move |event: ev::KeyboardEvent| match event.key().as_str() {
        _ if event.is_composing() => {}
        "Escape" => close.run(()),
        "Enter" if event.ctrl_key() || event.meta_key() => save(),
        _ => {}
    };
    let on_submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        save();
    };
    dom::when_shown(move || {
        let field = form.try_get_untracked().flatten().and_then(|form| form.first_element_child());
        field.and_then(|field| wasm_bindgen::JsCast::dyn_into::<web_sys::HtmlElement>(field).ok()?.focus().ok());
    });
    let field = match is_line {
        true => view! { <input type="text" required maxlength="80" aria-label=language.t(label) placeholder=language.t(label) bind:value=text /> }.into_any(),
        false => view! { <textarea rows="5" aria-label=language.t(label) bind:value=text></textarea> }.into_any(),
    };
    view! {
        <form class="editor" node_ref=form on:submit=on_submit on:keydown=on_key>
            {field}
            <button class="button primary">{language.t("app.save")}</button>
            <button type="button" class="button" on:click=move |_| close.run(())>{language.t("app.cancel")}</button>
        </form>
    }
    .into_any()
}
