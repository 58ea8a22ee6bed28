//! The options that lists and searches share: flags on the command line, parameters over HTTP.

use clap::{Args, ValueEnum};
use recall_config::dates;
use recall_history::Search;
use recall_model::{Agent, DAY, Filter, Part};
use recall_store::{Error, search::Order};
use serde::Deserialize;

#[derive(Args, Clone, Default, Deserialize)]
#[command(next_help_heading = "Filters")]
#[serde(default)]
pub struct FilterArgs {
    /// A folder (. is this one's project), or a project's name. Part of a name will do, except to export or erase
    #[arg(short, long, allow_hyphen_values = true)]
    pub project: Option<String>,

    #[arg(long, visible_alias = "source", help = Agent::choices(Agent::key, "or"))]
    pub agent: Option<Agent>,

    /// From this day on: 2026-03-01, 2026/3/1, yesterday, 3d, 12h
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub since: Option<String>,

    /// Up to and including this day
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub until: Option<String>,

    /// In the last N days
    #[arg(long, value_name = "N")]
    pub days: Option<u32>,

    /// With this tag
    #[arg(long)]
    pub tag: Option<String>,

    /// Only bookmarked turns
    #[arg(long)]
    pub bookmarked: bool,

    /// From this machine: its name, or the start of its id
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,

    /// Deleted turns, in place of all others
    #[arg(long)]
    pub deleted: bool,
}

fn date(text: &str) -> Result<String, String> {
    dates::since(text).map(|_| text.to_owned())
}

impl FilterArgs {
    pub fn filter(&self) -> Result<Filter, Error> {
        let refuse = |problem| Error::refused(problem, "Correct the date.");
        let since = self.since.as_deref().map(dates::since).transpose().map_err(refuse)?;
        Ok(Filter {
            project: self.project.clone(),
            agent: self.agent,
            since: since.max(self.days.map(|days| dates::now() - i64::from(days) * DAY)),
            before: self.until.as_deref().map(dates::until).transpose().map_err(refuse)?,
            tags: self.tag.iter().map(|tag| tag.trim_start_matches('#').to_owned()).collect(),
            bookmarked: self.bookmarked,
            machine: self.machine.clone(),
            deleted: self.deleted,
            ..Filter::default()
        })
    }
}

#[derive(Args, Clone, Default, Deserialize)]
#[serde(default)]
pub struct SearchOptions {
    /// Look in tool output too, by scanning the archive
    #[arg(long)]
    output: bool,

    /// The query is a regular expression; scans the archive
    #[arg(long)]
    regex: bool,

    /// Read AND, OR, NOT and brackets as operators
    #[arg(long, conflicts_with = "regex")]
    boolean: bool,

    /// Look only in prompts, or only in responses
    #[arg(short, long)]
    role: Option<Role>,

    /// Newest first, in place of best first
    #[arg(long)]
    newest: bool,
}

#[derive(Clone, Copy, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    User,
    Assistant,
}

impl SearchOptions {
    pub fn search(&self, text: String, filter: Filter) -> Search {
        Search {
            text,
            filter,
            part: self.role.map(|role| if matches!(role, Role::User) { Part::Prompt } else { Part::Response }),
            boolean: self.boolean,
            regex: self.regex,
            output: self.output,
            is_typing: false,
            own_project: None,
            order: if self.newest { Order::Newest } else { Order::Best },
        }
    }
}
