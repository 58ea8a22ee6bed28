//! `recall forget`: says what would be erased, asks, and reports where copies remain.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::{ArgGroup, Args};
use recall_archive::Reach;
use recall_config::own_secrets;
use recall_ingest::forget::{Doomed, Erasure};
use recall_model::text::one_line;
use recall_service::{ForgetPlan, ForgetRequest, Forgotten, Subject};
use serde_json::json;

use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, Out, count},
};

const PREVIEWED_TURNS: usize = 10;

#[derive(Args)]
#[command(group(ArgGroup::new("what").args(["id", "text", "stdin", "secret", "excluded"])))]
pub struct Forget {
    /// A turn's or a session's id, or its start; without one, the turns that pass the filters
    id: Option<String>,
    /// Mask this text everywhere, and keep the rest of its turns; "-" is --stdin
    #[arg(long, value_name = "STRING", allow_hyphen_values = true)]
    text: Option<String>,
    /// Read that text from stdin, so that it stays out of the shell's history
    #[arg(long)]
    stdin: bool,
    /// Mask a credential by the id that `recall secrets` gave it
    #[arg(long, value_name = "ID")]
    secret: Option<String>,
    /// What was kept of the projects that are now excluded
    #[arg(long)]
    excluded: bool,
    /// On this machine alone; the default with --excluded, and with any filter but a project
    #[arg(long, conflicts_with = "everywhere")]
    here: bool,
    /// On every machine that syncs; the default for an id, a text or a whole project
    #[arg(long)]
    everywhere: bool,
    /// Also clean the agents' own files. Given alone, it cleans them of all that was forgotten before; add --here for what was erased on this machine only
    #[arg(long)]
    sources: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Forget {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let request = self.request()?;
        request.check()?;
        let service = context.swept_service().await?;
        let plan = service.plan_forget(request).await?;
        self.announce(context, &plan);

        if plan.erasure.is_some() || self.sources {
            let also = if self.sources { ", from the agents' own files too" } else { "" };
            let question = format!("Erase it for good{also}? No snapshot will hold it.");
            if !ui::is_agreed(self.yes, &question, "erased")? {
                return ui::say("Nothing was erased.");
            }
        } else if !context.json {
            return ui::say("No turn matches, so nothing was erased.");
        }

        let forgotten = service.forget(&plan).await?;
        if context.json { self.print_json(&plan, &forgotten) } else { self.print(&plan, &forgotten) }
    }

    fn request(&self) -> Result<ForgetRequest> {
        let reach = if self.here {
            Some(Reach::Here)
        } else if self.everywhere {
            Some(Reach::Everywhere)
        } else {
            None
        };
        Ok(ForgetRequest {
            subject: self.subject()?,
            filter: self.filter.request(),
            reach,
            cleans_sources: self.sources,
        })
    }

    /// clap allows only one of these at a time.
    fn subject(&self) -> Result<Option<Subject>> {
        let subject = if self.stdin || self.text.as_deref() == Some("-") {
            Subject::Text(ask_for_text()?)
        } else if let Some(text) = &self.text {
            Subject::Text(text.clone())
        } else if let Some(id) = &self.secret {
            Subject::Secret(id.clone())
        } else if let Some(id) = &self.id {
            Subject::Id(id.clone())
        } else if self.excluded {
            Subject::Excluded
        } else {
            return Ok(None);
        };
        Ok(Some(subject))
    }

    fn is_text(&self) -> bool {
        self.text.is_some() || self.stdin || self.secret.is_some()
    }

    /// Says what would go, and from where.
    fn announce(&self, context: &Context, plan: &ForgetPlan) {
        let Some(erasure) = &plan.erasure else { return };
        if self.is_text() {
            preview_text(erasure);
        } else {
            preview(context, &plan.doomed);
        }
        if plan.is_synced {
            ui::note(match plan.reach {
                Reach::Everywhere => "It also goes from the shared store and your other machines. --here spares them.",
                Reach::Here => {
                    "The shared store and your other machines keep theirs. To erase it there too, give --everywhere \
                     this time, or later run `forget` on one of them."
                }
            });
        }
    }

