//! `recall file`: lists the versions of a file that the history can give, or writes one.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::Args;
use recall_config::private;
use recall_insight::versions::{TurnVersions, Version};
use recall_model::text::size;
use recall_render::plain_diff;
use recall_service::{FileVersions, Freshness, Side};
use recall_store::{Error, Page};
use serde_json::{Value, json};

use crate::{
    cli::{
        Context,
        ui::{self, Out, PLAIN, QUIET},
    },
    json,
};

#[derive(Args)]
pub struct File {
    /// The file's path, or the end of it
    path: String,
    /// Give it as this turn or session found it
    #[arg(long, value_name = "ID", group = "version")]
    before: Option<String>,
    /// Give it as the last edit of this turn or session left it
    #[arg(long, value_name = "ID", group = "version")]
    after: Option<String>,
    /// Write it to this file, which must not exist yet
    #[arg(short, long, value_name = "NEW", requires = "version")]
    output: Option<PathBuf>,
    /// How many turns to list; 0 means all
    #[arg(short = 'n', long, default_value_t = 5, value_name = "N", conflicts_with = "version")]
    limit: usize,
}

impl File {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        if let Some(output) = self.output.as_ref().filter(|output| output.symlink_metadata().is_ok()) {
            return Err(Error::refused(format!("{} is there already", output.display()), "Name a new file.").into());
        }
        let visit = context.visit(Freshness::Recent).await?;
        let wants_one = self.before.is_some() || self.after.is_some();
        let page = if wants_one { Page::ALL } else { Page::new(0, self.limit) };
        let file = visit.file_versions(&std::env::current_dir()?, &self.path, page.limit).await?;
        let (id, side) = match (&self.before, &self.after) {
            (Some(id), _) => (id, Side::Before),
            (_, Some(id)) => (id, Side::After),
            _ => return list(context, &file),
        };

        let own = visit.turn_among(&file, id, side).await?;
        let Some(bytes) = visit.bytes_of(own, side).await? else { return give_patch(context, own) };
        if let Some(doubt) = doubt_about(side.of(own)) {
            ui::note(doubt);
        }
        match &self.output {
            Some(output) => write_new(context, output, bytes, side.of(own)),
            None if context.json => {
                let mut version = version_json(side.of(own));
                version["content"] = json!(String::from_utf8_lossy(bytes));
                ui::json(&version)
            }
            None if io::stdout().is_terminal() => {
                let mut out = Out::paged();
                out.text(String::from_utf8_lossy(bytes).trim_end())?;
                out.finish()
            }
            None => Ok(io::stdout().write_all(bytes).map(|()| ExitCode::SUCCESS)?),
        }
    }
}

fn doubt_about(version: &Version) -> Option<&'static str> {
    match version {
        Version::ExactButForLineEnds(_) => {
            Some("Its text is exact. The agent did not record whether its lines ended in CRLF, and these end in LF.")
        }
        Version::ExactButForErased(_) => Some("A run of asterisks in it may stand for a text that you erased."),
        Version::Missing | Version::Exact(_) | Version::Unknown => None,
    }
}

fn write_new(context: &Context, output: &Path, bytes: &[u8], version: &Version) -> Result<ExitCode> {
    private::create_with(&std::path::absolute(output)?, |draft| draft.write_all(bytes))?;
    if context.json {
        return ui::json(&version_json(version));
    }
    ui::say(&format!("Wrote {} to {}.", size(bytes.len() as u64), output.display()))
}

fn give_patch(context: &Context, own: &TurnVersions) -> Result<ExitCode> {
    if context.json {
        ui::json(&turn_json(own))?;
    } else {
        ui::say(&patch(own))?;
    }
    let problem = "the history cannot prove that version, so no file was written";
    Err(Error::refused(problem, "Above is what the turn changed. Without an id, it lists the versions that are exact.")
        .into())
}

fn patch(own: &TurnVersions) -> String {
    let diffs: Vec<String> = own.edits.iter().map(|edit| plain_diff(edit, &own.turn.project)).collect();
    diffs.join("\n")
}

/// Newest first.
fn list(context: &Context, file: &FileVersions) -> Result<ExitCode> {
    let note_cut = || ui::note_cut(file.turns.len(), file.total);
    if context.json {
        note_cut();
        return ui::json(&file.turns.iter().rev().map(turn_json).collect::<Vec<_>>());
    }
    let mut out = Out::paged();
    for own in file.turns.iter().rev() {
        out.turn(&own.turn)?;
        out.fitted(&[
            (QUIET, "  before: "),
            (PLAIN, &describe(&own.before)),
            (QUIET, " · after: "),
            (PLAIN, &describe(&own.after)),
        ])?;
    }
    let code = out.finish();
    note_cut();
    if file.turns.is_empty() {
        ui::note(&format!("No agent's edit of {} is in the history.", file.path));
    } else {
        ui::note("To get one, add `--before ID` or `--after ID`, and `-o NEW`.");
    }
    code
}

fn describe(version: &Version) -> String {
    match version {
        Version::Missing => "no such file".to_owned(),
        Version::Exact(bytes) => format!("exact, {}", size(bytes.len() as u64)),
        Version::ExactButForLineEnds(bytes) => format!("exact but for line ends, {}", size(bytes.len() as u64)),
        Version::ExactButForErased(bytes) => format!("exact but for erased text, {}", size(bytes.len() as u64)),
        Version::Unknown => "only the patch".to_owned(),
    }
}

fn turn_json(own: &TurnVersions) -> Value {
    let mut turn = json::turn(&own.turn);
    turn["before"] = version_json(&own.before);
    turn["after"] = version_json(&own.after);
    turn["patch"] = json!(patch(own));
    turn
}

fn version_json(version: &Version) -> Value {
    let state = match version {
        Version::Missing => "missing",
        Version::Exact(_) => "exact",
        Version::ExactButForLineEnds(_) => "exact_but_for_line_ends",
        Version::ExactButForErased(_) => "exact_but_for_erased_text",
        Version::Unknown => "unknown",
    };
    json!({ "state": state, "exact": matches!(version, Version::Exact(_)), "bytes": version.bytes().map(<[u8]>::len) })
}
