//! The current route, and the ways to another.

use leptos::prelude::*;
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};

use super::{Page, Route};

#[derive(Clone, Copy)]
pub struct Here {
    pub route: Memo<Route>,
    navigate: Callback<Navigation>,
}

pub fn here() -> Here {
    expect_context()
}

impl Here {
    pub fn provide() -> Self {
        let location = use_location();
        let navigate = use_navigate();
        let here = Self {
            route: Memo::new(move |_| Route::parse(&location.pathname.get(), &location.search.get())),
            navigate: Callback::new(move |Navigation { href, replace }: Navigation| {
                navigate(&href, NavigateOptions { replace, scroll: false, resolve: false, ..Default::default() });
            }),
        };
        provide_context(here);
        here
    }

    /// The URL of the current route, after `change`.
    pub fn href(self, change: impl FnOnce(&mut Route)) -> String {
        let mut route = self.route.get();
        change(&mut route);
        route.href()
    }

    /// A link that follows the route as it changes.
    pub fn link(self, change: impl Fn(&mut Route) + Send + Sync + 'static) -> Signal<String> {
        Signal::derive(move || self.href(&change))
    }

    pub fn link_to(self, page: Page) -> Signal<String> {
        self.link(move |route| route.show(page.clone()))
    }

    pub fn link_to_file(self, path: String) -> Signal<String> {
        self.link(move |route| {
            route.show(Page::File);
            route.viewing.path.clone_from(&path);
        })
    }

    pub fn go(self, change: impl FnOnce(&mut Route)) {
        let href = untrack(|| self.href(change));
        self.navigate.run(Navigation { href, replace: false });
    }

    /// Like [`Self::go`], but Back skips the current route.
    pub fn replace(self, change: impl FnOnce(&mut Route)) {
        let href = untrack(|| self.href(change));
        self.navigate.run(Navigation { href, replace: true });
    }

    /// Keeps the rest of the route when a form is sent without WASM.
    pub fn hidden_fields(self, except: &'static [&'static str]) -> impl IntoView {
        move || {
            let query = self.route.read().query();
            let parameters = form_urlencoded::parse(query.as_bytes()).into_owned();
            let kept = parameters.filter(|(name, _)| !except.contains(&name.as_str()));
            kept.map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view()
        }
    }
}

struct Navigation {
    href: String,
    /// Whether it takes the current route's place in the browser's history.
    replace: bool,
}
