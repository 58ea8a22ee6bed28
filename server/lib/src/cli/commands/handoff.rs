//! `recall handoff`: a brief from which an agent can go on with a session's work.

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Args;
use recall_model::Agent;
use recall_service::Freshness;
use recall_store::Error;
use serde_json::json;

use crate::cli::{Context, choice::session_meant, launch, ui};

#[derive(Args)]
pub struct Handoff {
    /// A session's or a turn's id, or its start
    id: Option<String>,
    /// The latest session of this project, or of all outside one. It is the default
    #[arg(long, conflicts_with = "id")]
    last: bool,
    #[arg(long, value_name = "AGENT", help = format!("Start this agent with the brief: {}", startable_agents()))]
    to: Option<Agent>,
}

impl Handoff {
    pub async fn run(&self, context: &Context) -> Result<ExitCode> {
        let visit = context.visit(Freshness::Recent).await?;
        let session = session_meant(self.id.as_deref(), &visit).await?;
        let brief = visit.handoff(&session).await?;
        if context.json {
            return ui::json(&json!({ "text": brief.text, "session_id": session.session_id, "cwd": brief.cwd }));
        }
        let Some(agent) = self.to else { return ui::say(&brief.text) };

        let by_hand = "Without --to, the brief is printed for you to paste.";
        let Some(command) = recall_agents::of(agent).start_command(&brief.text) else {
            return Err(Error::refused(format!("{} cannot be started from here", agent.title()), by_hand).into());
        };
        let mut cwd = PathBuf::from(&brief.cwd);
        if !cwd.is_dir() {
            ui::note(&format!("The session's folder, {}, is not here. The agent starts in this one.", brief.cwd));
            cwd = std::env::current_dir()?;
        }
        launch::become_agent(&command, &cwd, None, &format!("Put it on your PATH. {by_hand}"))
    }
}

fn startable_agents() -> String {
    let startable = Agent::ALL.into_iter().filter(|agent| recall_agents::of(*agent).start_command("").is_some());
    startable.map(Agent::key).collect::<Vec<_>>().join(", ")
}
