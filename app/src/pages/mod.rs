//! What the third pane shows when it is not showing history.

mod organise;
mod status;
mod welcome;

use leptos::prelude::*;
pub use organise::Organise;
pub use status::StatusPage;
pub use welcome::Welcome;

use crate::{data::SourceFolder, language::language, reader::back_link};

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
