//! The options that lists and searches share.

use clap::{Args, ValueEnum};
use recall_config::dates;
use recall_model::{Agent, Filter};
use recall_service::{FilterRequest, SearchRequest};
use recall_store::Error;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// A folder (. is this one's project), or a project's name. Part of a name will do, except to export or erase
    #[arg(short, long, allow_hyphen_values = true)]
    project: Option<String>,

    #[arg(long, visible_alias = "source", help = Agent::choices(Agent::key, "or"))]
    agent: Option<Agent>,

    /// From this day on: 2026-03-01, 2026/3/1, yesterday, 3d, 12h
    #[arg(long, value_name = "DATE", value_parser = date)]
    since: Option<String>,

    /// Up to and including this day
    #[arg(long, value_name = "DATE", value_parser = date)]
    until: Option<String>,

    /// In the last N days, of which today is one
    #[arg(long, value_name = "N")]
    days: Option<u32>,

    /// With this tag
    #[arg(long)]
    tag: Option<String>,

    /// Only bookmarked turns
    #[arg(long)]
    bookmarked: bool,

    /// From this machine: its name, or the start of its id
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,

    /// Typed on this git branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Deleted turns, in place of all others
    #[arg(long)]
    deleted: bool,
}

fn date(text: &str) -> Result<String, String> {
    dates::since(text).map(|_| text.to_owned())
}

impl FilterArgs {
    pub fn request(&self) -> FilterRequest {
        let Self { project, agent, since, until, days, tag, bookmarked, machine, branch, deleted } = self.clone();
        FilterRequest {
            project,
            exact_project: None,
            agent,
            since,
            until,
            days,
            tag,
            bookmarked,
            machine,
            branch,
            deleted,
        }
    }

    pub fn filter(&self) -> Result<Filter, Error> {
        self.request().filter()
    }
}

#[derive(Args, Clone, Default)]
pub struct SearchOptions {
    /// Count tool output as a full match, and compare letters in place of words; newest first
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

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    User,
    Assistant,
}

impl SearchOptions {
    pub fn request(&self) -> SearchRequest {
        let Self { output, regex, boolean, role, newest } = *self;
        let role = role.map(|role| match role {
            Role::User => recall_service::Role::User,
            Role::Assistant => recall_service::Role::Assistant,
        });
        SearchRequest { output, regex, boolean, role, newest, is_typing: false }
    }
}
