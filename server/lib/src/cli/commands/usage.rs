//! `recall usage`: prompts, tokens, cost and tool calls, as a table or as CSV.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};
use recall_insight::usage::{Figures, Group, Usage, usage, usage_with_titles};
use recall_model::text::{grouped, head, one_line, printable};
use recall_service::Freshness;

use super::list::held_to_project;
use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, Out, QUIET},
};

const NO_PRICE: &str = "no price";
const TOOL_NAME_CHARS: usize = 100;

/// The columns that follow a row's name.
const CSV_HEADINGS: [&str; 12] = [
    "prompts",
    "sessions",
    "input_tokens",
    "output_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "cost_usd",
    "unpriced_tokens",
    "input_usd",
    "output_usd",
    "cache_read_usd",
    "cache_write_usd",
];
const TABLE_HEADINGS: [&str; 7] = ["prompts", "sessions", "input", "output", "cache read", "cache write", "cost"];

const ROUNDED_HEADINGS: [&str; 7] = ["prompts", "sess.", "input", "output", "cache r", "cache w", "cost"];
const COST_HEADINGS: [&str; 6] = ["prompts", "$ in", "$ out", "$ read", "$ write", "cost"];
/// Some agents' ids start with a time, so fewer would not tell them apart.
const SESSION_ID_CHARS: usize = 13;

type Row = Vec<String>;

/// What a table's columns hold.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Tokens,
    /// For a narrow terminal.
    RoundedTokens,
    /// By kind of token.
    Costs,
}

impl Style {
    fn headings(self) -> &'static [&'static str] {
        match self {
            Self::Tokens => &TABLE_HEADINGS,
            Self::RoundedTokens => &ROUNDED_HEADINGS,
            Self::Costs => &COST_HEADINGS,
        }
    }
}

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
    Month,
    Project,
    Agent,
    #[default]
    Model,
    Session,
    Branch,
    Tool,
}

impl UsageArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Whole).await?;
        let filter = held_to_project(self.filter.filter()?, &visit);
        let usage = match self.by {
            By::Session => usage_with_titles(&visit, &filter).await?,
            _ => usage(&visit, &filter).await?,
        };
        if context.json {
            return ui::json(&usage);
        }

        let Some((kind, groups)) = self.groups(&usage) else {
            let rows = self.tool_rows(&usage);
            return if self.csv { print_csv(&rows) } else { print_table(&rows) };
        };
        if self.csv {
            return print_csv(&csv_rows(kind, groups));
        }

        let mut out = Out::paged();
        let style = if matches!(self.by, By::Session | By::Branch) { Style::Costs } else { Style::Tokens };
        let mut rows = table_rows(kind, groups, &usage.totals, style);
        if style == Style::Tokens && !out.has_room_for(&rows) {
            rows = table_rows(kind, groups, &usage.totals, Style::RoundedTokens);
        }
        out.columns(&rows)?;
        print_price_sources(context, &usage, &mut out)?;
        out.finish()
    }

    /// With what each row is called. `None` for tools, which have other figures.
    fn groups<'a>(&self, usage: &'a Usage) -> Option<(&'static str, &'a [Group])> {
        Some(match self.by {
            By::Day => ("day", &usage.by_day),
            By::Month => ("month", &usage.by_month),
            By::Project => ("project", &usage.by_project),
            By::Agent => ("agent", &usage.by_agent),
            By::Model => ("model", &usage.by_model),
            By::Session => ("session", &usage.by_session),
            By::Branch => ("branch", &usage.by_branch),
            By::Tool => return None,
        })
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
        row.extend(costs_by_kind(figures).map(|cost| format!("{cost:.6}")));
        rows.push(row);
    }
    rows
}

/// For people: numbers are grouped, and a total ends it.
fn table_rows(kind: &str, groups: &[Group], totals: &Figures, style: Style) -> Vec<Row> {
    let mut rows = vec![headings(kind, style.headings())];
    for group in groups {
        rows.push(table_row(row_name(kind, group), &group.figures, style));
    }
    rows.push(table_row("total".to_owned(), totals, style));
    rows
}

/// A session's title comes after enough of its id to ask for it by.
fn row_name(kind: &str, group: &Group) -> String {
    match group.key.split_once(':').filter(|_| kind == "session") {
        Some((_agent, id)) => one_line(&format!("{} {}", head(id, SESSION_ID_CHARS), group.name), 2 * ui::NAME_CHARS),
        None => one_line(&group.name, 2 * ui::NAME_CHARS),
    }
}

fn table_row(name: String, figures: &Figures, style: Style) -> Row {
    let mut row = vec![name];
    match style {
        Style::Tokens => row.extend(counts(figures).map(grouped)),
        Style::RoundedTokens => row.extend(counts(figures).map(rounded)),
        Style::Costs => {
            row.push(grouped(figures.prompts as i64));
            row.extend(costs_by_kind(figures).map(|cost| format!("{cost:.2}")));
        }
    }
    row.push(figures.dollars().unwrap_or_else(|| missing_cost(figures)));
    row
}

/// Such as `950`, `12k` or `1.2M`.
fn rounded(count: i64) -> String {
    match count {
        ..10_000 => grouped(count),
        10_000..1_000_000 => format!("{:.0}k", count as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.1}B", count as f64 / 1e9),
    }
}

fn costs_by_kind(figures: &Figures) -> [f64; 4] {
    [figures.costs.input, figures.costs.output, figures.costs.cache_read, figures.costs.cache_write]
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
    out.wrapped((QUIET, ""), QUIET, &sources)?;

    if !usage.unpriced_models.is_empty() {
        let file = context.locations.data.join("prices.toml");
        let advice = format!("They leave out the models that have {NO_PRICE}. Add those to {}.", file.display());
        out.wrapped((QUIET, ""), QUIET, &advice)?;
    }
    Ok(())
}

fn print_table(rows: &[Row]) -> Result<ExitCode> {
    let mut out = Out::paged();
    out.columns(rows)?;
    out.finish()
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
