//! `recall usage`: prompts, tokens, cost and tool calls, as a table or as CSV.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use recall_insight::usage::{Figures, Group, Usage, usage};
use recall_model::text::{grouped, one_line, printable};
use recall_service::Freshness;

use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, Out, QUIET},
};

const NO_PRICE: &str = "no price";
const TOOL_NAME_CHARS: usize = 100;

/// The columns that follow a row's name.
const CSV_HEADINGS: [&str; 8] = [
    "prompts",
    "sessions",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cost_usd",
    "unpriced_tokens",
];
const TABLE_HEADINGS: [&str; 7] = ["prompts", "sessions", "input", "output", "cache read", "cache write", "cost"];

type Row = Vec<String>;

#[derive(Args)]
pub struct UsageArgs {
    /// What each row stands for
    #[arg(long, value_enum, default_value_t)]
    by: By,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum By {
    Day,
    Project,
    Agent,
    #[default]
    Model,
    Tool,
}

impl UsageArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Whole).await?;
        let usage = usage(&visit, &self.filter.filter()?).await?;
        if context.json {
            return ui::json(&usage);
        }

        let rows = self.rows(&usage);
        if self.csv {
            return print_csv(&rows);
        }
        let mut out = Out::new();
        out.columns(&rows)?;
        if self.by != By::Tool {
            print_price_sources(context, &usage, &mut out)?;
        }
        out.finish()
    }

    /// Headings first.
    fn rows(&self, usage: &Usage) -> Vec<Row> {
        match self.by {
            By::Day => self.group_rows("day", &usage.by_day, &usage.totals),
            By::Project => self.group_rows("project", &usage.by_project, &usage.totals),
            By::Agent => self.group_rows("agent", &usage.by_agent, &usage.totals),
            By::Model => self.group_rows("model", &usage.by_model, &usage.totals),
            By::Tool => self.tool_rows(usage),
        }
    }

    fn group_rows(&self, kind: &str, groups: &[Group], totals: &Figures) -> Vec<Row> {
        if self.csv { csv_rows(kind, groups) } else { table_rows(kind, groups, totals) }
    }

    fn tool_rows(&self, usage: &Usage) -> Vec<Row> {
        let number = |count: i64| if self.csv { count.to_string() } else { grouped(count) };
        let mut rows = vec![headings("tool", &["calls", "failed"])];
        for tool in &usage.tools {
            rows.push(vec![one_line(&tool.name, TOOL_NAME_CHARS), number(tool.calls), number(tool.failed)]);
        }
        rows
    }
}

fn headings(first: &str, rest: &[&str]) -> Row {
    let mut row = vec![first.to_owned()];
    row.extend(rest.iter().map(|heading| (*heading).to_owned()));
    row
}

/// For programs: keys in place of names, bare numbers, and no total.
fn csv_rows(kind: &str, groups: &[Group]) -> Vec<Row> {
    let mut rows = vec![headings(kind, &CSV_HEADINGS)];
    for Group { key, figures, .. } in groups {
        let mut row = vec![key.clone()];
        row.extend(counts(figures).map(|count| count.to_string()));
        row.push(figures.cost.map_or_else(|| missing_cost(figures), |cost| format!("{cost:.6}")));
        row.push(figures.unpriced_tokens.to_string());
        rows.push(row);
    }
    rows
}

/// For people: numbers are grouped, and a total ends it.
fn table_rows(kind: &str, groups: &[Group], totals: &Figures) -> Vec<Row> {
    let mut rows = vec![headings(kind, &TABLE_HEADINGS)];
    for group in groups {
        rows.push(table_row(one_line(&group.name, ui::NAME_CHARS), &group.figures));
    }
    rows.push(table_row("total".to_owned(), totals));
    rows
}

fn table_row(name: String, figures: &Figures) -> Row {
    let mut row = vec![name];
    row.extend(counts(figures).map(grouped));
    row.push(figures.dollars().unwrap_or_else(|| missing_cost(figures)));
    row
}

/// In the order of the headings.
fn counts(figures: &Figures) -> [i64; 6] {
    [
        figures.prompts as i64,
        figures.sessions as i64,
        figures.tokens.input_tokens,
        figures.tokens.output_tokens,
        figures.tokens.cache_read_tokens,
        figures.tokens.cache_write_tokens,
    ]
}

fn missing_cost(figures: &Figures) -> String {
    if figures.unpriced_tokens > 0 { NO_PRICE.to_owned() } else { String::new() }
}

fn print_price_sources(context: &Context, usage: &Usage, out: &mut Out) -> Result<()> {
    let prices = &usage.prices;
    let own = prices.overrides.as_ref().map(|path| format!(", and {path}")).unwrap_or_default();
    let sources = format!("\nCosts are estimates from {} ({}){own}.", prices.source, prices.date);
    out.line(&[(QUIET, &sources)])?;

    if !usage.unpriced_models.is_empty() {
        let file = context.locations.data.join("prices.toml");
        let advice = format!("They leave out the models that have {NO_PRICE}. Add those to {}.", file.display());
        out.line(&[(QUIET, &advice)])?;
    }
    Ok(())
}

fn print_csv(rows: &[Row]) -> Result<ExitCode> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.iter().map(|cell| as_text(cell)))?;
    }
    let text = String::from_utf8(writer.into_inner()?)?;
    ui::say(text.trim_end())
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    let quote = if is_formula { "'" } else { "" };
    format!("{quote}{}", printable(cell))
}
