//! The first screen, beside the list.

use leptos::prelude::*;

use super::{fix, parts, week, welcome};
use crate::{
    api::{self, Call},
    language::language,
    loading::loaded,
    page_data::answers::Cures,
    route::{Page, PageQuery, Route, Viewing, here},
};

pub fn home() -> AnyView {
    let cures = loaded(parts::from_route(search_as_error), cures_of_search, |asked, cures: ReadSignal<Cures>| {
        (move || best_cure(cures.get(), asked.viewing.words.clone())).into_any()
    });
    view! {
        <div class="scroller" tabindex="0" role="region" aria-label=language().t("week.page")>
            <div class="column page home">
                {welcome::welcome()} <div class="aside">{cures}</div> {week::recap(false)}
            </div>
        </div>
    }
    .into_any()
}

fn search_as_error(route: &Route) -> PageQuery {
    PageQuery { filters: route.list.filters(), viewing: Viewing { words: route.list.q.clone(), ..Viewing::default() } }
}

async fn cures_of_search(asked: PageQuery) -> Call<Cures> {
    if asked.viewing.words.trim().is_empty() { Ok(Ok(None)) } else { api::cures(asked).await }
}

/// Nothing, unless the search is an error that has been met before.
fn best_cure(cures: Cures, error: String) -> Option<AnyView> {
    let cures = cures?;
    let best = cures.items.into_iter().next()?;
    let all_href = here().link(move |route| {
        route.show(Page::Fix);
        route.viewing.words.clone_from(&error);
    });
    let section = view! {
        <section>
            <h2>
                <a href=all_href>{language().count("fix.seen", cures.paging.total)}</a>
            </h2>
            {fix::cure_card(best)}
        </section>
    };
    Some(section.into_any())
}
