//! The parts that several pages share.

use leptos::prelude::*;

use crate::{
    base::at_base,
    data::{Figure, SourceFolder},
    language::language,
    reader::back_link,
    route::{Page, Viewing, here},
};

/// A page's title bar, and its scrolling content.
pub fn page(title: &str, content: AnyView) -> AnyView {
    let title = language().t(title);
    let label = title.clone();
    view! {
        <div class="reader-head">{back_link()} <h1>{title}</h1></div>
        <div class="scroller" tabindex="0" role="region" aria-label=label>
            <div class="column page">{content}</div>
        </div>
    }
    .into_any()
}

/// What `page` is to show. It holds still while the route is leaving for another page.
pub fn viewing(page: Page) -> Memo<Viewing> {
    let here = here();
    Memo::new(move |before: Option<&Viewing>| {
        let route = here.route.get();
        if route.page == page { route.viewing } else { before.cloned().unwrap_or_default() }
    })
}

pub fn hint(key: &str) -> AnyView {
    view! { <p class="hint">{language().t(key)}</p> }.into_any()
}

/// A form whose fields go into the URL, beside those of the list.
pub fn lookup(path: &str, button: &str, fields: AnyView) -> AnyView {
    view! {
        <form class="lookup" action=at_base(path)>
            {fields}
            {here().hidden_fields(&["path", "line", "skip", "words"])}
            <button class="button">{language().t(button)}</button>
        </form>
    }
    .into_any()
}

/// A row of large figures.
#[component]
pub fn Totals(figures: Vec<Figure>) -> impl IntoView {
    let total = |Figure { label, value }: Figure| {
        view! {
            <div>
                <dt>{label}</dt>
                <dd>{value}</dd>
            </div>
        }
    };
    let totals = figures.into_iter().map(total).collect_view();
    view! { <dl class="totals">{totals}</dl> }.into_any()
}

/// Where Recall looks for history.
#[component]
pub fn Sources(folders: Vec<SourceFolder>) -> impl IntoView {
    let rows = folders.into_iter().map(|folder| view! { <SourceRow folder /> }).collect_view();
    view! {
        <dl class="facts-table">{rows}</dl>
        {hint("status.add_source")}
    }
    .into_any()
}

#[component]
fn SourceRow(folder: SourceFolder) -> impl IntoView {
    let SourceFolder { agent, path, exists } = folder;
    let missing = (!exists).then(|| view! { <span class="badge">{language().t("status.missing")}</span> });
    view! {
        <dt>{agent}</dt>
        <dd>
            <code>{path}</code>
            {missing}
        </dd>
    }
}
