//! Filters and searches as people and programs spell them, and what they mean.

use recall_config::dates;
use recall_history::Search;
use recall_model::{Agent, Filter, Millis, Part};
use recall_store::{
    Error, Result,
    search::{Manner, Order},
};
use serde::Deserialize;

/// The names of its fields are HTTP parameters.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct FilterRequest {
    /// A folder, a project's name, or part of one.
    pub project: Option<String>,
    /// A project's whole path, as the app's links have it.
    #[serde(skip)]
    pub exact_project: Option<String>,
    pub agent: Option<Agent>,
    pub since: Option<String>,
    /// The last day that is included.
    pub until: Option<String>,
    pub days: Option<u32>,
    pub tag: Option<String>,
    pub bookmarked: bool,
    pub machine: Option<String>,
    pub branch: Option<String>,
    /// Deleted turns, in place of all others.
    pub deleted: bool,
}

/// The names of its fields are HTTP parameters.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SearchRequest {
    pub output: bool,
    pub regex: bool,
    pub boolean: bool,
    pub role: Option<Role>,
    pub newest: bool,
    /// The last word may be half typed.
    #[serde(skip)]
    pub is_typing: bool,
}

/// Whose words to look in.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

impl FilterRequest {
    pub fn filter(&self) -> Result<Filter> {
        let since_date = date(self.since.as_deref(), dates::since)?;
        let since_days = self.days.map(dates::last_days);
        Ok(Filter {
            project: self.project.clone(),
            exact_project: self.exact_project.clone(),
            agent: self.agent,
            since: since_date.max(since_days),
            before: date(self.until.as_deref(), dates::until)?,
            tags: self.tag.iter().map(|tag| tag.trim_start_matches('#').to_owned()).collect(),
            bookmarked: self.bookmarked,
            machine: self.machine.clone(),
            branch: self.branch.clone(),
            deleted: self.deleted,
            ..Filter::default()
        })
    }
}

impl SearchRequest {
    pub fn search(&self, text: &str, filter: Filter) -> Search {
        let part = self.role.map(|role| match role {
            Role::User => Part::Prompt,
            Role::Assistant => Part::Response,
        });
        Search {
            text: text.to_owned(),
            filter,
            part,
            boolean: self.boolean,
            regex: self.regex,
            output: self.output,
            is_typing: self.is_typing,
            manner: Manner { order: if self.newest { Order::Newest } else { Order::Best }, ..Manner::default() },
            own_project: None,
        }
    }
}

fn date(text: Option<&str>, read: fn(&str) -> Result<Millis, String>) -> Result<Option<Millis>> {
    let Some(text) = text else { return Ok(None) };
    read(text).map(Some).map_err(|problem| Error::refused(problem, "Correct the date."))
}
