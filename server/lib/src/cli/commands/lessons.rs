//! `recall lessons`: what keeps going wrong, as rules that a project can adopt.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Args, Subcommand};
use recall_answers::{Lesson, LessonKind};
use recall_service::{Freshness, Visit};
use serde_json::{Value, json};

use crate::cli::{
    Context,
    filter::FilterArgs,
    ui::{self, ID, Out, PLAIN, QUIET},
};

#[derive(Args)]
pub struct Lessons {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Subcommand)]
enum Action {
    /// Show a lesson's rule, and add it to this project's instructions for agents, such as AGENTS.md
    Adopt(Adopt),
}

#[derive(Args)]
struct Adopt {
    /// The lesson's id, or its start
    id: String,
    /// Add it to this file
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

impl Lessons {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        if let Some(Action::Adopt(adopt)) = &self.action {
            return self.adopt(adopt, context, &visit).await;
        }

        let lessons = visit.lessons(self.filter.filter()?).await?;
        if context.json {
            return ui::json_list(&lessons, as_json);
        }
        let mut out = Out::paged();
        for lesson in &lessons {
            out.fitted(&[(ID, &lesson.id), (QUIET, &format!("  {} · as in {}", standing(lesson), lesson.turn_id))])?;
            out.wrapped((PLAIN, "  "), PLAIN, &lesson.rule)?;
            out.text("")?;
        }
        let code = out.finish();
        if lessons.is_empty() {
            ui::note(
                "No lessons yet. One needs the same mistake and its cure, or the same instruction, in three sessions.",
            );
        } else if lessons.iter().any(|lesson| lesson.adopted_at.is_none()) {
            ui::note("In a project, `recall lessons adopt ID` adds one to its instructions for agents.");
        }
        code
    }

    async fn adopt(&self, adopt: &Adopt, context: &Context, visit: &Visit) -> Result<ExitCode> {
        let cwd = std::env::current_dir()?;
        let adoption = visit.plan_adoption(&adopt.id, self.filter.filter()?, adopt.to.as_deref(), &cwd).await?;
        let file = adoption.file.display();
        let mut is_agreed = true;
        if adoption.is_there_already {
            ui::note(&format!("{file} has that rule already."));
        } else {
            ui::note(&format!("- {}", adoption.lesson.rule));
            is_agreed = ui::is_agreed(adopt.yes, &format!("Add this line to {file}?"), "written")?;
        }

        if is_agreed {
            visit.adopt(&adoption).await?;
        }
        let is_added = is_agreed && !adoption.is_there_already;
        if context.json {
            return ui::json(&json!({ "id": adoption.lesson.id, "file": adoption.file, "added": is_added }));
        }
        if is_added { ui::say(&format!("Added to {file}.")) } else { Ok(ExitCode::SUCCESS) }
    }
}

fn standing(lesson: &Lesson) -> String {
    let sessions = ui::count(lesson.sessions, "session");
    match (lesson.adopted_at, lesson.since_adopted, lesson.kind) {
        (Some(_), 0, _) => format!("{sessions} · adopted, and not seen since"),
        (Some(_), again, _) => format!("{sessions} · adopted, and seen in {again} since"),
        (None, _, LessonKind::Mistake) => format!("went wrong in {sessions}"),
        (None, _, LessonKind::Reminder) => format!("you said it in {sessions}"),
    }
}

fn as_json(lesson: &Lesson) -> Value {
    json!({
        "id": lesson.id,
        "kind": lesson.kind,
        "error": lesson.error,
        "sessions": lesson.sessions,
        "wrong": lesson.wrong,
        "right": lesson.right,
        "rule": lesson.rule,
        "adopted": lesson.adopted_at.is_some(),
        "since_adopted": lesson.since_adopted,
        "turn_id": lesson.turn_id,
    })
}
