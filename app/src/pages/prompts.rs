//! The prompt library.

use leptos::prelude::*;
use recall_model::text::{one_line, printable};

use super::{
    parts::{self, each},
    reuse::ReuseForm,
};
use crate::{
    api,
    drafts::{Draft, Purpose},
    icon::{self, icon},
    language::language,
    live::live,
    loading::loaded_once,
    page_data::prompts::{PromptGroup, PromptLibrary, ReuseTarget, WordingView},
    reader::{action, while_open},
    route::{Page, PageQuery, Route, here},
};

const SHOWN_CHARS: usize = 400;
/// The others are one click away.
const FIRST_WORDINGS: usize = 3;

/// It does not follow the store, so that a prompt which is being edited stays where it is.
pub fn prompts() -> AnyView {
    let library = loaded_once(parts::from_route(Route::page_query), api::prompt_library, cards);
    parts::page("prompts.title", (parts::search_bar("prompts.search", true), library))
}

fn cards(asked: PageQuery, library: PromptLibrary) -> AnyView {
    parts::land();
    let PromptLibrary { groups, remark, targets } = library;
    let targets = StoredValue::new(targets);
    let hint = (groups.paging.total > 0).then(|| parts::hint("prompts.hint"));
    let when_empty = if asked == PageQuery::default() { "prompts.none" } else { "empty.no_match" };
    let cards = parts::paged(groups, when_empty, |group| card(group, targets));
    (hint, parts::remark(remark), cards).into_any()
}

fn card(PromptGroup { uses, mut wordings }: PromptGroup, targets: StoredValue<Vec<ReuseTarget>>) -> AnyView {
    let language = language();
    let wording = |wording: WordingView| view! { <Wording wording targets /> }.into_any();
    let total = (wordings.len() > 1).then(|| {
        let counts = [language.count("prompts.uses", uses), language.count("prompts.wordings", wordings.len())];
        view! { <p class="group-total">{counts.join(" · ")}</p> }
    });
    let others = wordings.split_off(FIRST_WORDINGS.min(wordings.len()));
    let folded = (!others.is_empty()).then(|| {
        view! {
            <details class="folded">
                <summary>{language.count("nav.more", others.len())}</summary>
                {each(others, wording)}
            </details>
        }
    });
    view! { <section class="card">{total} <div class="wordings">{each(wordings, wording)}</div> {folded}</section> }
        .into_any()
}

#[component]
fn Wording(wording: WordingView, targets: StoredValue<Vec<ReuseTarget>>) -> impl IntoView {
    let WordingView { text, record, bookmarked, latest_turn } = wording;
    let live = live();
    let language = language();
    let shown = printable(&one_line(&text, SHOWN_CHARS)).into_owned();
    let text = StoredValue::new(text);
    let draft = Draft::new(latest_turn.clone(), Purpose::Reuse);
    let bookmark = bookmarked.then(|| {
        view! {
            <span class="saved" role="img" aria-label=language.t("turn.bookmarked")>
                {icon(icon::BOOKMARK)}
            </span>
        }
    });
    let latest_href = here().link_to(Page::Turn(latest_turn));
    let form = move || view! { <ReuseForm saved=text.get_value() draft targets /> }.into_any();
    view! {
        <div class="wording">
            <p>{shown}</p>
            <div class="remarks">
                {bookmark} <a href=latest_href title=language.t("prompts.latest")>
                    {record}
                </a> {action(icon::COPY, "turn.copy", None, move || live.copy(&text.read_value()))}
                {action(icon::EDIT, "prompts.edit", None, move || draft.open())}
            </div>
            {while_open(draft, form)}
        </div>
    }
}
