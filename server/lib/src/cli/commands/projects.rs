//! `recall projects` and `recall merge`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::Folder;
use recall_model::{
    LikelyClone, ProjectCount,
    text::{file_name, one_line},
};
use recall_service::Freshness;
use recall_setup::install::shell;
use recall_store::{Error, repository::project_of};
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, Out, PLAIN, QUIET, STRONG},
};

const PATH_CHARS: usize = 200;

#[derive(Args)]
pub struct Projects {}

#[derive(Args)]
pub struct Merge {
    /// A project's folder or name
    project: String,
    /// The project that it becomes part of
    #[arg(required_unless_present = "undo")]
    into: Option<String>,
    /// Make the folder a project of its own again
    #[arg(long, conflicts_with = "into")]
    undo: bool,
}

impl Projects {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let projects = visit.projects().await?;
        let clones = visit.likely_clones().await?;
        if context.json {
            return ui::json_list(&projects, |project| {
                let clone = clones.iter().find(|clone| clone.project.path == project.path);
                let original = clone.map(|clone| &clone.of.path);
                json!({ "project": project.path, "name": project.name, "turns": project.turns, "likely_clone_of": original })
            });
        }

        if projects.is_empty() {
            ui::note("No projects.");
        }
        let mut out = Out::paged();
        for project in &projects {
            let name = if project.name.is_empty() { "(no project)" } else { &project.name };
            let facts = format!("  {} · {}", ui::count(project.turns, "turn"), one_line(&project.path, PATH_CHARS));
            out.fitted(&[(STRONG, &one_line(name, PATH_CHARS)), (QUIET, &facts)])?;
        }
        print_clones(&clones, context, &mut out)?;
        out.finish()
    }
}

fn print_clones(clones: &[LikelyClone], context: &Context, out: &mut Out) -> Result<()> {
    if !clones.is_empty() {
        out.wrapped(
            (PLAIN, ""),
            PLAIN,
            "\nThese look like clones, since agents changed the same files in both. To make each pair one project:",
        )?;
    }
    for LikelyClone { project, of, .. } in clones {
        let words = ["recall", "merge", &project.path, &of.path].map(str::to_owned);
        out.line(&[(PLAIN, "  "), (PLAIN, &shell::line(&words, context.locations.platform))])?;
    }
    Ok(())
}

impl Merge {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let projects = visit.projects().await?;
        let (project, into) = match &self.into {
            Some(into) => {
                (project_meant(&self.project, context, &projects)?, Some(project_meant(into, context, &projects)?))
            }
            None => {
                let as_project = |path: String| ProjectCount { path, name: String::new(), turns: 0, prompts: 0 };
                let merged: Vec<_> = visit.merges().await?.into_iter().map(|merge| as_project(merge.path)).collect();
                let never_merged =
                    |_| Error::refused(format!("{} was not merged", self.project), "Give its whole path.");
                (project_meant(&self.project, context, &merged).map_err(never_merged)?, None)
            }
        };
        visit.curator().merge(&project, into.as_deref()).await?;

        match into {
            _ if context.json => ui::json(&json!({ "project": project, "into": into })),
            Some(into) => ui::say(&format!("{project} is now part of {into}.")),
            None => ui::say(&format!("{project} is a project of its own again.")),
        }
    }
}

/// The path of the project that is meant: by its folder, else by a folder in it, else by its name.
pub fn project_meant(named: &str, context: &Context, projects: &[ProjectCount]) -> Result<String> {
    let folder = std::path::absolute(context.locations.expand(named.as_ref()))?;
    if let Some(project) = projects.iter().find(|project| project.path == named || is_at(project, &folder)) {
        return Ok(project.path.clone());
    }

    if folder.exists()
        && let Some(repository) = project_of(&folder, &context.locations.home)
        && let Some(project) = projects.iter().find(|project| is_at(project, &repository))
    {
        return Ok(project.path.clone());
    }

    let with_name: Vec<_> = projects
        .iter()
        .filter(|project| project.name == named || file_name(&project.path) == named)
        .map(|project| project.path.clone())
        .collect();
    match with_name.as_slice() {
        [only] => Ok(only.clone()),
        [] => {
            let problem = format!("{named} is not a project");
            Err(Error::refused(problem, "`recall projects` lists them.").into())
        }
        several => {
            let problem = format!("{named} names {}", several.join(" and "));
            Err(Error::refused(problem, "Give the whole path.").into())
        }
    }
}

fn is_at(project: &ProjectCount, folder: &Path) -> bool {
    Folder::at(folder).is(&Folder::at(&project.path))
}
