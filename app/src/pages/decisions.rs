//! The choices that the person made when an agent asked.

use leptos::prelude::*;

use super::parts::{self, each};
use crate::{api, language::language, page_data::answers::DecisionView};

pub fn decisions() -> AnyView {
    let found = parts::answered(api::decisions, |_, decisions| {
        parts::steady(decisions, |decisions| parts::paged(decisions, "decisions.none", decision_card))
    });
    parts::page("decisions.title", (parts::search_bar("decisions.search", true), found))
}

fn decision_card(decision: DecisionView) -> AnyView {
    let DecisionView { question, chosen, rejected, facts, turn } = decision;
    let language = language();
    let rejected = (!rejected.is_empty()).then(|| {
        view! {
            <dt>{language.t("decisions.rejected")}</dt>
            <dd class="hint">{each(rejected, |option| view! { <div>{option}</div> }.into_any())}</dd>
        }
    });
    view! {
        <article class="card decision">
            <p class="title">{question}</p>
            <dl class="fields">
                <dt>{language.t("decisions.chosen")}</dt>
                <dd>{chosen}</dd>
                {rejected}
            </dl>
            <p class="remarks">{parts::turn_link("", facts, turn)}</p>
        </article>
    }
    .into_any()
}
