//! Edits a prompt, and saves it as an agent's command or skill.

use leptos::{ev, html, prelude::*};
use recall_model::Agent;

use super::parts;
use crate::{
    api, drafts::Draft, language::language, live::live, page_data::prompts::Reuse, page_data::prompts::ReuseTarget,
};

#[component]
pub fn ReuseForm(saved: String, draft: Draft, targets: StoredValue<Vec<ReuseTarget>>) -> impl IntoView {
    let live = live();
    let language = language();
    let text = draft.text(saved);
    let name = RwSignal::new(String::new());
    let choices: Vec<Agent> = targets.read_value().iter().map(|target| target.agent).collect();
    let agent = RwSignal::new(choices.first().copied().unwrap_or_default());
    let as_skill = RwSignal::new(false);
    let has_no_commands =
        Signal::derive(move || targets.read_value().contains(&ReuseTarget { agent: agent.get(), has_commands: false }));

    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let asked =
            untrack(|| Reuse { text: text.get(), name: name.get(), agent: agent.get(), as_skill: as_skill.get() });
        let close = draft.closer();
        live.call(api::reuse_prompt(asked), move |confirmation: String| {
            live.show_toast(confirmation);
            close();
        });
    };
    let form = NodeRef::<html::Form>::new();
    draft.focus_if_asked_for(form);
    view! {
        <form class="reuse" node_ref=form on:submit=save>
            <textarea rows="4" required aria-label=language.t("prompts.text") bind:value=text></textarea>
            <div class="buttons">
                <input
                    type="text"
                    required
                    maxlength="64"
                    aria-label=language.t("prompts.name")
                    placeholder=language.t("prompts.name_hint")
                    bind:value=name
                />
                <AgentSelect agent choices />
                <KindSelect as_skill has_no_commands />
                <button class="button primary">{language.t("app.save")}</button>
                {parts::button("turn.copy", move || live.copy(&text.read_untracked()))}
                {parts::button("app.cancel", draft.closer())}
            </div>
        </form>
    }
}

#[component]
pub fn AgentSelect(agent: RwSignal<Agent>, choices: Vec<Agent>) -> impl IntoView {
    let options =
        choices.into_iter().map(|agent| view! { <option value=agent.key()>{agent.title()}</option> }).collect_view();
    let on_change = move |event: ev::Event| {
        if let Ok(chosen) = event_target_value(&event).parse() {
            agent.set(chosen);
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
fn KindSelect(as_skill: RwSignal<bool>, has_no_commands: Signal<bool>) -> impl IntoView {
    let language = language();
    let on_change = move |event: ev::Event| as_skill.set(event_target_value(&event) == "skill");
    view! {
        <select class="chip" aria-label=language.t("prompts.kind") hidden=has_no_commands on:change=on_change>
            <option value="command">{language.t("prompts.command")}</option>
            <option value="skill">{language.t("prompts.skill")}</option>
        </select>
    }
}
