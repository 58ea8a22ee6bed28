//! `recall fix`: where an error was met, and the steps that cured it.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_answers::{Fix, Step};
use recall_model::text::one_line;
use recall_render::plain_diff;
use recall_service::{Freshness, Listed};
use recall_store::{Error, Page};
use serde_json::{Value, json};

use super::list::note_elsewhere;
use crate::{
    cli::{
        Context,
        filter::FilterArgs,
        ui::{self, BAD, GOOD, Out, PLAIN, PROMPT_CHARS, QUIET, STRONG},
    },
    json, wording,
};

#[derive(Args)]
pub struct FixArgs {
    /// The error, or the output that holds it. Without it, it is read from stdin
    #[arg(allow_hyphen_values = true)]
    error: Option<String>,
    /// The rest of an error that was not put in quotes
    #[arg(hide = true)]
    more: Vec<String>,
    /// How many sessions to show; 0 means all
    #[arg(short = 'n', long, default_value_t = 5, value_name = "N")]
    limit: usize,
    #[command(flatten)]
    filter: FilterArgs,
}

impl FixArgs {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let pasted = self.pasted()?;
        let visit = context.visit(Freshness::Recent).await?;
        let Listed { items: fixes, total, elsewhere } =
            visit.fix(&pasted, self.filter.filter()?, Page::new(0, self.limit)).await?;
        note_elsewhere(elsewhere, "hit");
        if context.json {
            ui::note_cut(fixes.len(), total);
            return ui::json_list(&fixes, as_json);
        }

        if fixes.is_empty() && elsewhere == 0 {
            ui::note(
                "No command in the history failed with that. `recall search` looks in all that was said and printed.",
            );
        }
        let mut out = Out::paged();
        for fix in &fixes {
            print_fix(fix, &mut out)?;
        }
        let code = out.finish();
        ui::note_cut(fixes.len(), total);
        code
    }

    fn pasted(&self) -> Result<String> {
        if let Some(error) = &self.error {
            if is_like_option(error) {
                let hint = "Check its spelling, and put a space before its value, as in `-n 2`.";
                return Err(Error::refused(format!("{error:?} is not an option of `fix`"), hint).into());
            }
            return Ok(format!("{error} {}", self.more.join(" ")));
        }
        if io::stdin().is_terminal() {
            ui::note("Paste the error, then press Ctrl+D.");
        }
        ui::piped_text()
    }
}

/// An error may start with a dash, as `--- FAIL` and `-bash:` do, so an unknown option is not refused before this.
fn is_like_option(word: &str) -> bool {
    let Some(name) = word.strip_prefix("--").or(word.strip_prefix('-')) else { return false };
    name.starts_with(char::is_alphabetic) && !name.contains([' ', ':'])
}

fn print_fix(fix: &Fix, out: &mut Out) -> Result<()> {
    out.turn(&fix.turn)?;
    out.fitted(&[(QUIET, "  $ "), (QUIET, &one_line(&fix.command, PROMPT_CHARS))])?;
    out.wrapped((PLAIN, "  "), BAD, &fix.error)?;
    let outcome = format!("  {}{}", wording::outcome(fix), if fix.resolved { " by:" } else { "" });
    out.line(&[(if fix.resolved { STRONG } else { QUIET }, &outcome)])?;

    for line in fix.steps.iter().flat_map(|step| wording::step_lines(step, &fix.turn.project)) {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] => STRONG,
            [b'+', ..] => GOOD,
            [b'-', ..] => BAD,
            _ => PLAIN,
        };
        out.line(&[(PLAIN, "    "), (style, &line)])?;
    }
    if let Some(remark) = wording::left_out(fix) {
        out.line(&[(PLAIN, "    "), (QUIET, &remark)])?;
    }
    out.text("")
}

fn as_json(fix: &Fix) -> Value {
    let step = |step: &Step| match step {
        Step::Command(command) => json!({ "command": command }),
        Step::Edit(edit) => json!({ "path": edit.path, "diff": plain_diff(edit, &fix.turn.project) }),
    };
    let mut found = json::turn(&fix.turn);
    found["error"] = json!(fix.error);
    found["command"] = json!(fix.command);
    found["resolved"] = json!(fix.resolved);
    found["steps"] = fix.steps.iter().map(step).collect();
    found["steps_left_out"] = json!(fix.left_out);
    found
}
