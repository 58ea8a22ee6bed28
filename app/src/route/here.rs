//! The current route, and the ways to another.
//!
//! Leptos's router is not used. It changes the page and the address at different times, and keeps a copy of the
//! history that Back puts out of step, after which a link may leave the address as it was.

use leptos::{ev, prelude::*};

use super::{
    Page, Route,
    address_bar::{AddressBar, Entry},
};
use crate::{base::at_base, dom};

/// Any other link is left to the browser.
const OWN_LINKS: &str = "a[href]:not([target], [download], [rel=external])";

#[derive(Clone, Copy)]
pub struct Here {
    pub route: ReadSignal<Route>,
    set_route: WriteSignal<Route>,
    is_return: StoredValue<bool>,
    address_bar: AddressBar,
}

pub fn here() -> Here {
    expect_context()
}

impl Here {
    pub fn provide(first: Route) -> Self {
        let (route, set_route) = signal(first);
        let is_return = StoredValue::new(cfg!(feature = "hydrate") && AddressBar::claim_entry());
        let here = Self { route, set_route, is_return, address_bar: AddressBar::new() };
        provide_context(here);
        Effect::new(move || {
            window_event_listener(ev::click, move |event| here.follow_link(&event));
            window_event_listener(ev::popstate, move |_| here.follow_address_bar());
        });
        here
    }

    /// The route that the browser has loaded.
    pub fn in_address_bar() -> Route {
        Route::at(&AddressBar::read())
    }

    /// Whether the person came by Back, Forward or a reload.
    pub fn is_return(self) -> bool {
        self.is_return.get_value()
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
        self.navigate(change, false);
    }

    /// Like [`Self::go`], but Back skips the current route.
    pub fn replace(self, change: impl FnOnce(&mut Route)) {
        self.navigate(change, true);
    }

    fn navigate(self, change: impl FnOnce(&mut Route), replaces: bool) {
        let mut route = self.route.get_untracked();
        change(&mut route);
        if route == *self.route.read_untracked() {
            return;
        }
        self.is_return.set_value(false);
        self.set_route.set(route.clone());
        self.address_bar.write(Entry { href: route.href(), replaces });
    }

    fn follow_link(self, event: &ev::MouseEvent) {
        let asks_for_more = event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key();
        if asks_for_more || event.button() != 0 || event.default_prevented() {
            return;
        }
        let href = dom::origin(event, OWN_LINKS).and_then(|link| link.get_attribute("href"));
        if let Some(href) = href.filter(|href| href.starts_with(&at_base("/"))) {
            event.prevent_default();
            self.go(|route| *route = Route::at(&href));
        }
    }

    fn follow_address_bar(self) {
        self.address_bar.take_waiting();
        self.is_return.set_value(true);
        self.set_route.set(Self::in_address_bar());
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
