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
            let mut csv = csv::Writer::from_writer(Vec::new());
            rows.iter().try_for_each(|row| csv.write_record(row.iter().map(|cell| as_text(cell))))?;
            return ui::say(String::from_utf8(csv.into_inner()?)?.trim_end());
        }
        let mut out = Out::new();
        out.columns(&rows)?;
        if self.by != By::Tool {
            let own = usage.prices.overrides.as_ref().map(|path| format!(", and {path}")).unwrap_or_default();
            out.line(&[(
                QUIET,
                &format!("\nCosts are estimates from {} ({}){own}.", usage.prices.source, usage.prices.date),
            )])?;
            if !usage.unpriced_models.is_empty() {
                out.line(&[(
                    QUIET,
                    &format!(
                        "They leave out the models that have {NO_PRICE}. Add those to {}.",
                        context.locations.data.join("prices.toml").display()
                    ),
                )])?;
            }
        }
        out.finish()
    }

    /// Headings first. For people, numbers are grouped and a total ends it.
    fn rows(&self, usage: &Usage) -> Vec<Vec<String>> {
        let number = |count: i64| if self.csv { count.to_string() } else { grouped(count) };
        let headings =
            |names: &str| {
                vec![
                    names
                        .split(' ')
                        .map(|name| {
                            if self.csv { name.to_owned() } else { name.trim_end_matches("_tokens").replace('_', " ") }
                        })
                        .collect(),
                ]
            };
        let (name, groups) = match self.by {
            By::Day => ("day", &usage.by_day),
            By::Project => ("project", &usage.by_project),
            By::Agent => ("agent", &usage.by_agent),
            By::Model => ("model", &usage.by_model),
            By::Tool => {
                let tools = usage
                    .tools
                    .iter()
                    .map(|tool| vec![one_line(&tool.name, 100), number(tool.calls), number(tool.failed)]);
                return headings("tool calls failed").into_iter().chain(tools).collect();
            }
        };
        let row = |name: String, figures: &Figures| {
            let Figures { prompts, sessions, tokens, cost, unpriced_tokens } = *figures;
            let counts = [
                prompts as i64,
                sessions as i64,
                tokens.input_tokens,
                tokens.output_tokens,
                tokens.cache_read_tokens,
                tokens.cache_write_tokens,
            ];
            let cost = if self.csv { cost.map(|cost| format!("{cost:.6}")) } else { figures.dollars() };
            let cost = cost.unwrap_or_else(|| if unpriced_tokens > 0 { NO_PRICE } else { "" }.to_owned());
            [name]
                .into_iter()
                .chain(counts.map(number))
                .chain([cost])
                .chain(self.csv.then(|| number(unpriced_tokens)))
                .collect()
        };
        let group = |Group { key, name, figures }: &Group| {
            row(if self.csv { key.clone() } else { one_line(name, 40) }, figures)
        };
        let cost = if self.csv { "cost_usd unpriced_tokens" } else { "cost" };
        let headings = headings(&format!(
            "{name} prompts sessions input_tokens output_tokens cache_read_tokens cache_write_tokens {cost}"
        ));
        headings
            .into_iter()
            .chain(groups.iter().map(group))
            .chain((!self.csv).then(|| row("total".to_owned(), &usage.totals)))
            .collect()
    }
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['\t', '\r', '\n']) || cell.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, printable(cell))
}
