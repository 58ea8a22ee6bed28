//! A session goes back through OpenCode's own importer, since its database is never written.

use super::{OpenCode, conversation::MESSAGE};
use crate::{
    Revival, Revive,
    journal::{KeptSession, raw},
    resume::words,
};

impl Revive for OpenCode {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        command("opencode", session)
    }

    fn revival(&self, session: &KeptSession<'_>, cwd: &str) -> Option<Revival> {
        Some(import("opencode", session, cwd))
    }
}

pub fn command(program: &str, session: &KeptSession<'_>) -> Option<Vec<String>> {
    session.has(MESSAGE).then(|| words(&[program, "--session", session.id]))
}

pub fn import(program: &str, session: &KeptSession<'_>, cwd: &str) -> Revival {
    let own_lines = session.lines.iter().filter(|line| line.subagent.is_empty());
    let messages: Vec<&str> = own_lines.map(|line| line.record.source()).collect();

    // Its own record goes when any turn is forgotten.
    let first_time = raw::lenient(messages.first().unwrap_or(&"")).get("info").get("time").get("created").count();
    let least = format!(
        r#"{{"slug":"restored","projectID":"global","version":"1","time":{{"created":{first_time},"updated":{first_time}}}}}"#
    );
    let known = raw::without(&session.about.unwrap_or(raw::lenient(&least)).object(), &["revert"]);
    let title = session.title.as_deref().unwrap_or("Restored session");
    let info =
        raw::with_texts(&raw::lenient(&known).object(), &[("id", session.id), ("directory", cwd), ("title", title)]);

    let content = raw::object([("info", info.as_str()), ("messages", &raw::array(&messages))]);
    Revival::Import { command: words(&[program, "import"]), content }
}
