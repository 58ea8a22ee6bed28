//! Everything that is on screen, as it is kept in the URL.

mod choices;
mod here;
pub mod spelling;

use std::collections::BTreeMap;

pub use choices::{Choice, Measure, SearchMode, Sort, View};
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
    Status,
    Organise,
    Usage,
    Prompts,
    File,
    Docs,
    Audit,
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
}

/// How the reader shows a turn or a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    /// Words to find here, in place of the list's search.
    pub find: String,
    #[serde(with = "spelling::optional")]
    pub open: Option<Opened>,
    /// The turn that a session is shown from.
    pub from: String,
    /// Whether to show only prompts and final answers.
    #[serde(with = "spelling::flag")]
    pub brief: bool,
}

/// What the pages about usage, files and documents show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Viewing {
    #[serde(with = "spelling::choice")]
    pub measure: Measure,
    /// Written like the list's `since`.
    pub period: String,
    /// A file or a document.
    pub path: String,
    pub line: String,
    /// How many of a file's turns come before this page.
    #[serde(with = "spelling::optional")]
    pub skip: Option<usize>,
    pub words: String,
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
}

impl ListQuery {
    /// All of `view`, with no search or filter.
    pub fn all_of(view: View) -> Self {
        Self { view, ..Self::default() }
    }
}

impl Page {
    /// An unknown path is the home page.
    fn at(path: &str) -> Self {
        let path = path.strip_prefix(base()).unwrap_or(path);
        match path.trim_matches('/').split_once('/') {
            Some(("turn", id)) => Self::Turn(decoded(id)),
            Some(("session", id)) => Self::Session(decoded(id)),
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
        let href = route.clone().href();
        let (path, query) = href.split_once('?').unwrap();
        assert_eq!(Route::parse(path, query), route);
    }

    #[test]
    fn every_parameter_keeps_its_spelling_and_its_place() {
        let query = "q=a+b%3D&mode=regex&view=trash&project=%2Fshop&tag=t&agent=a&machine=m&since=7d&until=today\
                     &sort=newest&find=*-._%7E&open=3.12%400&from=f&brief=1\
                     &measure=cost&period=30d&path=p&line=7&skip=8&words=w&offset=0&menu=1";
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
