//! What the third pane shows when it is not showing history.

mod audit;
mod docs;
mod file;
mod organise;
mod prompts;
mod status;
mod usage;
mod welcome;

pub use audit::AuditPage;
pub use docs::DocsPage;
pub use file::FilePage;
use leptos::prelude::*;
pub use organise::Organise;
pub use prompts::PromptLibrary;
pub use status::StatusPage;
pub use usage::UsagePage;
pub use welcome::Welcome;

use crate::{
    data::SourceFolder,
    language::language,
    reader::back_link,
    route::{Page, Viewing, here},
};

fn page(title: &str, content: AnyView) -> AnyView {
    let title = language().t(title);
    view! {
        <div class="reader-head">{back_link()}<h1>{title.clone()}</h1></div>
        <div class="scroller" tabindex="0" role="region" aria-label=title><div class="column page">{content}</div></div>
    }
    .into_any()
}

/// Where Recall looks for history.
fn sources(folders: Vec<SourceFolder>) -> AnyView {
    let language = language();
    let row = |SourceFolder { agent, path, exists }| {
        view! { <dt>{agent}</dt><dd><code>{path}</code>{(!exists).then(|| view! { <span class="badge">{language.t("status.missing")}</span> })}</dd> }
    };
    view! { <dl class="facts-table">{folders.into_iter().map(row).collect_view()}</dl><p class="hint">{language.t("status.add_source")}</p> }.into_any()
}

/// What `page` is to show. It holds still while the route is leaving for another page.
fn viewing(page: Page) -> Memo<Viewing> {
    let here = here();
    Memo::new(move |before: Option<&Viewing>| match here.route.get() {
        route if route.page == page => route.viewing,
        _ => before.cloned().unwrap_or_default(),
    })
}

fn hint(key: &str) -> AnyView {
    view! { <p class="hint">{language().t(key)}</p> }.into_any()
}

fn totals(figures: Vec<(String, String)>) -> AnyView {
    let figure = |(label, value): (String, String)| view! { <div><dt>{label}</dt><dd>{value}</dd></div> };
    view! { <dl class="totals">{figures.into_iter().map(figure).collect_view()}</dl> }.into_any()
}

/// A form whose fields go into the URL, beside those of the list.
fn lookup(path: &'static str, button: &str, fields: AnyView) -> AnyView {
    view! {
        <form class="lookup" action=crate::at_base(path)>
            {fields}{here().hidden_fields(&["path", "line", "skip", "words"])}<button class="button">{language().t(button)}</button>
        </form>
    }
    .into_any()
}
