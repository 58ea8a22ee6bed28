//! The recall skill's index. It outlives deleted transcripts, but has no time for any message.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
};

use recall_config::Locations;
use recall_model::{Agent, TurnId};
use recall_store::{
    Result,
    older::{OlderDatabase, OlderRow},
};

use super::{
    Haul,
    messages::{Message, Session},
};

pub fn places(locations: &Locations) -> Vec<PathBuf> {
    [".recall.db", ".claude/recall.db"]
        .into_iter()
        .map(|name| locations.home.join(name))
        .filter(|file| file.is_file())
        .collect()
}

pub async fn read(path: &Path) -> Result<Haul> {
    let mut db = OlderDatabase::open(path).await?;
    let rows = db.rows("messages").await?;
    let unspaced = db.rows("messages_cjk").await?;
    let key = |row: &'_ OlderRow| ["session_id", "role", "text"].map(|column| row.get(column).to_owned());
    let known: HashSet<_> = rows.iter().map(key).collect();
    let mut by_session: BTreeMap<&str, Vec<&OlderRow>> = BTreeMap::new();
    for row in rows.iter().chain(unspaced.iter().filter(|row| !known.contains(&key(row)))) {
        by_session.entry(row.get("session_id")).or_default().push(row);
    }

    let mut haul = Haul::default();
    for session in db.rows("sessions").await? {
        let id = session.get("session_id");
        let Some(agent) = agent_named(session.get("source")) else { continue };
        let started = session.get("timestamp").parse::<f64>().unwrap_or(0.0) as i64;
        let message = |(position, row): (usize, &OlderRow)| Message {
            id: TurnId::of_older_tool("recall-skill", &[id, &position.to_string()]),
            same_as: None,
            at: started.saturating_add(position as i64),
            is_users: row.get("role") == "user",
            text: row.get("text").to_owned(),
        };
        let messages = by_session.remove(id).unwrap_or_default().into_iter().enumerate().map(message).collect();
        haul.prompts.extend(Session { agent, id, cwd: session.get("project") }.turns(messages));
    }
    haul.skipped.extend(by_session.iter().map(|(id, rows)| {
        format!("{} messages of {id}, a session that it does not list, or of an unknown agent", rows.len())
    }));
    Ok(haul)
}

fn agent_named(name: &str) -> Option<Agent> {
    if name.is_empty() { Some(Agent::Claude) } else { name.parse().ok() }
}
