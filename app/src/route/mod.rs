//! Everything that is on screen, as it is kept in the URL.

mod address_bar;
mod choices;
mod here;
pub mod spelling;

use std::collections::BTreeMap;

pub use choices::{Choice, Log, Measure, SearchMode, Sort, Span, View};
pub use here::{Here, here};
use serde::{
    Deserialize, Serialize,
    de::value::{self, MapDeserializer},
};

use crate::{
    address::Opened,
    base::{at_base, base},
};

/// The project of turns that have no folder. An empty value cannot name it, because that means no filter.
pub const NO_PROJECT: &str = "-";

/// The pages that take no id, by their paths.
pub const FIXED_PAGES: [(&str, Page); 14] = [
    ("/", Page::Home),
    ("/status", Page::Status),
    ("/organise", Page::Organise),
    ("/usage", Page::Usage),
    ("/prompts", Page::Prompts),
    ("/file", Page::File),
    ("/docs", Page::Docs),
    ("/audit", Page::Audit),
    ("/week", Page::Week),
    ("/fix", Page::Fix),
    ("/commands", Page::Commands),
    ("/decisions", Page::Decisions),
    ("/lessons", Page::Lessons),
    ("/settings", Page::Settings),
];

/// The page is the URL's path. Every other field, here and in the structs inside, is the parameter of that name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Route {
    #[serde(skip)]
    pub page: Page,
    #[serde(flatten)]
    pub list: ListQuery,
    #[serde(flatten)]
    pub reading: Reading,
    #[serde(flatten)]
    pub viewing: Viewing,
    /// The list's first row, for paging without WASM.
    #[serde(default, with = "spelling::optional")]
    pub offset: Option<usize>,
    /// Whether a narrow screen shows the sidebar.
    #[serde(default, with = "spelling::flag")]
    pub menu: bool,
}

/// What the third pane shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Page {
    #[default]
    Home,
    Turn(String),
    Session(String),
    Handoff(String),
    Status,
    Organise,
    Usage,
    Prompts,
    File,
    Docs,
    Audit,
    Week,
    Fix,
    Commands,
    Decisions,
    Lessons,
    Settings,
}

/// What the list shows. An empty field is not set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    pub q: String,
    #[serde(with = "spelling::choice")]
    pub mode: SearchMode,
    #[serde(with = "spelling::choice")]
    pub view: View,
    pub project: String,
    pub tag: String,
    pub agent: String,
    pub machine: String,
    pub since: String,
    pub until: String,
    #[serde(with = "spelling::choice")]
    pub sort: Sort,
    /// Only the sessions that the agents no longer have.
    #[serde(with = "spelling::flag")]
    pub alone: bool,
}

/// How the reader shows a turn or a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Letters to find here, in place of the list's search.
    pub find: String,
    /// The words that the list's search went by, where it corrected those that were typed.
    pub mark: String,
    #[serde(with = "spelling::optional")]
    pub open: Option<Opened>,
    /// The turn that a session is shown from.
    pub from: String,
    /// In place of `from`: the turn that a session is shown up to.
    pub before: String,
    /// Whether to show only prompts and final answers.
    #[serde(with = "spelling::flag")]
    pub brief: bool,
}

/// What a page shows that is not about one turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Viewing {
    #[serde(with = "spelling::choice")]
    pub measure: Measure,
    #[serde(with = "spelling::choice")]
    pub span: Span,
    #[serde(with = "spelling::choice")]
    pub log: Log,
    /// Any day of the week to show.
    pub week: String,
    /// A file or a document.
    pub path: String,
    pub line: String,
    /// The turn whose version of the file to show.
    pub version: String,
    /// How many entries come before this page.
    #[serde(with = "spelling::optional")]
    pub skip: Option<usize>,
    pub words: String,
}

/// All that such a page asks the server for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PageQuery {
    pub filters: ListQuery,
    pub viewing: Viewing,
}

impl Route {
    /// An unknown parameter is ignored, a malformed one is not set, and of repeated ones the last counts.
    pub fn parse(path: &str, query: &str) -> Self {
        // `serde_qs` would refuse the whole query over one repeated name or stray bracket.
        let query = query.trim_start_matches('?');
        let parameters: BTreeMap<_, _> = form_urlencoded::parse(query.as_bytes()).collect();
        let fields = MapDeserializer::<_, value::Error>::new(parameters.into_iter());
        let route = Self::deserialize(fields).unwrap_or_default();
        Self { page: Page::at(path), ..route }
    }

    /// `href` is a path, with or without a query.
    pub fn at(href: &str) -> Self {
        let (path, query) = href.split_once('?').unwrap_or((href, ""));
        Self::parse(path, query)
    }

    pub fn href(self) -> String {
        let path = self.path();
        let query = self.query();
        if query.is_empty() { path } else { format!("{path}?{query}") }
    }

    pub fn path(&self) -> String {
        at_base(&self.page.path())
    }

