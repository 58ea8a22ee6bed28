//! A response: prose, and between it the steps, images and notices.

use std::hash::{DefaultHasher, Hash, Hasher};

use leptos::prelude::*;

use super::{
    action::action,
    editor::{TextEditor, while_open},
    scope::Scope,
    steps::{Run, StepRow},
    text::LongText,
};
use crate::{
    address::Address,
    base::at_base,
    data::{Block, Text},
    drafts::Purpose,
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
        Block::Notice { path, html, is_error } => view! { <Notice scope path html is_error /> }.into_any(),
    }
}

#[component]
fn Passage(scope: Scope, text: Text) -> impl IntoView {
    let path = text.path.clone();
    let is_from_subagent = matches!(&path, Address::Segment(segment) if segment.is_nested());
    let draft = scope.draft(Purpose::Edit(path.clone()));
    let edit_action = (!is_from_subagent).then(|| action(icon::EDIT, "turn.edit_passage", None, move || draft.open()));
    let editor = while_open(draft, move || view! { <TextEditor scope path=path.clone() draft /> }.into_any());
    view! {
        <div class="passage">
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
fn Notice(scope: Scope, path: Address, html: String, is_error: bool) -> impl IntoView {
    let is_target = scope.is_target(&path);
    let part = scope.part_name(&path, Some(0));
    view! {
        <p class="notice" class:failed=is_error class:target=is_target>
            <span data-part=part inner_html=html></span>
        </p>
    }
}
