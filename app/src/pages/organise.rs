//! Names and merges projects, and renames and removes tags.

use leptos::{ev, prelude::*};
use recall_model::{LikelyClone, ProjectCount, TagCount};

use super::parts;
use crate::{
    api,
    change::{Change, tag_name},
    language::{Language, language},
    live::{Live, live, set_if_changed},
    loading::{loaded, no_key},
    page_data::status::Groups,
    route::{Here, here},
};

pub fn organise() -> AnyView {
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
    let merger = Merger::new();
    let language = language();
    let label = language.with("organise.merge_into", &[("name", &of.name)]);
    let evidence = language.count("organise.shared_files", shared_files);
    let path = project.path.clone();
    let merge = move |_| merger.merge(path.clone(), of.path.clone());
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
    let live = live();
    let rename = Callback::new(move |name: String| {
        live.change_then(Change::Alias { project: path.get_value(), name }, move || live.say("app.saved"));
    });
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

#[derive(Clone, Copy)]
struct Merger {
    live: Live,
    here: Here,
    language: Language,
}

impl Merger {
    fn new() -> Self {
        Self { live: live(), here: here(), language: language() }
    }

    /// A filter by the project goes with it.
    fn merge(self, project: String, into: String) {
        let change = Change::Merge { project: project.clone(), into: Some(into.clone()) };
        self.live.change_then(change, move || {
            if self.here.route.read_untracked().list.project == project {
                self.here.replace(|route| route.list.project = into);
            }
            self.live.offer_undo(self.language.t("organise.merged"), Change::Merge { project, into: None });
        });
    }
}

/// Merges the project at `path` into another. Choosing one does nothing yet, since an arrow key does that too.
#[component]
fn MergeSelect(path: StoredValue<String>, groups: ReadSignal<Groups>, label: String) -> impl IntoView {
    let merger = Merger::new();
    let chosen = RwSignal::new(String::new());
    // The choices are filled in on first use, since every row would otherwise hold every project.
    let is_choosing = RwSignal::new(false);
    let others = move || {
        let mut projects = if is_choosing.get() { groups.get().projects } else { Vec::new() };
        projects.retain(|other| other.path != path.get_value() && !other.path.is_empty());
        projects.sort_by(|a, b| a.name.cmp(&b.name));
        projects
    };
    let key = |project: &ProjectCount| (project.path.clone(), project.name.clone());
    let option = |project: ProjectCount| view! { <MergeOption project /> };
    let on_focus = move |_| set_if_changed(is_choosing, true);
    let on_hover = move |_| set_if_changed(is_choosing, true);
    let on_change = move |event: ev::Event| chosen.set(event_target_value(&event));
    let has_no_choice =
        move || !groups.read().projects.iter().any(|other| !other.path.is_empty() && other.path == *chosen.read());
    let merge = move |_| merger.merge(path.get_value(), chosen.get_untracked());
    view! {
        <select class="chip needs-wasm" aria-label=label on:focus=on_focus on:pointerenter=on_hover on:change=on_change>
            <option value="">{language().t("organise.merge")}</option>
            <For each=others key=key children=option />
        </select>
        <button type="button" class="button needs-wasm" disabled=has_no_choice on:click=merge>
            {language().t("organise.do_merge")}
        </button>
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

/// A filter by the tag follows what is done to it.
#[component]
fn TagRow(tag: TagCount) -> impl IntoView {
    let TagCount { name, turns } = tag;
    let here = here();
    let live = live();
    let language = language();
    let old_name = StoredValue::new(name.clone());
    let set_name = move |new: Option<String>| {
        let old = old_name.get_value();
        live.change_then(Change::RenameTag { old: old.clone(), new: new.clone() }, move || {
            if here.route.read_untracked().list.tag == old {
                here.replace(|route| route.list.tag = tag_name(&new.unwrap_or_default()).to_owned());
            }
            live.say("app.saved");
        });
    };
    let rename = Callback::new(move |name: String| set_name(Some(name)));
    let question = move || language.count("organise.confirm_removal", turns as usize);
    view! {
        <div class="item">
            <NameForm name rename />
            {parts::confirmed("organise.remove", question, move || set_name(None))}
        </div>
    }
    .into_any()
}

/// A name that can be changed in place.
#[component]
fn NameForm(name: String, rename: Callback<String>) -> impl IntoView {
    let language = language();
    let label = language.with("organise.name_of", &[("name", &name)]);
    let first_value = name.clone();
    let typed = RwSignal::new(name.clone());
    let is_unchanged = move || *typed.read() == name;
    let on_input = move |event: ev::Event| typed.set(event_target_value(&event));
    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        rename.run(typed.get_untracked());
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
