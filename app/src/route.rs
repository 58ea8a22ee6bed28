//! Everything that is on screen, as it is kept in the URL.

use leptos::prelude::*;
use leptos_router::{NavigateOptions, hooks::use_navigate};
use serde::{Deserialize, Serialize};

/// What the third pane shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Page {
    #[default]
    Home,
    Turn(String),
    Session(String),
    Status,
    Organise,
    Usage,
    Prompts,
    File,
    Docs,
    Audit,
}

/// The pages that take no id, by their paths.
pub const FIXED_PAGES: [(&str, Page); 8] = [
    ("/", Page::Home),
    ("/status", Page::Status),
    ("/organise", Page::Organise),
    ("/usage", Page::Usage),
    ("/prompts", Page::Prompts),
    ("/file", Page::File),
    ("/docs", Page::Docs),
    ("/audit", Page::Audit),
];

/// What the list shows. An empty field is not set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListQuery {
    pub q: String,
    /// `output` or `regex`.
    pub mode: String,
    /// `sessions`, `bookmarks` or `trash`.
    pub view: String,
    pub project: String,
    pub tag: String,
    pub agent: String,
    pub machine: String,
    pub since: String,
    pub until: String,
    /// `newest`.
    pub sort: String,
}

/// How the reader shows a turn or a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// Words to find here, in place of the list's search.
    pub find: String,
    /// A segment's path, perhaps with `@offset`, to show opened.
    pub open: String,
    /// The turn that a session is shown from.
    pub from: String,
    /// Set for prompts and final answers only.
    pub brief: String,
}

/// What the pages about usage, files and documents show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Viewing {
    /// `sessions`, `tokens` or `cost`.
    pub measure: String,
    /// As `since` takes it.
    pub period: String,
    /// A file or a document.
    pub path: String,
    pub line: String,
    /// How many of a file's turns come before this page.
    pub skip: String,
    pub words: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub page: Page,
    pub list: ListQuery,
    pub reading: Reading,
    pub viewing: Viewing,
    /// The list's first row, for paging without WASM.
    pub offset: String,
    /// Set while a narrow screen shows the sidebar.
    pub menu: String,
}

impl Route {
    pub fn parse(path: &str, query: &str) -> Self {
        let path = path.strip_prefix(crate::base::base()).unwrap_or(path);
        let decoded =
            |id: &str| form_urlencoded::parse(id.as_bytes()).next().map(|(id, _)| id.into_owned()).unwrap_or_default();
        let page = match path.trim_matches('/').split_once('/') {
            Some(("turn", id)) => Page::Turn(decoded(id)),
            Some(("session", id)) => Page::Session(decoded(id)),
            _ => FIXED_PAGES.into_iter().find(|(known, _)| *known == path).unwrap_or_default().1,
        };
        let mut route = Self { page, ..Self::default() };
        for (name, value) in form_urlencoded::parse(query.trim_start_matches('?').as_bytes()) {
            if let Some((_, field)) = route.fields().into_iter().find(|(known, _)| *known == name) {
                *field = value.into_owned();
            }
        }
        route
    }

    fn fields(&mut self) -> [(&'static str, &mut String); 22] {
        let (list, reading, viewing) = (&mut self.list, &mut self.reading, &mut self.viewing);
        [
            ("q", &mut list.q),
            ("mode", &mut list.mode),
            ("view", &mut list.view),
            ("project", &mut list.project),
            ("tag", &mut list.tag),
            ("agent", &mut list.agent),
            ("machine", &mut list.machine),
            ("since", &mut list.since),
            ("until", &mut list.until),
            ("sort", &mut list.sort),
            ("find", &mut reading.find),
            ("open", &mut reading.open),
            ("from", &mut reading.from),
            ("brief", &mut reading.brief),
            ("measure", &mut viewing.measure),
            ("period", &mut viewing.period),
            ("path", &mut viewing.path),
            ("line", &mut viewing.line),
            ("skip", &mut viewing.skip),
            ("words", &mut viewing.words),
            ("offset", &mut self.offset),
            ("menu", &mut self.menu),
        ]
    }

    /// The parameters that are set.
    pub fn parameters(mut self) -> Vec<(&'static str, String)> {
        self.fields()
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name, std::mem::take(value)))
            .collect()
    }

    pub fn path(&self) -> String {
        crate::at_base(&match &self.page {
            Page::Turn(id) => format!("/turn/{}", encoded(id)),
            Page::Session(id) => format!("/session/{}", encoded(id)),
            page => FIXED_PAGES.into_iter().find(|(_, known)| known == page).unwrap_or_default().0.to_owned(),
        })
    }

    pub fn href(self) -> String {
        let path = self.path();
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(self.parameters()).finish();
        if query.is_empty() { path } else { format!("{path}?{query}") }
    }

    /// Shows another page beside the same list.
    pub fn show(&mut self, page: Page) {
        (self.page, (self.reading, self.viewing, self.menu)) = (page, Default::default());
    }

    /// Changes the list, and on a narrow screen goes to it.
    pub fn browse(&mut self) -> &mut ListQuery {
        self.show(Page::Home);
        self.offset.clear();
        &mut self.list
    }
}

pub fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// The current route, and the ways to another.
#[derive(Clone, Copy)]
pub struct Here {
    pub route: Memo<Route>,
    navigate: Callback<(String, bool)>,
}

impl Here {
    pub fn provide() -> Self {
        let (location, navigate) = (leptos_router::hooks::use_location(), use_navigate());
        let here = Self {
            route: Memo::new(move |_| Route::parse(&location.pathname.get(), &location.search.get())),
            navigate: Callback::new(move |(href, replace): (String, bool)| {
                navigate(&href, NavigateOptions { replace, scroll: false, resolve: false, ..Default::default() });
            }),
        };
        provide_context(here);
        here
    }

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

    /// With `replace`, Back skips the present route.
    pub fn go(self, replace: bool, change: impl FnOnce(&mut Route)) {
        self.navigate.run((untrack(|| self.href(change)), replace));
    }

    /// Keeps the rest of the route when a form is sent without WASM.
    pub fn hidden_fields(self, except: &'static [&'static str]) -> impl IntoView {
        move || {
            let kept = self.route.get().parameters().into_iter().filter(|(name, _)| !except.contains(name));
            kept.map(|(name, value)| view! { <input type="hidden" name=name value=value /> }).collect_view()
        }
    }
}

pub fn here() -> Here {
    expect_context()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_survives_the_url() {
        let list = ListQuery { q: "100%25 a+b &c=#결제".into(), ..ListQuery::default() };
        let route = Route { page: Page::Session("a b/c?&=".into()), list, ..Route::default() };
        let href = route.clone().href();
        let (path, query) = href.split_once('?').unwrap();
        assert_eq!(Route::parse(path, query), route);
    }
}
