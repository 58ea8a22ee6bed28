//! What the exports of chat services share: `conversations.json` in a ZIP, in a folder or by itself.

mod archive;
mod tree;

use std::{io, ops::ControlFlow, path::Path};

pub use tree::{Node, add_tree};

use crate::{
    Json,
    journal::{Disk, Holds, Keeper, Session, Store},
};

/// The store at `path`, if its first conversation has the field that tells this service's.
pub fn recognises(path: &Path, field: &str, disk: &dyn Disk) -> Option<Store> {
    let mut has_field = false;
    let read = archive::each_conversation(path, disk, &mut |conversation| {
        has_field = conversation.object().has(field);
        ControlFlow::Break(())
    });
    // One that is refused for its size is claimed all the same, so that the person is told why.
    let is_too_large = read.is_err_and(|error| error.kind() == io::ErrorKind::FileTooLarge);
    (has_field || is_too_large).then(|| store(path, disk))
}

pub fn store(path: &Path, disk: &dyn Disk) -> Store {
    Store { holds: Holds::Export, ..Store::of_many(path.to_owned(), disk.list_ending(path, ".json")) }
}

/// `session_of` gives `None` for a conversation that is not understood.
pub fn gather(
    store: &Store,
    disk: &dyn Disk,
    keeper: &mut dyn Keeper,
    session_of: fn(Json<'_>) -> Option<Session>,
) -> io::Result<()> {
    let mut outcome = Ok(());
    let mut count = 0;
    archive::each_conversation(&store.path, disk, &mut |conversation| {
        count += 1;
        match session_of(conversation) {
            Some(mut session) if keeper.wants(&session.id, conversation.source()) => {
                // A message that a later export lacks has not been undone.
                session.is_partial = true;
                outcome = keeper.keep(session);
            }
            Some(_) => {}
            None => keeper.pass_over(&format!("number {count}"), io::Error::other("it has no id, or no messages")),
        }
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome
}
