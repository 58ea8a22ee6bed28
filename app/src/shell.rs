//! The app's three panes: the sidebar, the list and the reader.

use leptos::prelude::*;
use leptos_router::{
    components::{Route, Router, Routes},
    path,
};

use crate::{
    base::{base, set_base},
    chrome::{Banner, Divider, KeysDialog, Palette, Sidebar, Toasts, listen_to_keys},
    dom,
    language::{Language, language},
    list::ListPane,
    live::Live,
    loading::SharedOverview,
    pages::{AuditPage, DocsPage, FilePage, Organise, PromptsPage, StatusPage, UsagePage, Welcome},
    reader::{SessionReader, TurnReader},
    route::{Here, Page},
};

#[component]
pub fn App() -> impl IntoView {
    if cfg!(feature = "hydrate") {
        adopt_document_settings();
    }
    view! {
        <Router base=base()>
            <Panes />
        </Router>
    }
}

/// The server writes the language and the base on the `<html>` element, for the browser to read back.
fn adopt_document_settings() {
    let tag = dom::find("html").map(|html| html.lang());
    provide_context(Language::from_tags(&tag.unwrap_or_default()));

    let written_base = dom::find("html").and_then(|html| html.get_attribute("data-base"));
    set_base(written_base.unwrap_or_default());
    leptos::server_fn::client::set_server_url(base());
}

#[component]
fn Panes() -> impl IntoView {
    let here = Here::provide();
    let live = Live::provide();
    let language = language();
    let front = move || front_pane(here);
    listen_to_keys();
    SharedOverview::provide();
    view! {
        <div class="app" class:hydrated=live.is_hydrated data-front=front>
            <a class="skip" href="#reader" rel="external">
                {language.t("app.skip")}
            </a>
            <Banner />
            <div class="panes">
                <nav class="sidebar" aria-label=language.t("app.sidebar")>
                    <Sidebar />
                    <Divider pane="sidebar" width=216 range=160..=360 />
                </nav>
                <section class="list" aria-label=language.t("app.list")>
                    <ListPane />
                    <Divider pane="list" width=400 range=300..=680 />
                </section>
                <main class="reader" id="reader" tabindex="-1">
                    <CurrentPage />
                </main>
            </div>
            <Toasts />
            <KeysDialog />
            <Palette />
        </div>
    }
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

#[component]
fn CurrentPage() -> impl IntoView {
    view! {
        <Routes fallback=Welcome>
            <Route path=path!("/") view=Welcome />
            <Route path=path!("/turn/:id") view=TurnReader />
            <Route path=path!("/session/:id") view=SessionReader />
            <Route path=path!("/status") view=StatusPage />
            <Route path=path!("/organise") view=Organise />
            <Route path=path!("/usage") view=UsagePage />
            <Route path=path!("/prompts") view=PromptsPage />
            <Route path=path!("/file") view=FilePage />
            <Route path=path!("/docs") view=DocsPage />
            <Route path=path!("/audit") view=AuditPage />
        </Routes>
    }
    .into_any()
}
