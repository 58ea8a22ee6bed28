//! The app's three panes: the sidebar, the list and the reader.

use std::mem::discriminant;

use leptos::prelude::*;

use crate::{
    base::{base, set_base},
    chrome::{Banner, Divider, KeysDialog, Palette, Sidebar, Toasts, listen_to_keys},
    dom,
    drafts::Drafts,
    language::{Language, language},
    list::{ListPane, PlaceKeeper},
    live::Live,
    loading::{SharedOverview, afresh},
    pages,
    reader::{SessionReader, TurnReader},
    route::{Here, Page, Route},
};

/// The server writes the language and the base on the `<html>` element, for the browser to read back.
pub fn app_in_browser() -> impl IntoView {
    let tag = dom::find("html").map(|html| html.lang());
    provide_context(Language::from_tags(&tag.unwrap_or_default()));

    let written_base = dom::find("html").and_then(|html| html.get_attribute("data-base"));
    set_base(written_base.unwrap_or_default());
    leptos::server_fn::client::set_server_url(base());
    app(Here::in_address_bar())
}

pub fn app(route: Route) -> impl IntoView {
    let here = Here::provide(route);
    let live = Live::provide();
    let language = language();
    Drafts::provide();
    PlaceKeeper::provide();
    SharedOverview::provide();
    listen_to_keys();

    let front = move || front_pane(here);
    let is_wide = Memo::new(move |_| here.route.read().page.is_wide());
    let list = afresh(move || is_wide.get(), |is_wide| if is_wide { ().into_any() } else { list_pane() });
    // Going from one turn to another keeps the reader, and its find bar.
    let kind_of_page = Memo::new(move |_| discriminant(&here.route.read().page));
    let page = afresh(move || kind_of_page.get(), move |_| page_view(&here.route.get_untracked().page));
    view! {
        <div class="app" class:hydrated=live.is_hydrated class:wide=is_wide data-front=front>
            <a class="skip" href="#reader" rel="external">
                {language.t("app.skip")}
            </a>
            <Banner />
            <div class="panes">
                <nav class="sidebar" aria-label=language.t("app.sidebar")>
                    <Sidebar />
                    <Divider pane="sidebar" width=216 range=160..=360 />
                </nav>
                {list}
                <main class="reader" id="reader" tabindex="-1">
                    {page}
                </main>
            </div>
            <Toasts />
            <KeysDialog />
            <Palette />
        </div>
    }
}

fn list_pane() -> AnyView {
    view! {
        <section class="list" aria-label=language().t("app.list")>
            <ListPane />
            <Divider pane="list" width=400 range=300..=680 />
        </section>
    }
    .into_any()
}

/// The one pane that a narrow screen shows.
fn front_pane(here: Here) -> &'static str {
    let route = here.route.read();
    if route.menu {
        "sidebar"
    } else if route.page == Page::Home {
        "list"
    } else {
        "reader"
    }
}

fn page_view(page: &Page) -> AnyView {
    match page {
        Page::Home => pages::home(),
        Page::Turn(_) => view! { <TurnReader /> }.into_any(),
        Page::Session(_) => view! { <SessionReader /> }.into_any(),
        Page::Handoff(_) => pages::handoff(),
        Page::Status => pages::status(),
        Page::Organise => pages::organise(),
        Page::Usage => pages::usage(),
        Page::Prompts => pages::prompts(),
        Page::File => pages::file(),
        Page::Docs => pages::docs(),
        Page::Audit => pages::audit(),
        Page::Week => pages::week(),
        Page::Fix => pages::fix(),
        Page::Commands => pages::commands(),
        Page::Decisions => pages::decisions(),
        Page::Lessons => pages::lessons(),
        Page::Settings => pages::settings(),
    }
}
