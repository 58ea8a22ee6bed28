//! A chat is put back as the one file, in the folder of its project.

use std::collections::BTreeMap;

use super::{
    Gemini,
    chats::{HEADER, MESSAGE},
    projects::MARKER,
};
use crate::{
    Revival, Revive,
    journal::{KeptSession, raw},
    resume::words,
};

impl Revive for Gemini {
    fn command(&self, session: &KeptSession<'_>) -> Option<Vec<String>> {
        session.has(MESSAGE).then(|| words(&["gemini", "--resume", session.id]))
    }

    fn revival(&self, session: &KeptSession<'_>, _cwd: &str) -> Option<Revival> {
        let path = session.path.clone()?;
        let (project, _) = path.split_once("/chats/")?;
        let mut chat = session.json_lines(|line| line.subagent.is_empty());
        if session.lines.first().is_none_or(|first| first.kind != HEADER) {
            // It held a title, and went with a forgotten turn.
            let header = raw::object([("sessionId", raw::quoted(session.id).as_str()), ("projectHash", "\"unknown\"")]);
            chat = format!("{header}\n{chat}");
        }
        let marker = (format!("{project}/{MARKER}"), session.folder.clone());
        Some(Revival::Files(BTreeMap::from([marker, (path, chat)])))
    }

    fn needs_own_folder(&self) -> bool {
        true
    }
}
