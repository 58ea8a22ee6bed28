//! Every change that agents made to one file, and the versions that they left.

use leptos::{ev::SubmitEvent, prelude::*};

use super::parts::{self, each};
use crate::{
    address::Opened,
    api,
    language::language,
    page_data::files::{FileChange, FileView, RecentFile, SideView, VersionView},
    route::{Page, Route, Viewing, here},
};

pub fn file() -> AnyView {
    let content = parts::answered(api::file_view, |_, file| parts::steady(file, sections));
    parts::page("file.title", (view! { <Lookup /> }, content))
}

#[component]
fn Lookup() -> impl IntoView {
    let here = here();
    let language = language();
    let path = following(|route| route.viewing.path.clone());
    let line = following(|route| route.viewing.line.clone());
    let on_submit = move |event: SubmitEvent| {
        event.prevent_default();
        let viewing = Viewing { path: path.get_untracked(), line: line.get_untracked(), ..Viewing::default() };
        here.go(|route| route.viewing = viewing);
    };
    view! {
        <form class="lookup" action=here.route.read_untracked().path() on:submit=on_submit>
            <input
                type="text"
                name="path"
                data-key="/"
                aria-label=language.t("file.path")
                placeholder=language.t("file.path")
                value=path.get_untracked()
                bind:value=path
            />
            <input
                type="text"
                name="line"
                class="short"
                inputmode="numeric"
                aria-label=language.t("file.line")
                placeholder=language.t("file.line")
                value=line.get_untracked()
                bind:value=line
            />
            {here.hidden_fields(&["path", "line", "skip", "version"])}
            <button class="button">{language.t("file.show")}</button>
        </form>
    }
}

/// A field's text, which is set again whenever that part of the route changes.
fn following(read: fn(&Route) -> String) -> RwSignal<String> {
    let in_route = parts::from_route(read);
    let text = RwSignal::new(in_route.get_untracked());
    Effect::watch(move || in_route.get(), move |latest, _, _| text.set(latest.clone()), false);
    text
}

fn sections(file: FileView) -> AnyView {
    match file {
        FileView::Recent { summary, files } => {
            let list = (files.paging.total > 0).then(|| parts::paged(files, "", recent_file_link));
            (parts::remark(summary), list).into_any()
        }
        FileView::Timeline { name, summary, changes } => {
            let list = (changes.paging.total > 0).then(|| parts::paged(changes, "", timeline_entry));
            (file_heading(name), parts::remark(summary), list).into_any()
        }
        FileView::Version(version) => version_sections(version),
    }
}

fn file_heading(name: String) -> AnyView {
    view! {
        <h2>
            <code>{name}</code>
        </h2>
    }
    .into_any()
}

fn recent_file_link(RecentFile { name, path, facts }: RecentFile) -> AnyView {
    view! {
        <a class="entry" href=here().link_to_file(path)>
            <code>{name}</code>
            <span class="hint">{facts}</span>
        </a>
    }
    .into_any()
}

fn timeline_entry(change: FileChange) -> AnyView {
    let FileChange { turn, prompt, facts, segment, diff_html, is_cut } = change;
    let here = here();
    let version = turn.clone();
    let version_href = here.link(move |route| route.viewing.version.clone_from(&version));
    let opened = segment.map(|address| Opened { address, offset: None });
    let turn_href = here.link(move |route| {
        route.show(Page::Turn(turn.clone()));
        route.reading.open.clone_from(&opened);
    });
    view! {
        <article class="change">
            <a class="title" href=turn_href>
                {prompt}
            </a>
            <p class="hint">{facts}</p>
            <div inner_html=diff_html></div>
            <p class="remarks">
                <a class="quiet-link" href=version_href>
                    {language().t(if is_cut { "file.whole_change" } else { "file.version" })}
                </a>
            </p>
        </article>
    }
    .into_any()
}

fn version_sections(version: VersionView) -> AnyView {
    let VersionView { name, turn, prompt, facts, sides, is_whole_file, diff_html } = version;
    let back_href = here().link(|route| route.viewing.version.clear());
    view! {
        <a class="quiet-link" href=back_href>
            {language().t("file.all_changes")}
        </a>
        {file_heading(name)}
        {parts::turn_link("title", prompt, turn)}
        <p class="hint">{facts}</p>
        <div class="cards">{each(sides, side_card)}</div>
        {parts::hint(if is_whole_file { "file.whole_diff" } else { "file.own_edits" })}
        <div class="version" inner_html=diff_html></div>
    }
    .into_any()
}

fn side_card(SideView { label, state, download, has_secret }: SideView) -> AnyView {
    let verb = language().t(if has_secret { "file.download_anyway" } else { "file.download" });
    let name = format!("{verb}: {label}");
    let link = download.map(|href| {
        view! {
            <p class="buttons">
                <a class="button" href=href rel="external" download="" aria-label=name>
                    {verb}
                </a>
            </p>
        }
    });
    view! {
        <div class="card">
            <p class="title">{label}</p>
            <p class="hint">{state}</p>
            {has_secret.then(|| parts::hint("file.has_secret"))}
            {link}
        </div>
    }
    .into_any()
}
