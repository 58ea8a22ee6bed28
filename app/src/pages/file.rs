//! Every change that agents made to one file.

use leptos::prelude::*;

use super::parts;
use crate::{
    address::Opened,
    api,
    language::language,
    loading::loaded,
    page_data::{FileChange, FileView, RecentFile},
    route::{Page, Viewing, here},
};

#[component]
pub fn FilePage() -> impl IntoView {
    let viewing = parts::viewing(Page::File);
    let timeline = loaded(viewing, api::file_view, |_, file: ReadSignal<FileView>| {
        (move || view! { <Timeline file=file.get() /> }).into_any()
    });
    let lookup = parts::lookup("/file", "file.show", view! { <FileFields viewing /> }.into_any());
    parts::page("file.title", (lookup, timeline).into_any())
}

#[component]
fn FileFields(viewing: Memo<Viewing>) -> impl IntoView {
    let language = language();
    let path = move || viewing.get().path;
    let line = move || viewing.get().line;
    view! {
        <input
            type="text"
            name="path"
            aria-label=language.t("file.path")
            placeholder=language.t("file.path")
            value=path
            prop:value=path
        />
        <input
            type="text"
            name="line"
            class="short"
            inputmode="numeric"
            aria-label=language.t("file.line")
            placeholder=language.t("file.line")
            value=line
            prop:value=line
        />
    }
}

#[component]
fn Timeline(file: FileView) -> impl IntoView {
    let FileView { name, summary, changes, earlier, recent } = file;
    let has_name = !name.is_empty();
    let heading = has_name.then(|| {
        view! {
            <h2>
                <code>{name}</code>
            </h2>
        }
    });
    let recent_files = recent.into_iter().map(|file| view! { <RecentFileLink file /> }).collect_view();
    let entries = changes.into_iter().map(|change| view! { <TimelineEntry change /> }).collect_view();
    let pager = earlier.map(|skipped| view! { <EarlierLink skipped /> });
    view! {
        {heading}
        <p class="hint">{summary}</p>
        {recent_files}
        <ol class="timeline">{entries}</ol>
        {pager}
    }
    .into_any()
}

#[component]
fn RecentFileLink(file: RecentFile) -> impl IntoView {
    let RecentFile { name, path, facts } = file;
    let href = here().link_to_file(path);
    view! {
        <a class="entry" href=href>
            <code>{name}</code>
            <span class="hint">{facts}</span>
        </a>
    }
}

#[component]
fn TimelineEntry(change: FileChange) -> impl IntoView {
    let FileChange { turn, prompt, facts, segment, diff_html } = change;
    let opened = segment.map(|address| Opened { address, offset: None });
    let href = here().link(move |route| {
        route.show(Page::Turn(turn.clone()));
        route.reading.open.clone_from(&opened);
    });
    view! {
        <li>
            <a class="title" href=href>
                {prompt}
            </a>
            <p class="hint">{facts}</p>
            <div inner_html=diff_html></div>
        </li>
    }
}

#[component]
fn EarlierLink(skipped: usize) -> impl IntoView {
    let href = here().link(move |route| route.viewing.skip = Some(skipped));
    view! {
        <p class="pager">
            <a class="button" href=href>
                {language().t("file.earlier")}
            </a>
        </p>
    }
}
