use std::{collections::BTreeSet, path::Path, process::ExitCode};

use anyhow::Result;
use clap::{ArgGroup, Args};
use recall_archive::{Reach, Rule};
use recall_config::own_secrets;
use recall_history::credentials;
use recall_ingest::forget::{Doomed, Erasure, foreign_databases, originals};
use recall_model::{Filter, text::one_line};
use recall_store::{Error, Exclusions, Store};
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
    /// Also clean the agents' own files; alone, of what was forgotten before, and with --here of what was erased only here too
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
        let (filter, is_text) = (self.filter.filter()?, self.text.is_some() || self.stdin || self.secret.is_some());
        let is_filtered = filter != Filter::default();
        if is_filtered && (is_text || self.id.is_some() || self.excluded) {
            return Err(Error::refused(
                "filters choose turns, and cannot narrow a text or an id",
                "Leave out one or the other. Nothing was erased.",
            )
            .into());
        }
        if !(is_filtered || is_text || self.id.is_some() || self.excluded || self.sources) {
            return Err(Error::refused(
                "nothing was named to forget",
                "Give an id, --text, --stdin, --secret, --excluded or a filter.",
            )
            .into());
        }
        // A script's unset variable must not choose everything.
        let is_blank =
            |value: &String| value.trim_matches(|c: char| c.is_whitespace() || "/\\#".contains(c)).is_empty();
        if [&self.id, &self.filter.project, &self.filter.machine, &self.filter.tag].into_iter().flatten().any(is_blank)
        {
            return Err(Error::refused(
                "an empty value would match every turn",
                "Give it a value. Nothing was erased.",
            )
            .into());
        }
        let (store, config) = (context.complete_store().await?, context.config()?);
        let reach = self.reach(&filter);
        let (erasure, turns) = match is_text {
            true => (Some(self.of_text(&store).await?), 0),
            false => self.of_turns(&store, is_filtered.then_some(filter)).await?,
        };
        let erasure = erasure.map(|erasure| erasure.reaching(reach));
        if erasure.is_some() && recall_sync::Membership::load(store.folder())?.is_some() {
            ui::note(match reach {
                Reach::Everywhere => "It also goes from the shared store and your other machines. --here spares them.",
                Reach::Here => {
                    "The shared store and your other machines keep theirs. To erase it there too, give --everywhere \
                     this time, or later run `forget` on one of them."
                }
            });
        }
        if erasure.is_none() && !self.sources && !context.json {
            return ui::say("No turn matches, so nothing was erased.");
        }
        if erasure.is_some() || self.sources {
            let question = format!(
                "Erase it for good{}? No snapshot will hold it.",
                if self.sources { ", from the agents' own files too" } else { "" }
            );
            if !ui::is_agreed(self.yes, &question, "erased")? {
                return ui::say("Nothing was erased.");
            }
        }
        let mut problems =
            if let Some(erasure) = &erasure { erasure.carry_out(&store, config).await? } else { Vec::new() };
        let rule = match &erasure {
            Some(erasure) => erasure.rule().clone(),
            // Choosing nothing this time is no reason to clean up after earlier times.
            None if is_filtered || self.excluded => Rule::default(),
            None if self.here => Rule::load(store.folder())?,
            // What was erased to free space may have its last copy there.
            None => Rule::load_shared(store.folder())?,
        };
        let (holding, more) = originals(&store, config, rule, self.sources)?;
        problems.extend(more);
        problems.iter().for_each(ui::problem);
        super::sync::in_passing(&store, config).await;

        let databases: Vec<_> =
            foreign_databases(&store, config)?.iter().map(|path| path.display().to_string()).collect();
        let paths: Vec<_> = holding.iter().map(|path| path.to_string_lossy()).collect();
        if context.json {
            let (cleaned, holding) = if self.sources { (paths, Vec::new()) } else { (Vec::new(), paths) };
            return ui::json(
                &json!({ "turns": turns, "sources_cleaned": cleaned, "sources_holding": holding, "databases_holding": databases, "problems": problems }),
            );
        }
        let mut out = Out::new();
        if erasure.is_some() {
            out.text("Erased. No sweep will bring it back; backups made before now still hold it.")?;
        } else if paths.is_empty() {
            out.text("The agents' own files hold nothing that was forgotten.")?;
        }
        if !paths.is_empty() {
            let here = if reach == Reach::Here && !is_text { " --here" } else { "" };
            let advice = format!("The agents' own files still hold it. `recall forget --sources{here}` cleans them:");
            out.text(if self.sources { "These files of the agents' were cleaned:" } else { &advice })?;
            paths.iter().try_for_each(|path| out.text(&format!("  {path}")))?;
        }
        if !databases.is_empty() {
            out.text("Other programs' databases may hold it too. Recall does not edit them:")?;
            databases.iter().try_for_each(|path| out.text(&format!("  {path}")))?;
        }
        out.finish()
    }

    /// Choosing turns by their age or their kind is a way to free space, and other machines may have room.
    fn reach(&self, filter: &Filter) -> Reach {
        let frees_space = self.excluded || *filter != Filter { project: filter.project.clone(), ..Filter::default() };
        if self.here || (frees_space && !self.everywhere) { Reach::Here } else { Reach::Everywhere }
    }

    async fn of_text(&self, store: &Store) -> Result<Erasure> {
        let text = match (self.text.as_deref(), &self.secret) {
            (_, Some(id)) => {
                let mut found = credentials(&store.verbatim(), &Filter::default()).await?;
                found.retain(|credential| credential.id() == *id);
                let [only] = &found[..] else {
                    return Err(Error::refused(
                        format!("no one credential has the id {id:?}"),
                        "`recall secrets` lists them.",
                    )
                    .into());
                };
                only.value.clone()
            }
            (Some("-") | None, _) => {
                let text = ui::ask_hidden("The text to forget: ")?.map_or_else(ui::piped_text, Ok)?;
                // Pasting and editors add spaces, and with them it would match nothing.
                text.trim().to_owned()
            }
            (Some(text), _) => text.to_owned(),
        };
        let erasure = Erasure::of_text(store, &text).await?;
        let [files, rows] =
            [count(erasure.archived_files, "archived file"), count(erasure.library_rows, "library row")];
        ui::note(&match erasure.archived_files == 0 && erasure.library_rows == 0 {
            true => "That text was found nowhere, so check its spelling. It will be masked in all that comes later."
                .to_owned(),
            false => {
                format!("That text is in {files} and {rows}. It will be masked there, and in all that comes later.")
            }
        });
        Ok(erasure)
    }

    async fn of_turns(&self, store: &Store, filter: Option<Filter>) -> Result<(Option<Erasure>, usize)> {
        let history = store.verbatim().with_excluded();
        let doomed = match (&self.id, filter) {
            // The candidates of an ambiguous id are printed, so a redacted handle has the first look.
            (Some(id), _) if let Err(error @ Error::Ambiguous { .. }) = store.redacted().resolve(id).await => {
                return Err(error.into());
            }
            (Some(id), _) => Doomed::named(&history, id).await?,
            (_, Some(filter)) => Doomed::passing(&history, &filter).await?,
            _ if self.excluded => Doomed::excluded(&history, &Exclusions::load(&store.locations)).await?,
            _ => Doomed::default(),
        };
        if doomed.is_empty() {
            return Ok((None, 0));
        }
        preview(store, &doomed);
        Ok((Some(Erasure::of_turns(&history, &doomed).await?), doomed.turns.len()))
    }
}

fn preview(store: &Store, Doomed { turns, folders, .. }: &Doomed) {
    let redactor = own_secrets::redactor(&store.locations);
    for turn in turns.iter().take(PREVIEWED_TURNS) {
        ui::note(&format!("{}  {}  {}", turn.id, ui::time(turn.at), one_line(&redactor.redact(&turn.prompt), 70)));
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
            if !Path::new(folder).ancestors().skip(1).any(|above| folders.contains(&*above.to_string_lossy())) {
                ui::note(&format!("  {folder}"));
            }
        }
    }
}
