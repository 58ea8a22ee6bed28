//! Headings, remarks and tables of facts.

use leptos::prelude::*;

use super::each;
use crate::{
    data::SourceFolder,
    language::language,
    message::worded,
    page_data::{Figure, settings::Capture},
};

pub fn heading(key: &str) -> AnyView {
    view! { <h2>{language().t(key)}</h2> }.into_any()
}

pub fn hint(key: &str) -> AnyView {
    view! { <p class="hint">{worded(&language().t(key))}</p> }.into_any()
}

/// Nothing, if `text` is empty.
pub fn remark(text: String) -> AnyView {
    (!text.is_empty()).then(|| view! { <p class="hint">{text}</p> }).into_any()
}

/// A row of large figures.
pub fn totals(figures: Vec<Figure>) -> AnyView {
    let total = |figure: Figure| view! { <div>{fact(figure)}</div> }.into_any();
    view! { <dl class="totals">{each(figures, total)}</dl> }.into_any()
}

pub fn fact_table(figures: Vec<Figure>) -> AnyView {
    view! { <dl class="facts-table">{each(figures, fact)}</dl> }.into_any()
}

fn fact(Figure { label, value }: Figure) -> AnyView {
    view! {
        <dt>{label}</dt>
        <dd>{value}</dd>
    }
    .into_any()
}

/// Where Recall looks for history.
pub fn sources(folders: Vec<SourceFolder>) -> AnyView {
    let rows = each(folders, |folder| folder_line(folder, None));
    view! { <dl class="facts-table">{rows}</dl> }.into_any()
}

pub fn folder_line(folder: SourceFolder, control: Option<AnyView>) -> AnyView {
    let SourceFolder { agent, path, exists } = folder;
    let missing = (!exists).then(|| view! { <span class="badge">{language().t("status.missing")}</span> });
    view! {
        <dt>{agent}</dt>
        <dd>
            <code>{path}</code>
            {missing}
            {control}
        </dd>
    }
    .into_any()
}

/// Whether the history is kept while the app is closed.
pub fn capture_state(capture: Capture) -> AnyView {
    let language = language();
    let (dot, state) = if !capture.agents.is_empty() {
        ("dot good", language.with("capture.on", &[("agents", &capture.agents.join(", "))]))
    } else if capture.is_installed {
        ("dot bad", language.t("capture.broken"))
    } else {
        ("dot warning", language.t("capture.off"))
    };
    let sweep = if capture.has_hourly_sweep { "capture.hourly" } else { "capture.not_hourly" };
    let to_do = each(capture.to_do, |step| {
        view! {
            <p class="hint" lang="en">
                {worded(&step)}
            </p>
        }
        .into_any()
    });
    view! {
        <p class="healthy">
            <span class=dot></span>
            {state}
        </p>
        {hint(if capture.is_installed { sweep } else { "capture.off_hint" })}
        {to_do}
    }
    .into_any()
}
