//! A response: prose, and between it the steps, images and notices.

use std::hash::{DefaultHasher, Hash, Hasher};

use leptos::prelude::*;

use super::{
    action::action,
    editor::TextEditor,
    scope::Scope,
    steps::{Run, StepRow},
    text::LongText,
};
use crate::{
    address::Address,
    base::at_base,
    data::{Block, Text},
    icon,
    language::language,
    route::encoded,
};

#[component]
pub fn Blocks(scope: Scope, #[prop(into)] blocks: Signal<Vec<Block>>) -> impl IntoView {
    let numbered = move || blocks.get().into_iter().enumerate();
    let show = move |(_, block): (usize, Block)| block_view(scope, block);
    view! {
        <div class="blocks">
            <For each=numbered key=content_key children=show />
        </div>
    }
    .into_any()
}

/// Blocks are keyed by content, so that an update leaves alone every block that did not change.
fn content_key(numbered: &(usize, Block)) -> u64 {
    let mut hasher = DefaultHasher::new();
    numbered.hash(&mut hasher);
    hasher.finish()
}

fn block_view(scope: Scope, block: Block) -> AnyView {
    match block {
        Block::Prose(text) => view! { <Passage scope text /> }.into_any(),
        Block::Typed(text) => view! { <Typed scope text /> }.into_any(),
        Block::Step(step) => view! { <StepRow scope step /> }.into_any(),
        Block::Run { summary, steps } => view! { <Run scope summary steps /> }.into_any(),
        Block::Image { path } => view! { <Picture scope path /> }.into_any(),
        Block::Notice { html, is_error } => view! { <Notice html is_error /> }.into_any(),
    }
}

#[component]
fn Passage(scope: Scope, text: Text) -> impl IntoView {
    let path = text.path.clone();
    let is_target = scope.is_target(&path);
    let is_from_subagent = matches!(&path, Address::Segment(segment) if segment.is_nested());
    let is_editing = RwSignal::new(false);
    let edit_action =
        (!is_from_subagent).then(|| action(icon::EDIT, "turn.edit_passage", None, move || is_editing.set(true)));
    let editor = move || {
        if !is_editing.get() {
            return None;
        }
        let close = Callback::new(move |()| is_editing.set(false));
        Some(view! { <TextEditor scope path=path.clone() close /> })
    };
    view! {
        <div class="passage" class:target=is_target>
            <LongText scope text />
            {edit_action}
            {editor}
        </div>
    }
}

#[component]
fn Typed(scope: Scope, text: Text) -> impl IntoView {
    view! {
        <div class="typed" role="group" aria-label=language().t("step.typed")>
            <Passage scope text />
        </div>
    }
}

#[component]
fn Picture(scope: Scope, path: Address) -> impl IntoView {
    let source = at_base(&format!("/image/{}/{path}", encoded(&scope.turn.get_value())));
    let href = source.clone();
    view! {
        <a class="image" href=href target="_blank">
            <img src=source alt=language().t("step.image") loading="lazy" />
        </a>
    }
}

#[component]
fn Notice(html: String, is_error: bool) -> impl IntoView {
    view! {
        <p class="notice" class:failed=is_error>
            <span inner_html=html></span>
        </p>
    }
}
