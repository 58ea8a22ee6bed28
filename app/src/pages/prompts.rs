//! The prompt library.

use leptos::{ev, prelude::*};
use recall_model::{
    Agent,
    text::{one_line, printable},
};

use super::parts;
use crate::{
    api, dom,
    icon::{self, icon},
    language::language,
    live::live,
    loading::{loaded_once, no_key},
    page_data::{PromptLibrary, Reuse, WordingView},
    reader::action,
    route::{Page, here},
};

const SHOWN_CHARS: usize = 400;

/// It does not follow the store, so that a prompt which is being edited stays as it is.
#[component]
pub fn PromptsPage() -> impl IntoView {
    let library = loaded_once(no_key(), |()| api::prompt_library(), |(), library: PromptLibrary| cards(library));
    parts::page("prompts.title", library)
}

fn cards(library: PromptLibrary) -> AnyView {
    let hint = parts::hint(if library.groups.is_empty() { "prompts.none" } else { "prompts.hint" });
    let agents_without_commands = StoredValue::new(library.agents_without_commands);
    let wording = move |wording: WordingView| view! { <Wording wording agents_without_commands /> };
    let card = move |group: Vec<WordingView>| {
        let wordings = group.into_iter().map(wording).collect_view();
        view! { <section class="card">{wordings}</section> }
    };
    let cards = library.groups.into_iter().map(card).collect_view();
    (hint, cards).into_any()
}

#[component]
fn Wording(wording: WordingView, agents_without_commands: StoredValue<Vec<Agent>>) -> impl IntoView {
    let WordingView { text, record, bookmarked, latest_turn } = wording;
    let live = live();
    let language = language();
    let shown = printable(&one_line(&text, SHOWN_CHARS)).into_owned();
    let text = StoredValue::new(text);
    let is_editing = RwSignal::new(false);
    let bookmark = bookmarked.then(|| {
        view! {
            <span class="saved" role="img" aria-label=language.t("turn.bookmarked")>
                {icon(icon::BOOKMARK)}
            </span>
        }
    });
    let latest_href = here().link_to(Page::Turn(latest_turn));
    let editor = move || {
        is_editing.get().then(|| view! { <ReuseForm text=text.get_value() is_editing agents_without_commands /> })
    };
    view! {
        <div class="wording">
            <p>{shown}</p>
            <div class="remarks">
                {bookmark} <a href=latest_href title=language.t("prompts.latest")>
                    {record}
                </a> {action(icon::COPY, "turn.copy", None, move || live.copy(&text.read_value()))}
                {action(icon::EDIT, "prompts.edit", None, move || is_editing.set(true))}
            </div>
            {editor}
        </div>
    }
    .into_any()
}

/// Edits a prompt, and saves it as an agent's command or skill.
#[component]
fn ReuseForm(
    text: String,
    is_editing: RwSignal<bool>,
    agents_without_commands: StoredValue<Vec<Agent>>,
) -> impl IntoView {
    let live = live();
    let language = language();
    let asked = RwSignal::new(Reuse { text: text.clone(), name: String::new(), agent: Agent::ALL[0], as_skill: false });
    let on_input = move |event: ev::Event| asked.update(|asked| asked.text = event_target_value(&event));
    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        live.call(api::reuse_prompt(asked.get_untracked()), move |confirmation: String| {
            live.show_toast(confirmation);
            is_editing.try_set(false);
        });
    };
    let copy = move |_| live.copy(&asked.read_untracked().text);
    let cancel = move |_| is_editing.set(false);
    dom::when_shown(|| {
        if let Some(field) = dom::find_all(".reuse textarea").last() {
            let _ = field.focus();
        }
    });
    view! {
        <form class="reuse" on:submit=save>
            <textarea rows="4" aria-label=language.t("prompts.text") on:input=on_input prop:value=text></textarea>
            <div class="buttons">
                <NameInput asked />
                <AgentSelect asked />
                <KindSelect asked agents_without_commands />
                <button class="button primary">{language.t("app.save")}</button>
                <button type="button" class="button" on:click=copy>
                    {language.t("turn.copy")}
                </button>
                <button type="button" class="button" on:click=cancel>
                    {language.t("app.cancel")}
                </button>
            </div>
        </form>
    }
    .into_any()
}

#[component]
fn NameInput(asked: RwSignal<Reuse>) -> impl IntoView {
    let label = language().t("prompts.name");
    let hint = language().t("prompts.name_hint");
    let on_input = move |event: ev::Event| asked.update(|asked| asked.name = event_target_value(&event));
    view! { <input type="text" required maxlength="64" aria-label=label placeholder=hint on:input=on_input /> }
}

#[component]
fn AgentSelect(asked: RwSignal<Reuse>) -> impl IntoView {
    let options = Agent::ALL.map(|agent| view! { <option value=agent.key()>{agent.title()}</option> }).collect_view();
    let on_change = move |event: ev::Event| {
        if let Ok(agent) = event_target_value(&event).parse::<Agent>() {
            asked.update(|asked| asked.agent = agent);
        }
    };
    view! {
        <select class="chip" aria-label=language().t("filter.agent") on:change=on_change>
            {options}
        </select>
    }
}

/// The choice between a command and a skill, for an agent that has both.
#[component]
fn KindSelect(asked: RwSignal<Reuse>, agents_without_commands: StoredValue<Vec<Agent>>) -> impl IntoView {
    let language = language();
    let has_no_choice = move || agents_without_commands.read_value().contains(&asked.read().agent);
    let on_change =
        move |event: ev::Event| asked.update(|asked| asked.as_skill = event_target_value(&event) == "skill");
    view! {
        <select class="chip" aria-label=language.t("prompts.kind") hidden=has_no_choice on:change=on_change>
            <option value="command">{language.t("prompts.command")}</option>
            <option value="skill">{language.t("prompts.skill")}</option>
        </select>
    }
}
