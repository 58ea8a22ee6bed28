//! One turn: its prompt as the headline, its response, and the work that it did.

use leptos::prelude::*;
use recall_model::Commit;

use super::{action::copy_action, blocks::Blocks, prompt::Prompt, scope::Scope};
use crate::{
    address::Address,
    data::{Block, ChangedFile, Sought, TurnView},
    language::language,
    message::worded,
    route::here,
};

/// The others are one click away.
const FIRST_FILES: usize = 30;

#[component]
pub fn Turn(turn: Memo<TurnView>, sought: Sought, #[prop(optional)] in_session: bool) -> impl IntoView {
    let first = turn.get_untracked();
    let holds_target = !first.targets.is_empty();
    let scope = Scope::new(first.id.clone(), sought, first.targets);
    let blocks = Memo::new(move |_| turn.read().blocks.clone());
    let rewound = Memo::new(move |_| turn.read().rewound);
    let has_prose = Memo::new(move |_| turn.read().blocks.iter().any(|block| matches!(block, Block::Prose(_))));
    let copy_response =
        move || has_prose.get().then(|| copy_action(scope, Address::Response, "turn.copy_response", None));
    view! {
        <article class="turn" class:rewound=rewound class:target=holds_target data-turn=first.id>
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
fn MissingResponse(turn: Memo<TurnView>) -> impl IntoView {
    let language = language();
    move || {
        let turn = turn.read();
        let reason = reason_for_no_response(&turn)?;
        Some(view! { <p class="absence">{worded(&language.t(reason))}</p> })
    }
}

fn reason_for_no_response(turn: &TurnView) -> Option<&'static str> {
    if !turn.blocks.is_empty() {
        None
    } else if turn.hidden_steps > 0 {
        Some("turn.only_steps")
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
    pull_requests: Vec<String>,
}

impl Work {
    fn of(turn: &TurnView) -> Self {
        Self { files: turn.files.clone(), commits: turn.commits.clone(), pull_requests: turn.pull_requests.clone() }
    }
}

/// The files that the turn changed, and the commits that it made.
#[component]
fn WorkDone(turn: Memo<TurnView>) -> impl IntoView {
    let language = language();
    let work = Memo::new(move |_| turn.with(Work::of));
    let has_no_files = move || work.read().files.is_empty();
    let chip = |file: ChangedFile| view! { <FileChip file /> };
    let files = move || work.get().files.into_iter().take(FIRST_FILES).map(chip).collect_view();
    let other_files = move || {
        let others: Vec<_> = work.get().files.into_iter().skip(FIRST_FILES).map(chip).collect();
        let label = language.count("nav.more", others.len());
        (!others.is_empty()).then(|| {
            view! {
                <details>
                    <summary class="quiet-link">{label}</summary>
                    <div class="files">{others}</div>
                </details>
            }
        })
    };
    let pull_requests = move || work.get().pull_requests.into_iter().map(pull_request_link).collect_view();
    let commits = move || work.get().commits.into_iter().map(|commit| view! { <CommitLine commit /> }).collect_view();
    view! {
        <div>
            <div class="files" hidden=has_no_files>
                <span>{language.t("turn.changed")}</span>
                {files}
            </div>
            {other_files}
            {commits}
            {pull_requests}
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

/// Its address comes from a transcript, so only one that leads to the web is a link.
pub fn pull_request_link(address: String) -> AnyView {
    let shown = address.trim_start_matches("https://").to_owned();
    let href = address.starts_with("https://").then_some(address);
    view! {
        <p class="files pull-request">
            <span>{language().t("turn.pull_request")}</span>
            <a href=href target="_blank" rel="noopener noreferrer">
                {shown}
            </a>
        </p>
    }
    .into_any()
}
