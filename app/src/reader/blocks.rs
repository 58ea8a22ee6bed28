//! A response: prose, and between it the steps, each one line until it is opened.

use std::hash::{DefaultHasher, Hash, Hasher};

use leptos::prelude::*;
use web_sys::HtmlDetailsElement;

use super::{Scope, action::action, editor::TextEditor, text::LongText};
use crate::{
    api,
    data::{Block, Step, StepBody, Text},
    icon::{self, icon},
    language::language,
    live::live,
    route::{encoded, here},
};

/// `target` is the path of the segment to land on.
#[component]
pub fn Blocks(scope: Scope, #[prop(into)] blocks: Signal<Vec<Block>>, target: String) -> impl IntoView {
    // Keyed by content, so that an update leaves alone every block that did not change.
    let key = |numbered: &(usize, Block)| {
        let mut hasher = DefaultHasher::new();
        numbered.hash(&mut hasher);
        hasher.finish()
    };
    let target = StoredValue::new(target);
    let show = move |(_, block)| match block {
        Block::Prose(text) => prose(scope, text, target),
        Block::Step(step) => step_row(scope, step, target),
        Block::Run { summary, steps } => run(scope, summary, steps, target),
        Block::Image { path } => {
            let source = crate::at_base(&format!("/image/{}/{path}", encoded(&scope.turn.get_value())));
            view! { <a class="image" href=source.clone() target="_blank"><img src=source.clone() alt=language().t("step.image") loading="lazy" /></a> }.into_any()
        }
        Block::Notice { html, is_error } => {
            view! { <p class="notice" class:failed=is_error><span inner_html=html></span></p> }.into_any()
        }
    };
    view! { <div class="blocks"><For each=move || blocks.get().into_iter().enumerate() key=key children=show /></div> }
        .into_any()
}

fn prose(scope: Scope, text: Text, target: StoredValue<String>) -> AnyView {
    let (is_editing, path) = (RwSignal::new(false), text.path.clone());
    let (is_target, is_subagents) = (*target.read_value() == path, path.contains('.'));
    let editor = move || {
        is_editing.get().then(
            || view! { <TextEditor scope path=path.clone() close=Callback::new(move |()| is_editing.set(false)) /> },
        )
    };
    view! {
        <div class="passage" class:target=is_target>
            <LongText scope text />
            {(!is_subagents).then(|| action(icon::EDIT, "turn.edit_passage", None, move || is_editing.set(true)))}
            {editor}
        </div>
    }
    .into_any()
}

fn starts_open(scope: Scope, step: &Step) -> bool {
    scope.open.read_value().get(&step.path).copied().unwrap_or(step.body.is_some())
}

/// Returns whether it is now open.
fn remember(scope: Scope, key: &str, event: &web_sys::Event) -> bool {
    let is_open = event_target::<HtmlDetailsElement>(event).open();
    scope.open.try_update_value(|open| open.insert(key.to_owned(), is_open));
    is_open
}

fn run(scope: Scope, summary: String, steps: Vec<Step>, target: StoredValue<String>) -> AnyView {
    let key = format!("run {}", steps.first().map_or("", |step| &step.path));
    let is_open =
        scope.open.read_value().get(&key).copied().unwrap_or_else(|| steps.iter().any(|step| starts_open(scope, step)));
    let (count, has_match) = (language().count("step.count", steps.len()), steps.iter().any(|step| step.has_match));
    view! {
        <details class="step run" class:has-match=has_match open=is_open on:toggle=move |event| _ = remember(scope, &key, &event)>
            <summary>{icon(icon::FORWARD)}<span class="name">{count}</span><span class="summary">{summary}</span></summary>
            <div>{steps.into_iter().map(|step| step_row(scope, step, target)).collect_view()}</div>
        </details>
    }
    .into_any()
}

fn step_row(scope: Scope, step: Step, target: StoredValue<String>) -> AnyView {
    let (here, live, language, is_open) = (here(), live(), language(), starts_open(scope, &step));
    let (path, is_current) = (StoredValue::new(step.path.clone()), StoredValue::new(step.body.is_some()));
    // A row that was built again shows its last body until the new one comes.
    let body = RwSignal::new(step.body.or_else(|| scope.bodies.read_value().get(&step.path).cloned()));
    let load = move || {
        live.call(api::step_body(scope.turn.get_value(), path.get_value(), scope.sought.get_value()), move |latest| {
            if is_current.try_set_value(true).is_none() {
                scope.bodies.write_value().insert(path.get_value(), latest.clone());
                body.maybe_update(|body| body.replace(latest) != *body);
            }
        });
    };
    let (row, toggled) = (NodeRef::<leptos::html::Details>::new(), step.path.clone());
    // It may have been opened before the WASM arrived.
    Effect::new(move || {
        if row.get().is_some_and(|row| row.open() && !is_open) {
            load();
        }
    });
    let on_toggle = move |event: web_sys::Event| {
        if remember(scope, &toggled, &event) && is_current.try_get_value() == Some(false) {
            load();
        }
    };
    let content = move || match body.get() {
        Some(StepBody { input_html, blocks, output }) => view! {
            <div class="input" inner_html=input_html></div>
            {(!blocks.is_empty()).then(|| view! { <Blocks scope blocks target=target.get_value() /> })}
            {output.map(|text| view! { <div class="output"><LongText scope text /></div> })}
        }
        .into_any(),
        None => {
            let href = move || {
                here.href(|route| (route.reading.open, route.reading.from) = (path.get_value(), scope.turn.get_value()))
            };
            view! { <a class="before-wasm load" href=href>{language.t("step.load")}</a><p class="needs-wasm load">{language.t("failure.loading")}</p> }.into_any()
        }
    };
    let changes = step.changes.map(|(added, removed)| view! { <span class="plus">{format!("+{added}")}</span><span class="minus">{format!("−{removed}")}</span> });
    let is_target = target.with_value(|target| *target == step.path);
    view! {
        <details class="step" class:has-match=step.has_match class:target=is_target node_ref=row open=is_open on:toggle=on_toggle>
            <summary>
                {icon(icon::FORWARD)}<span class="name">{step.name}</span><span class="label" inner_html=step.label_html></span>
                {step.failed.then(|| view! { <span class="failed">{language.t("step.failed")}</span> })}
                {changes}<span class="size">{step.size}</span>
            </summary>
            <div class="step-body">{content}</div>
        </details>
    }
    .into_any()
}
