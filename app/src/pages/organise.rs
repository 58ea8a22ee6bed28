//! Names and merges projects, and renames and removes tags.

use leptos::{ev::SubmitEvent, prelude::*};
use recall_model::{ProjectCount, TagCount};

use crate::{
    api,
    data::{Change, Groups},
    language::language,
    live::{live, loaded},
};

#[component]
pub fn Organise() -> impl IntoView {
    let show = |(), groups: ReadSignal<Groups>| {
        let language = language();
        view! {
            <h2>{language.t("nav.projects")}</h2>
            <p class="hint">{language.t("organise.projects_hint")}</p>
            <For each=move || groups.get().projects key=|project| (project.path.clone(), project.name.clone()) children=move |project| project_row(project, groups) />
            <h2>{language.t("nav.tags")}</h2>
            <p class="hint">{move || language.t(if groups.read().tags.is_empty() { "organise.no_tags" } else { "organise.tags_hint" })}</p>
            <For each=move || groups.get().tags key=|tag| (tag.name.clone(), tag.turns) children=tag_row />
        }
        .into_any()
    };
    super::page("organise.title", loaded(Memo::new(|_| ()), |()| api::all_groups(), show))
}

/// A name that can be changed in place.
fn name_form(label: String, name: String, change: impl Fn(String) -> Change + 'static) -> AnyView {
    let (live, typed) = (live(), RwSignal::new(name.clone()));
    let save = move |event: SubmitEvent| {
        event.prevent_default();
        live.change_then(change(typed.get_untracked()), move || live.say("app.saved"));
    };
    view! {
        <form class="rename" on:submit=save>
            <input type="text" maxlength="80" aria-label=label value=name.clone() on:input=move |event| typed.set(event_target_value(&event)) />
            <button class="button needs-wasm" disabled=move || *typed.read() == name>{language().t("organise.rename")}</button>
        </form>
    }
    .into_any()
}

fn project_row(ProjectCount { path, name, .. }: ProjectCount, groups: ReadSignal<Groups>) -> AnyView {
    let (live, language, path) = (live(), language(), StoredValue::new(path));
    // The choices are filled in on first use, since every row would otherwise hold every project.
    let is_choosing = RwSignal::new(false);
    let others = move || {
        let others = groups
            .get()
            .projects
            .into_iter()
            .filter(|other| is_choosing.get() && other.path != path.get_value() && !other.path.is_empty());
        others.map(|other| view! { <option value=other.path.clone()>{format!("{} ({})", other.name, other.path)}</option> }).collect_view()
    };
    let merge =
        move |event| live.change(Change::Merge { project: path.get_value(), into: Some(event_target_value(&event)) });
    let parts = move || {
        let part = |(part, _): (String, String)| {
            let separate = Change::Merge { project: part.clone(), into: None };
            view! {
                <p class="merged"><code>{part}</code>
                    <button type="button" class="quiet-link needs-wasm" on:click=move |_| live.change(separate.clone())>{language.t("organise.separate")}</button>
                </p>
            }
        };
        groups.get().merges.into_iter().filter(|(_, into)| *into == path.get_value()).map(part).collect_view()
    };
    let named = [("name", name.as_str())];
    view! {
        <div class="item">
            {name_form(language.with("organise.name_of", &named), name.clone(), move |name| Change::Alias { project: path.get_value(), name })}
            <select
                class="chip needs-wasm" aria-label=language.with("organise.merge_label", &named)
                on:focus=move |_| is_choosing.set(true) on:pointerenter=move |_| is_choosing.set(true) on:change=merge
            >
                <option value="" selected disabled>{language.t("organise.merge")}</option>
                {others}
            </select>
            <p class="merged"><code>{path.get_value()}</code></p>
            {parts}
        </div>
    }
    .into_any()
}

fn tag_row(TagCount { name, turns }: TagCount) -> AnyView {
    let (live, language, is_asking, old) = (live(), language(), RwSignal::new(false), StoredValue::new(name.clone()));
    let remove = move |_| {
        if is_asking.get_untracked() {
            live.change(Change::RenameTag { old: old.get_value(), new: None })
        } else {
            is_asking.set(true)
        }
    };
    view! {
        <div class="item">
            {name_form(language.with("organise.name_of", &[("name", &name)]), name, move |new| Change::RenameTag { old: old.get_value(), new: Some(new) })}
            <button type="button" class="button needs-wasm" class:danger=is_asking on:click=remove on:blur=move |_| is_asking.set(false)>
                {move || if is_asking.get() { language.count("organise.confirm_removal", turns as usize) } else { language.t("organise.remove") }}
            </button>
        </div>
    }
    .into_any()
}
