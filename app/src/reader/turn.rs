//! One turn: its prompt as the headline, its response, and the work that it did.

use leptos::prelude::*;
use recall_model::Commit;

use super::{action::copy_action, blocks::Blocks, prompt::Prompt, scope::Scope};
use crate::{
    address::Address,
    data::{Block, Change, ChangedFile, Sought, TurnView},
    language::language,
    live::live,
    route::here,
};

#[component]
pub fn Turn(turn: Memo<TurnView>, sought: Sought, #[prop(optional)] in_session: bool) -> impl IntoView {
    let first = turn.get_untracked();
    let holds_target = first.target.is_some();
    let scope = Scope::new(first.id, sought, first.target);
    let blocks = Memo::new(move |_| turn.read().blocks.clone());
    let rewound = Memo::new(move |_| turn.read().rewound);
    let has_prose = Memo::new(move |_| turn.read().blocks.iter().any(|block| matches!(block, Block::Prose(_))));
    let copy_response =
        move || has_prose.get().then(|| copy_action(scope, Address::Response, "turn.copy_response", None));
    view! {
        <article class="turn" class:rewound=rewound class:target=holds_target>
            <TrashNotice scope turn />
            <Prompt scope turn in_session />
            <Blocks scope blocks />
            <MissingResponse turn />
            <div class="turn-end">
                <WorkDone turn />
                {copy_response}
            </div>
        </article>
    }
    .into_any()
}

#[component]
fn TrashNotice(scope: Scope, turn: Memo<TurnView>) -> impl IntoView {
    let live = live();
    let language = language();
    let deleted = Memo::new(move |_| turn.read().deleted);
    move || {
        if !deleted.get() {
            return None;
        }
        let restore = move |_| live.change(Change::Undelete { turns: vec![scope.turn.get_value()] });
        Some(view! {
            <p class="in-trash">
                {language.t("trash.holds")} <button type="button" class="button needs-wasm" on:click=restore>
                    {language.t("trash.restore")}
                </button>
            </p>
        })
    }
}

#[component]
fn MissingResponse(turn: Memo<TurnView>) -> impl IntoView {
    let language = language();
    move || {
        let reason = turn.with(reason_for_no_response)?;
        Some(view! { <p class="absence">{language.t(reason)}</p> })
    }
}

fn reason_for_no_response(turn: &TurnView) -> Option<&'static str> {
    if !turn.blocks.is_empty() {
        None
    } else if turn.is_live {
        Some("turn.waiting")
    } else if turn.has_transcript {
        Some("turn.no_response")
    } else {
        Some("turn.prompt_only")
    }
}

#[derive(Clone, PartialEq)]
struct Work {
    files: Vec<ChangedFile>,
    commits: Vec<Commit>,
}

/// The files that the turn changed, and the commits that it made.
#[component]
fn WorkDone(turn: Memo<TurnView>) -> impl IntoView {
    let work = Memo::new(move |_| turn.with(|turn| Work { files: turn.files.clone(), commits: turn.commits.clone() }));
    let has_no_files = move || work.read().files.is_empty();
    let files = move || work.get().files.into_iter().map(|file| view! { <FileChip file /> }).collect_view();
    let commits = move || work.get().commits.into_iter().map(|commit| view! { <CommitLine commit /> }).collect_view();
    view! {
        <div>
            <div class="files" hidden=has_no_files>
                <span>{language().t("turn.changed")}</span>
                {files}
            </div>
            {commits}
        </div>
    }
}

#[component]
fn FileChip(file: ChangedFile) -> impl IntoView {
    let href = here().link_to_file(file.path);
    view! {
        <a class="chip" href=href>
            <span>{file.name}</span>
        </a>
    }
}

#[component]
fn CommitLine(commit: Commit) -> impl IntoView {
    view! {
        <div class="files commit">
            <span>{language().t("turn.committed")}</span>
            <code>{commit.id}</code>
            <span>{commit.subject}</span>
        </div>
    }
}
