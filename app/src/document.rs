//! The HTML document that the server sends around the app.

use leptos::prelude::*;

use crate::{base::base, language::language, route::Route, shell::app};

/// The sign-in page reads this to send on a link that lacks the secret base. Unlike a cookie, storage belongs to one
/// port, so no other server sees it.
const REMEMBER_BASE: &str =
    "try { localStorage.setItem('recall-base', document.documentElement.dataset.base); } catch {}";

/// Where the page finds its files.
#[derive(Clone, Copy)]
pub struct Assets {
    /// Changes with their content, so that they can be cached for good.
    pub version: &'static str,
    pub has_wasm: bool,
}

/// `href` is the path and the query that were asked for.
pub fn document(Assets { version, has_wasm }: Assets, theme: &'static str, href: &str) -> impl IntoView + use<> {
    let route = Route::at(href);
    let stylesheet = format!("/pkg/recall.css?v={version}");
    let script = has_wasm.then(|| view! { <StartScript version /> });
    view! {
        <!DOCTYPE html>
        <html lang=language().tag() data-theme=theme data-base=base() data-wasm=has_wasm.to_string()>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title>"Recall"</title>
                <link rel="icon" href="/pkg/icon.svg" type="image/svg+xml" />
                <link rel="stylesheet" href=stylesheet />
                {script}
            </head>
            <body>{app(route)}</body>
        </html>
    }
}

/// Loads the WASM, and hydrates the page with it.
#[component]
fn StartScript(version: &'static str) -> impl IntoView {
    let script = format!("/pkg/recall.js?v={version}");
    let wasm = format!("/pkg/recall_bg.wasm?v={version}");
    let code = format!(
        "import init, {{ hydrate }} from '{script}'; {REMEMBER_BASE} \
         await init({{ module_or_path: '{wasm}' }}); hydrate();"
    );
    view! { <script type="module" nonce=leptos::nonce::use_nonce() inner_html=code></script> }
}
