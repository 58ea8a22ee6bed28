//! `recall bookmark`, `recall tag` and `recall alias`.

use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use recall_history::History;
use recall_model::TurnId;
use recall_service::Freshness;

use super::projects::project_meant;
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
        let project = project_meant(&self.path, context, &visit.projects().await?)?;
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
