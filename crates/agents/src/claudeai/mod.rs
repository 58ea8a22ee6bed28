//! The export of claude.ai. It names no folder, no model and no tokens.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_model::{SegmentKind, notice};

use crate::{
    Description, Format, Json, Surroundings, blocks,
    builder::{Builder, content_text},
    chat_export::{self, Node, add_tree},
    journal::{Disk, Entry, Journals, Keeper, Line, LineReader, Session, Store, Use, raw},
    toolbox::Toolbox,
    tools::Tools,
};

const MESSAGE: &str = "message";

pub struct ClaudeAi;

impl Description for ClaudeAi {
    fn home(&self, _around: &dyn Surroundings) -> Option<PathBuf> {
        None
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &Toolbox::EMPTY
    }
}

impl Journals for ClaudeAi {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        vec![chat_export::store(home, disk)]
    }

    fn recognises(&self, path: &Path, disk: &dyn Disk) -> Option<Store> {
        chat_export::recognises(path, "chat_messages", disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        chat_export::gather(store, disk, keeper, session)
    }

    fn reader<'a>(&self, _turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        Box::new(read)
    }
}

fn session(conversation: Json<'_>) -> Option<Session> {
    let fields = conversation.object();
    let mut session = Session::new(fields.get("uuid").string()?);
    session.started_at = fields.get("created_at").time();
    session.updated_at = fields.get("updated_at").time();
    session.name(fields.get("name").string(), false);
    session.describe(&raw::without(&fields, &["chat_messages", "account"]));

    let mut nodes: Vec<Node> = Vec::new();
    for message in Some(fields.get("chat_messages")).filter(|messages| messages.is_array())?.array() {
        let id = message.get("uuid").string().unwrap_or_else(|| format!("{}:{}", session.id, nodes.len()));
        // Before 2026 a message named no parent.
        let parent = message.get("parent_message_uuid").string().or_else(|| Some(nodes.last()?.id.clone()));
        let entry = Entry::new(MESSAGE, &id, message.get("created_at").time(), message.source());
        let entry = Entry { opens: message.get("sender").text() == "human", ..entry };
        nodes.push(Node { id, parent: parent.unwrap_or_default(), message: Some(entry) });
    }
    let latest = nodes.iter().max_by_key(|node| node.message.as_ref().and_then(|message| message.at));
    let current = latest.map(|node| node.id.clone()).unwrap_or_default();
    add_tree(nodes, &current, &mut session);
    Some(session)
}

/// A message's flat `text` can be empty, or mix in reasoning. Only an old one has nothing else.
fn read(line: &Line<'_>, out: &mut Builder<'_>) -> Use {
    let message = line.record;
    let content = message.get("content");
    if line.opens {
        let typed = Some(content_text(content)).filter(|typed| !typed.is_empty());
        line.prompt(typed.as_deref().unwrap_or(&message.get("text").text()), out);
        for attachment in message.get("attachments").array() {
            out.notice(notice::MESSAGE, &attachment.get("extracted_content").text());
        }
    } else if content.array().is_empty() {
        out.text(SegmentKind::Text, "", &message.get("text").text());
    } else {
        content.objects().iter().for_each(|block| blocks::read(block, out));
    }
    Use::Conversation
}
