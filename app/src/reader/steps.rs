//! The steps of a response. Each is one line until it is opened, and only then is its body fetched.

use leptos::{html::Details, prelude::*};
use recall_model::ChangedLines;
use web_sys::HtmlDetailsElement;

use super::{
    blocks::Blocks,
    scope::{Fold, Scope},
    text::LongText,
};
use crate::{
    address::{Address, Opened},
    api,
    data::{Step, StepBody},
    icon::{self, icon},
    language::language,
    live::{Live, live, set_if_changed},
    route::here,
};

/// Several steps, folded into one line.
#[component]
pub fn Run(scope: Scope, summary: String, steps: Vec<Step>) -> impl IntoView {
    let fold = Fold::Run { first_step: steps.first().map(|step| step.path.clone()) };
    let is_open = remembered(scope, &fold).unwrap_or_else(|| steps.iter().any(|step| starts_open(scope, step)));
    let has_match = steps.iter().any(|step| step.has_match);
    let count = language().count("step.count", steps.len());
    let on_toggle = move |event: web_sys::Event| remember(scope, fold.clone(), is_now_open(&event));
    let rows = steps.into_iter().map(|step| view! { <StepRow scope step /> }).collect_view();
    view! {
        <details class="step run" class:has-match=has_match open=is_open on:toggle=on_toggle>
            <summary>
                {icon(icon::FORWARD)} <span class="name">{count}</span> <span class="summary">{summary}</span>
            </summary>
            <div>{rows}</div>
        </details>
    }
}

#[component]
pub fn StepRow(scope: Scope, step: Step) -> impl IntoView {
    let is_open = starts_open(scope, &step);
    let Step { path, name, label_html, size, failed, refused, changes, has_match, body } = step;
    let is_target = scope.is_target(&path);
    let fold = Fold::Step(path.clone());
    let loader = BodyLoader::new(scope, path, body);
    let row = NodeRef::<Details>::new();
    // It may have been opened before the WASM arrived.
    Effect::new(move || {
        if row.get().is_some_and(|row| row.open() && !is_open) {
            loader.load();
        }
    });
    let on_toggle = move |event: web_sys::Event| {
        let was_opened = is_now_open(&event);
        remember(scope, fold.clone(), was_opened);
        if was_opened && loader.needs_loading() {
            loader.load();
        }
    };
    let content = move || match loader.body.get() {
        Some(body) => loaded_body(scope, loader.path.get_value(), body),
        None => missing_body(scope, loader.path),
    };
    view! {
        <details
            class="step"
            class:has-match=has_match
            class:target=is_target
            node_ref=row
            open=is_open
            on:toggle=on_toggle
        >
            <StepSummary name label_html failed refused changes size />
            <div class="step-body">{content}</div>
        </details>
    }
    .into_any()
}

#[component]
fn StepSummary(
    name: String,
    label_html: String,
    failed: bool,
    refused: bool,
    changes: Option<ChangedLines>,
    size: String,
) -> impl IntoView {
    let outcome = if refused { "step.refused" } else { "step.failed" };
    let failure = (failed || refused).then(|| view! { <span class="failed">{language().t(outcome)}</span> });
    let line_counts = changes.map(|ChangedLines { added, removed }| {
        view! {
            <span class="plus">{format!("+{added}")}</span>
            <span class="minus">{format!("−{removed}")}</span>
        }
    });
    view! {
        <summary>
            {icon(icon::FORWARD)} <span class="name">{name}</span> <span class="label" inner_html=label_html></span>
            {failure} {line_counts} <span class="size">{size}</span>
        </summary>
    }
}

fn loaded_body(scope: Scope, path: Address, body: StepBody) -> AnyView {
    let StepBody { input_html, is_cut, blocks, output } = body;
    let part = scope.part_name(&path, None);
    let rest = is_cut.then(|| whole_input_link(scope, path));
    let has_blocks = !blocks.is_empty();
    let inner_blocks = has_blocks.then(|| view! { <Blocks scope blocks /> });
    let output = output.map(|text| {
        view! {
            <div class="output">
                <LongText scope text />
            </div>
        }
    });
    view! {
        <div class="input" data-part=part inner_html=input_html></div>
        {rest}
        {inner_blocks}
        {output}
    }
    .into_any()
}

fn whole_input_link(scope: Scope, address: Address) -> impl IntoView {
    let here = here();
    let opened = Opened { address, offset: Some(Opened::WHOLE_INPUT) };
    let href = move || scope.href_opening(here, opened.clone());
    view! {
        <a class="load" href=href>
            {language().t("step.show_all")}
        </a>
    }
}

/// With WASM the body is on its way. Without, a link loads the page again with the step open.
fn missing_body(scope: Scope, path: StoredValue<Address>) -> AnyView {
    let here = here();
    let language = language();
    let href = move || scope.href_opening(here, Opened { address: path.get_value(), offset: Some(0) });
    view! {
        <a class="before-wasm load" href=href>
            {language.t("step.load")}
        </a>
        <p class="needs-wasm load">{language.t("failure.loading")}</p>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct BodyLoader {
    scope: Scope,
    live: Live,
    path: StoredValue<Address>,
    body: RwSignal<Option<StepBody>>,
    /// Whether `body` is this row's own, and not left from before the row was built again.
    is_current: StoredValue<bool>,
}

impl BodyLoader {
    fn new(scope: Scope, path: Address, sent_body: Option<StepBody>) -> Self {
        let is_current = StoredValue::new(sent_body.is_some());
        // A row that was built again shows its last body until the new one comes.
        let body = sent_body.or_else(|| scope.bodies.read_value().get(&path).cloned());
        Self { scope, live: live(), path: StoredValue::new(path), body: RwSignal::new(body), is_current }
    }

    /// A row that has left the page needs nothing.
    fn needs_loading(self) -> bool {
        self.is_current.try_get_value() == Some(false)
    }

    fn load(self) {
        let call = api::step_body(self.scope.turn.get_value(), self.path.get_value(), self.scope.sought.get_value());
        self.live.call(call, move |latest: StepBody| self.receive(latest));
    }

    fn receive(self, latest: StepBody) {
        if self.is_current.is_disposed() {
            return;
        }
        self.is_current.set_value(true);
        self.scope.bodies.write_value().insert(self.path.get_value(), latest.clone());
        set_if_changed(self.body, Some(latest));
    }
}

fn starts_open(scope: Scope, step: &Step) -> bool {
    let fold = Fold::Step(step.path.clone());
    remembered(scope, &fold).unwrap_or(step.body.is_some())
}

/// Whether the reader left `fold` open, if they have touched it.
fn remembered(scope: Scope, fold: &Fold) -> Option<bool> {
    scope.open.read_value().get(fold).copied()
}

fn remember(scope: Scope, fold: Fold, is_open: bool) {
    scope.open.try_update_value(|open| open.insert(fold, is_open));
}

fn is_now_open(toggle: &web_sys::Event) -> bool {
    event_target::<HtmlDetailsElement>(toggle).open()
}
