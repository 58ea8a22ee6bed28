//! The document, and the three panes in it.

use leptos::prelude::*;
use leptos_router::{
    components::{Route, Router, Routes},
    path,
};

use crate::{
    base::{base, set_base},
    chrome::{Banner, Dialogs, Divider, Sidebar, Toasts, listen_to_keys},
    dom,
    language::{Language, language},
    list::ListPane,
    live::{Live, SharedOverview},
    pages::{AuditPage, DocsPage, FilePage, Organise, PromptLibrary, StatusPage, UsagePage, Welcome},
    reader::{SessionReader, TurnReader},
    route::{Here, Page},
};

/// Storage belongs to one port, so the page that asks for a sign-in can lead a plain link on from there.
#[cfg(feature = "ssr")]
const REMEMBER_BASE: &str =
    "try { localStorage.setItem('recall-base', document.documentElement.dataset.base); } catch {}";

/// Where the page finds its files.
#[cfg(feature = "ssr")]
#[derive(Clone, Copy)]
pub struct Assets {
    /// Changes with their content, so that they can be cached for good.
    pub version: &'static str,
    pub has_wasm: bool,
}

#[cfg(feature = "ssr")]
pub fn document(Assets { version, has_wasm }: Assets, theme: &'static str) -> impl IntoView {
    let (script, wasm) = (format!("/pkg/recall.js?v={version}"), format!("/pkg/recall_bg.wasm?v={version}"));
    let start = format!(
        "import init, {{ hydrate }} from '{script}'; {REMEMBER_BASE} await init({{ module_or_path: '{wasm}' }}); hydrate();"
    );
    view! {
        <!DOCTYPE html>
        <html lang=language().tag() data-theme=theme data-base=base() data-wasm=has_wasm.to_string()>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>"Recall"</title>
                <link rel="icon" href="/pkg/icon.svg" type="image/svg+xml" />
                <link rel="stylesheet" href=format!("/pkg/recall.css?v={version}") />
                {has_wasm.then(|| view! { <script type="module" nonce=leptos::nonce::use_nonce() inner_html=start></script> })}
            </head>
            <body><App /></body>
        </html>
    }
}

#[component]
pub fn App() -> impl IntoView {
    if cfg!(feature = "hydrate") {
        let tag = dom::find("html").map(|html| html.lang()).unwrap_or_default();
        provide_context(Language::from_tags(&tag));
        set_base(dom::find("html").and_then(|html| html.get_attribute("data-base")).unwrap_or_default());
        leptos::server_fn::client::set_server_url(base());
    }
    view! { <Router base=base()><Panes /></Router> }
}

#[component]
fn Panes() -> impl IntoView {
    let (here, live, language) = (Here::provide(), Live::provide(), language());
    let front = move || match &*here.route.read() {
        route if !route.menu.is_empty() => "sidebar",
        route if route.page == Page::Home => "list",
        _ => "reader",
    };
    listen_to_keys();
    SharedOverview::provide();
    view! {
        <div class="app" class:hydrated=live.is_hydrated data-front=front>
            <a class="skip" href="#reader" rel="external">{language.t("app.skip")}</a>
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
                    <Routes fallback=Welcome>
                        <Route path=path!("/") view=Welcome />
                        <Route path=path!("/turn/:id") view=TurnReader />
                        <Route path=path!("/session/:id") view=SessionReader />
                        <Route path=path!("/status") view=StatusPage />
                        <Route path=path!("/organise") view=Organise />
                        <Route path=path!("/usage") view=UsagePage />
                        <Route path=path!("/prompts") view=PromptLibrary />
                        <Route path=path!("/file") view=FilePage />
                        <Route path=path!("/docs") view=DocsPage />
                        <Route path=path!("/audit") view=AuditPage />
                    </Routes>
                </main>
            </div>
            <Toasts />
            <Dialogs />
        </div>
    }
}
