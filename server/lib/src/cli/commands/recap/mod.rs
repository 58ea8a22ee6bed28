//! `recall recap`: what got done, as Markdown to paste.

mod days;
mod range;

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_config::dates;
use recall_insight::recap;
use recall_model::Filter;
use recall_service::{Freshness, Visit, recap::day_lines};

use super::list::held_to_project;
use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, Out, PLAIN},
};

const WEEK: u32 = 7;
const MONTH: u32 = 30;

#[derive(Args)]
pub struct Recap {
    /// today, yesterday, week, month or a date; or commits, such as main..HEAD. Without it: since your last working day
    #[arg(conflicts_with_all = ["since", "until", "days"])]
    range: Option<String>,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Recap {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Complete).await?;
        let mut filter = held_to_project(self.filter.filter()?, &visit);
        match self.range.as_deref() {
            None if filter.since.is_some() || filter.before.is_some() => {}
            None => filter.since = Some(recap::last_working_day(&visit, &filter).await?),
            Some("today") => filter.since = Some(dates::last_days(1)),
            Some("week") => filter.since = Some(dates::last_days(WEEK)),
            Some("month") => filter.since = Some(dates::last_days(MONTH)),
            Some(day) if day == "yesterday" || is_date(day) => {
                filter.since = dates::since(day).ok();
                filter.before = dates::until(day).ok();
            }
            Some(commits) => return of_commits(context, &visit, commits, filter).await,
        }

        let days = recap::days(&visit, &filter).await?;
        if context.json {
            return ui::json_list(&days, days::as_json);
        }
        if days.is_empty() {
            ui::note("Nothing was done in that time.");
        }
        print(&days.iter().flat_map(day_lines).collect::<Vec<_>>())
    }
}

/// A commit's id has no dash, though `123d` would read as some days ago.
fn is_date(text: &str) -> bool {
    text.contains('-') && dates::until(text).is_ok()
}

async fn of_commits(context: &Context, visit: &Visit, commits: &str, mut filter: Filter) -> Result<ExitCode> {
    let cwd = std::env::current_dir()?;
    filter.exact_project = recall_memory::own_project(visit, &cwd).await?;
    let behind = recap::behind(visit, &cwd, commits, &filter).await?;
    if context.json { ui::json(&range::as_json(&behind)) } else { print(&range::lines(&behind)) }
}

fn print(lines: &[String]) -> Result<ExitCode> {
    let mut out = Out::paged();
    for line in lines {
        out.line(&[(PLAIN, line)])?;
    }
    out.finish()
}