    fn print_json(&self, plan: &ForgetPlan, forgotten: &Forgotten) -> Result<ExitCode> {
        let sources = shown_paths(&forgotten.sources);
        let cleaned: &[String] = if self.sources { &sources } else { &[] };
        let holding: &[String] = if self.sources { &[] } else { &sources };
        ui::json(&json!({
            "turns": plan.doomed.turns.len(),
            "sources_cleaned": cleaned,
            "sources_holding": holding,
            "databases_holding": shown_paths(&forgotten.databases),
            "problems": forgotten.problems,
        }))
    }

    fn print(&self, plan: &ForgetPlan, forgotten: &Forgotten) -> Result<ExitCode> {
        let mut out = Out::new();
        if plan.erasure.is_some() {
            out.text("Erased. No sweep will bring it back; backups made before now still hold it.")?;
        } else if forgotten.sources.is_empty() {
            out.text("The agents' own files hold nothing that was forgotten.")?;
        }

        let sources_heading = if self.sources {
            "These files of the agents' were cleaned:".to_owned()
        } else {
            let here = if plan.reach == Reach::Here && !self.is_text() { " --here" } else { "" };
            format!("The agents' own files still hold it. `recall forget --sources{here}` cleans them:")
        };
        list_paths(&mut out, &sources_heading, &forgotten.sources)?;
        list_paths(
            &mut out,
            "Other programs' databases and files may hold it too. Recall does not edit these, so delete it there:",
            &forgotten.databases,
        )?;
        out.finish()
    }
}

fn ask_for_text() -> Result<String> {
    let text = match ui::ask_hidden("The text to forget: ")? {
        Some(typed) => typed,
        None => ui::piped_text()?,
    };
    // Pasting and editors add spaces, and with them it would match nothing.
    Ok(text.trim().to_owned())
}

fn shown_paths(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.display().to_string()).collect()
}

fn list_paths(out: &mut Out, heading: &str, paths: &[PathBuf]) -> Result<()> {
    if !paths.is_empty() {
        out.text(heading)?;
    }
    for path in paths {
        out.text(&format!("  {}", path.display()))?;
    }
    Ok(())
}

fn preview_text(erasure: &Erasure) {
    if erasure.archived_files == 0 && erasure.library_rows == 0 {
        ui::note("That text was found nowhere, so check its spelling. It will be masked in all that comes later.");
        return;
    }
    let files = count(erasure.archived_files, "archived file");
    let rows = count(erasure.library_rows, "library row");
    ui::note(&format!("That text is in {files} and {rows}. It will be masked there, and in all that comes later."));
}

fn preview(context: &Context, Doomed { turns, folders, .. }: &Doomed) {
    let redactor = own_secrets::redactor(&context.locations);
    for turn in turns.iter().take(PREVIEWED_TURNS) {
        let prompt = one_line(&redactor.redact(turn.caption()), ui::SHORT_PROMPT_CHARS);
        ui::note(&format!("{}  {}  {prompt}", turn.id, ui::time(turn.at)));
    }

    let marked = turns.iter().filter(|turn| turn.bookmarked || !turn.tags.is_empty() || turn.note.is_some()).count();
    ui::note(&format!("{} in all, {marked} with a bookmark, tag or note.", count(turns.len(), "turn")));

    let projects = BTreeSet::from_iter(turns.iter().map(|turn| turn.project.as_str()).filter(|path| !path.is_empty()));
    for project in projects {
        ui::note(&format!("  from {project}"));
    }

    if !folders.is_empty() {
        ui::note(&format!("With them go the notes, and all other work, in {}:", count(folders.len(), "folder")));
        for folder in folders {
            if !is_inside_another(folder, folders) {
                ui::note(&format!("  {folder}"));
            }
        }
    }
}

fn is_inside_another(folder: &str, folders: &BTreeSet<String>) -> bool {
    let mut parents = Path::new(folder).ancestors().skip(1);
    parents.any(|parent| folders.contains(&*parent.to_string_lossy()))
}