    /// The parameters that are set, without a leading `?`.
    pub fn query(&self) -> String {
        // Every field is written as text, so this cannot fail.
        let every_parameter = serde_qs::to_string(self).unwrap_or_default();
        let has_value = |parameter: &&str| !parameter.ends_with('=');
        let parameters: Vec<&str> = every_parameter.split('&').filter(has_value).collect();
        parameters.join("&")
    }

    /// Shows another page beside the same list.
    pub fn show(&mut self, page: Page) {
        self.page = page;
        self.reading = Reading::default();
        self.viewing = Viewing::default();
        self.menu = false;
    }

    /// Changes the list, and on a narrow screen goes to it.
    pub fn browse(&mut self) -> &mut ListQuery {
        self.show(Page::Home);
        self.offset = None;
        &mut self.list
    }

    /// Changes a filter. A page that follows the filters stays, and any other gives way to the list.
    pub fn narrow(&mut self) -> &mut ListQuery {
        if !self.page.follows_filters() {
            return self.browse();
        }
        self.offset = None;
        self.viewing.skip = None;
        self.menu = false;
        &mut self.list
    }

    pub fn page_query(&self) -> PageQuery {
        PageQuery { filters: self.list.filters(), viewing: self.viewing.clone() }
    }
}

impl Reading {
    pub fn start_at(&mut self, turn: String) {
        self.from = turn;
        self.before.clear();
    }
}

impl ListQuery {
    /// All of `view`, with no search or filter.
    pub fn all_of(view: View) -> Self {
        Self { view, ..Self::default() }
    }

    /// Without the view and the search.
    pub fn filters(&self) -> Self {
        Self { q: String::new(), mode: SearchMode::Words, view: View::Turns, sort: Sort::Best, ..self.clone() }
    }

    pub fn is_search(&self) -> bool {
        !self.q.trim().is_empty()
    }
}

impl Page {
    /// Whether it takes the list's room too.
    pub fn is_wide(&self) -> bool {
        !matches!(self, Self::Home | Self::Turn(_) | Self::Session(_) | Self::Handoff(_))
    }

    fn follows_filters(&self) -> bool {
        use Page::{Commands, Decisions, Fix, Lessons, Prompts, Usage, Week};
        matches!(self, Week | Usage | Prompts | Fix | Commands | Decisions | Lessons)
    }

    /// An unknown path is the home page.
    fn at(path: &str) -> Self {
        let path = path.strip_prefix(base()).unwrap_or(path);
        match path.trim_matches('/').split_once('/') {
            Some(("turn", id)) => Self::Turn(decoded(id)),
            Some(("session", id)) => Self::Session(decoded(id)),
            Some(("handoff", id)) => Self::Handoff(decoded(id)),
            _ => {
                let fixed = FIXED_PAGES.into_iter().find(|(known, _)| *known == path);
                fixed.map_or(Self::Home, |(_, page)| page)
            }
        }
    }

    fn path(&self) -> String {
        match self {
            Self::Turn(id) => format!("/turn/{}", encoded(id)),
            Self::Session(id) => format!("/session/{}", encoded(id)),
            Self::Handoff(id) => format!("/handoff/{}", encoded(id)),
            _ => {
                let fixed = FIXED_PAGES.into_iter().find(|(_, known)| known == self);
                fixed.map_or("", |(path, _)| path).to_owned()
            }
        }
    }
}

pub fn encoded(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}

/// Undoes [`encoded`]. The parser takes only whole queries, so the text is read as the name of a lone parameter.
fn decoded(text: &str) -> String {
    let parameter = form_urlencoded::parse(text.as_bytes()).next();
    parameter.map(|(name, _)| name.into_owned()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(query: &str) -> String {
        Route::parse("/", query).query()
    }

    #[test]
    fn any_text_survives_the_url() {
        let list = ListQuery { q: "100%25 a+b &c=#결제".into(), ..ListQuery::default() };
        let route = Route { page: Page::Session("a b/c?&=".into()), list, ..Route::default() };
        assert_eq!(Route::at(&route.clone().href()), route);
    }

    #[test]
    fn every_parameter_keeps_its_spelling_and_its_place() {
        let query = "q=a+b%3D&mode=regex&view=trash&project=%2Fshop&tag=t&agent=a&machine=m&since=7d&until=today\
                     &sort=newest&alone=1&find=*-._%7E&mark=m&open=3.12%400&from=f&before=b&brief=1\
                     &measure=cost&span=month&log=searches&week=w&path=p&line=7&version=v&skip=8&words=w&offset=0&menu=1";
        assert_eq!(rewritten(query), query);
    }

    #[test]
    fn what_is_not_set_is_left_out() {
        assert_eq!(Route::default().href(), "/");
        assert_eq!(rewritten("q=&mode=&brief=&offset="), "");
    }

    #[test]
    fn a_bad_parameter_does_not_cost_the_others() {
        for bad in ["nope=1", "page=2", "q=first", "q[=x", "[[", "view=nope", "offset=-1", "open=x", "%FF=%", "&="] {
            assert_eq!(rewritten(&format!("{bad}&q=kept&menu=1")), "q=kept&menu=1", "{bad}");
        }
    }
}
