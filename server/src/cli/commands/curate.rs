use std::process::ExitCode;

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
        let store = context.visit(Freshness::Recent).await?;
        let id = store.curator().bookmark(&self.id, !self.remove).await?;
        show(context, &store, &id).await
    }
}

impl Tag {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let store = context.visit(Freshness::Recent).await?;
        let id = store.curator().tag(&self.id, &self.names, !self.remove).await?;
        show(context, &store, &id).await
    }
}

impl Alias {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let store = context.visit(Freshness::Recent).await?;
        let project = self.project(context, store.projects().await?)?;
        store.curator().alias(&project, &self.name).await?;
        match self.name.trim() {
            name if context.json => ui::json(
                &serde_json::json!({ "project": project, "alias": Some(name).filter(|name| !name.is_empty()) }),
            ),
            "" => ui::say(&format!("{project} has no alias now.")),
            name => ui::say(&format!("{project} is now shown as {name}.")),
        }
    }

    fn project(&self, context: &Context, projects: Vec<ProjectCount>) -> Result<String> {
        let folder = std::path::absolute(context.locations.expand(self.path.as_ref()))?;
        let repository = project_of(&folder, &context.locations.home).filter(|_| folder.exists());
        let is_there =
            |project: &&ProjectCount| project.path == self.path || Folder::at(&folder).is(&Folder::at(&project.path));
        let by_path = projects.iter().find(is_there).or_else(|| {
            projects
                .iter()
                .find(|project| repository.iter().any(|main| Folder::at(main).is(&Folder::at(&project.path))))
        });
        let named: Vec<_> =
            projects.iter().filter(|project| project.name == self.path).map(|project| project.path.clone()).collect();
        match (by_path, &named[..]) {
            (Some(project), _) => Ok(project.path.clone()),
            (None, [only]) => Ok(only.clone()),
            (None, []) => Err(Error::refused(
                format!("{} is not a project", self.path),
                "`recall list --json` shows each session's project.",
            )
            .into()),
            (None, several) => {
                Err(Error::refused(format!("{} names {}", self.path, several.join(" and ")), "Give the whole path.")
                    .into())
            }
        }
    }
}

async fn show(context: &Context, store: &History, id: &TurnId) -> Result<ExitCode> {
    let turn = store.turn(id).await?;
    if context.json {
        return ui::json(&json::turn(&turn));
    }
    let mut out = Out::new();
    out.turn(&turn)?;
    out.finish()
}
