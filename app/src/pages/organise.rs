//! Names and merges projects, and renames and removes tags.

use leptos::{ev, prelude::*};
use recall_model::{LikelyClone, ProjectCount, TagCount};

use super::parts;
use crate::{
    api,
    data::{Change, Groups},
    language::language,
    live::live,
    loading::{loaded, no_key},
};

#[component]
pub fn Organise() -> impl IntoView {
    let lists = loaded(no_key(), |()| api::all_groups(), |(), groups: ReadSignal<Groups>| lists(groups));
    parts::page("organise.title", lists)
}

fn lists(groups: ReadSignal<Groups>) -> AnyView {
    view! {
        <CloneList groups />
        <ProjectList groups />
        <TagList groups />
    }
    .into_any()
}

#[component]
fn CloneList(groups: ReadSignal<Groups>) -> impl IntoView {
    let language = language();
    let has_none = move || groups.read().clones.is_empty();
    let clones = move || groups.get().clones;
    let key = |clone: &LikelyClone| (clone.project.name.clone(), clone.of.name.clone());
    let row = |clone: LikelyClone| view! { <CloneRow clone /> };
    view! {
        <section hidden=has_none>
            <h2>{language.t("organise.clones")}</h2>
            <p class="hint">{language.t("organise.clones_hint")}</p>
            <For each=clones key=key children=row />
        </section>
    }
}

#[component]
fn CloneRow(clone: LikelyClone) -> impl IntoView {
    let LikelyClone { project, of, shared_files } = clone;
    let live = live();
    let language = language();
    let label = language.with("organise.merge_into", &[("name", &of.name)]);
    let evidence = language.count("organise.shared_files", shared_files);
    let change = Change::Merge { project: project.path.clone(), into: Some(of.path) };
    let merge = move |_| live.change(change.clone());
    view! {
        <div class="item">
            <span class="rename">{project.name}</span>
            <button type="button" class="button needs-wasm" on:click=merge>
                {label}
            </button>
            <p class="merged">
                <code>{project.path}</code>
                <span>{evidence}</span>
            </p>
        </div>
    }
    .into_any()
}

#[component]
fn ProjectList(groups: ReadSignal<Groups>) -> impl IntoView {
    let language = language();
    let projects = move || groups.get().projects;
    let key = |project: &ProjectCount| (project.path.clone(), project.name.clone());
    let row = move |project: ProjectCount| view! { <ProjectRow project groups /> };
    view! {
        <h2>{language.t("nav.projects")}</h2>
        <p class="hint">{language.t("organise.projects_hint")}</p>
        <For each=projects key=key children=row />
    }
}

#[component]
fn ProjectRow(project: ProjectCount, groups: ReadSignal<Groups>) -> impl IntoView {
    let ProjectCount { path, name, .. } = project;
    let path = StoredValue::new(path);
    let rename = Callback::new(move |name: String| Change::Alias { project: path.get_value(), name });
    let merge_label = language().with("organise.merge_label", &[("name", &name)]);
    let merged_folders = move || {
        let own = groups.get().merges.into_iter().filter(|folder| folder.project == path.get_value());
        own.map(|folder| view! { <MergedFolderLine path=folder.path /> }).collect_view()
    };
    view! {
        <div class="item">
            <NameForm name rename />
            <MergeSelect path groups label=merge_label />
            <p class="merged">
                <code>{path.get_value()}</code>
            </p>
            {merged_folders}
        </div>
    }
    .into_any()
}

/// Merges the project at `path` into another.
#[component]
fn MergeSelect(path: StoredValue<String>, groups: ReadSignal<Groups>, label: String) -> impl IntoView {
    let live = live();
    // The choices are filled in on first use, since every row would otherwise hold every project.
    let is_choosing = RwSignal::new(false);
    let options = move || {
        let projects = if is_choosing.get() { groups.get().projects } else { Vec::new() };
        let others = projects.into_iter().filter(|other| other.path != path.get_value() && !other.path.is_empty());
        others.map(|project| view! { <MergeOption project /> }).collect_view()
    };
    let on_focus = move |_| is_choosing.set(true);
    let on_hover = move |_| is_choosing.set(true);
    let merge = move |event: ev::Event| {
        let into = Some(event_target_value(&event));
        live.change(Change::Merge { project: path.get_value(), into });
    };
    view! {
        <select class="chip needs-wasm" aria-label=label on:focus=on_focus on:pointerenter=on_hover on:change=merge>
            <option value="" selected disabled>
                {language().t("organise.merge")}
            </option>
            {options}
        </select>
    }
}

#[component]
fn MergeOption(project: ProjectCount) -> impl IntoView {
    let text = format!("{} ({})", project.name, project.path);
    view! { <option value=project.path>{text}</option> }
}

#[component]
fn MergedFolderLine(path: String) -> impl IntoView {
    let live = live();
    let separation = Change::Merge { project: path.clone(), into: None };
    let separate = move |_| live.change(separation.clone());
    view! {
        <p class="merged">
            <code>{path}</code>
            <button type="button" class="quiet-link needs-wasm" on:click=separate>
                {language().t("organise.separate")}
            </button>
        </p>
    }
}

#[component]
fn TagList(groups: ReadSignal<Groups>) -> impl IntoView {
    let language = language();
    let hint =
        move || language.t(if groups.read().tags.is_empty() { "organise.no_tags" } else { "organise.tags_hint" });
    let tags = move || groups.get().tags;
    let key = |tag: &TagCount| (tag.name.clone(), tag.turns);
    let row = |tag: TagCount| view! { <TagRow tag /> };
    view! {
        <h2>{language.t("nav.tags")}</h2>
        <p class="hint">{hint}</p>
        <For each=tags key=key children=row />
    }
}

/// Removing the tag takes two clicks: the first only asks.
#[component]
fn TagRow(tag: TagCount) -> impl IntoView {
    let TagCount { name, turns } = tag;
    let live = live();
    let language = language();
    let old_name = StoredValue::new(name.clone());
    let rename = Callback::new(move |name: String| Change::RenameTag { old: old_name.get_value(), new: Some(name) });
    let is_asking = RwSignal::new(false);
    let remove = move |_| {
        if is_asking.get_untracked() {
            live.change(Change::RenameTag { old: old_name.get_value(), new: None });
        } else {
            is_asking.set(true);
        }
    };
    let stop_asking = move |_| is_asking.set(false);
    let label = move || {
        if is_asking.get() {
            language.count("organise.confirm_removal", turns as usize)
        } else {
            language.t("organise.remove")
        }
    };
    view! {
        <div class="item">
            <NameForm name rename />
            <button type="button" class="button needs-wasm" class:danger=is_asking on:click=remove on:blur=stop_asking>
                {label}
            </button>
        </div>
    }
    .into_any()
}

/// A name that can be changed in place. `rename` makes the change from the new name.
#[component]
fn NameForm(name: String, rename: Callback<String, Change>) -> impl IntoView {
    let live = live();
    let language = language();
    let label = language.with("organise.name_of", &[("name", &name)]);
    let first_value = name.clone();
    let typed = RwSignal::new(name.clone());
    let is_unchanged = move || *typed.read() == name;
    let on_input = move |event: ev::Event| typed.set(event_target_value(&event));
    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        live.change_then(rename.run(typed.get_untracked()), move || live.say("app.saved"));
    };
    view! {
        <form class="rename" on:submit=save>
            <input type="text" maxlength="80" aria-label=label value=first_value on:input=on_input />
            <button class="button needs-wasm" disabled=is_unchanged>
                {language.t("organise.rename")}
            </button>
        </form>
    }
    .into_any()
}
