//! `recall bookmark`, `recall tag` and `recall alias`.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_config::Folder;
use recall_history::History;
use recall_model::{ProjectCount, TurnId};
use recall_service::Freshness;
use recall_store::{Error, repository::project_of};

use crate::{
    cli::{
        Context,
        ui::{self, Out},
    },
    json,
};

#[derive(Args)]
pub struct Bookmark {
    /// A turn's id, or its start
    id: String,

    /// Take the bookmark off
    #[arg(long)]
    remove: bool,
}

#[derive(Args)]
pub struct Tag {
    /// A turn's id, or its start
    id: String,

    #[arg(required = true, value_name = "NAME")]
    names: Vec<String>,

    /// Take these tags off
    #[arg(long)]
    remove: bool,
}

#[derive(Args)]
pub struct Alias {
    /// A project's folder, a folder in it, or its present name
    path: String,

    /// The name to show; "" removes the alias
    name: String,
}

impl Bookmark {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let id = visit.curator().bookmark(&self.id, !self.remove).await?;
        show(context, &visit, &id).await
    }
}

impl Tag {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let id = visit.curator().tag(&self.id, &self.names, !self.remove).await?;
        show(context, &visit, &id).await
    }
}

impl Alias {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let project = self.project(context, &visit.projects().await?)?;
        visit.curator().alias(&project, &self.name).await?;

        let name = self.name.trim();
        if context.json {
            let alias = if name.is_empty() { None } else { Some(name) };
            ui::json(&serde_json::json!({ "project": project, "alias": alias }))
        } else if name.is_empty() {
            ui::say(&format!("{project} has no alias now."))
        } else {
            ui::say(&format!("{project} is now shown as {name}."))
        }
    }

    /// The path of the project that is meant: by its folder, else by a folder in it, else by its name.
    fn project(&self, context: &Context, projects: &[ProjectCount]) -> Result<String> {
        let folder = std::path::absolute(context.locations.expand(self.path.as_ref()))?;
        if let Some(project) = projects.iter().find(|project| project.path == self.path || is_at(project, &folder)) {
            return Ok(project.path.clone());
        }

        if folder.exists()
            && let Some(repository) = project_of(&folder, &context.locations.home)
            && let Some(project) = projects.iter().find(|project| is_at(project, &repository))
        {
            return Ok(project.path.clone());
        }

        let named: Vec<_> =
            projects.iter().filter(|project| project.name == self.path).map(|project| project.path.clone()).collect();
        match named.as_slice() {
            [only] => Ok(only.clone()),
            [] => {
                let problem = format!("{} is not a project", self.path);
                Err(Error::refused(problem, "`recall list --json` shows each session's project.").into())
            }
            several => {
                let problem = format!("{} names {}", self.path, several.join(" and "));
                Err(Error::refused(problem, "Give the whole path.").into())
            }
        }
    }
}

fn is_at(project: &ProjectCount, folder: &Path) -> bool {
    Folder::at(folder).is(&Folder::at(&project.path))
}

async fn show(context: &Context, history: &History, id: &TurnId) -> Result<ExitCode> {
    let turn = history.turn(id).await?;
    if context.json {
        return ui::json(&json::turn(&turn));
    }
    let mut out = Out::new();
    out.turn(&turn)?;
    out.finish()
}
