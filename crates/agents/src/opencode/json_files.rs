//! Before 1.2: `storage/session/<project>/<session>.json`, `message/<session>/` and `part/<message>/`.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    conversation::{self, Stored, created_at, message_record},
    database,
};
use crate::{
    Json,
    journal::{Disk, Keeper, Member, Store, families, raw},
};

/// One for each project. A session's own file is written again whenever it goes on.
pub fn stores(home: &Path, disk: &dyn Disk) -> Vec<Store> {
    let mut stores = Vec::new();
    for project in disk.list(&home.join("storage/session")) {
        let sessions = disk.list_ending(&project, ".json");
        stores.push(Store::of_many(project, sessions));
    }
    stores
}

/// Its sessions' messages and parts. A database has none.
pub fn side_files(store: &Store, disk: &dyn Disk) -> Vec<PathBuf> {
    let named_after = |kind: &str, files: &[PathBuf]| -> Vec<PathBuf> {
        files.iter().flat_map(|file| disk.list(&store.above(2).join(kind).join(raw::stem_of(file)))).collect()
    };
    let messages = named_after("message", &store.companions);
    let parts = named_after("part", &messages);
    [messages, parts].concat()
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let mut members = Vec::new();
    for file in &store.companions {
        let stamp = disk.text(file)?;
        let parent = raw::lenient(&stamp).get("parentID").text().into_owned();
        members.push(Member { id: raw::stem_of(file).to_owned(), parent, stamp });
    }

    for family in families(&members) {
        let id = &family.head.id;
        // An upgrade copies these files into the database, and leaves them behind.
        if keeper.wants(id, &family.stamp()) && !database::has_session(store.above(3), id, disk) {
            keeper.offer(id, conversation::session(&family, &mut |id| load(store, id, disk)))?;
        }
    }
    Ok(())
}

fn load(store: &Store, session_id: &str, disk: &dyn Disk) -> io::Result<Stored> {
    let storage = store.above(2);
    let mut stored = Stored { info: disk.text(&store.path.join(format!("{session_id}.json")))?, ..Stored::default() };
    let mut records_in = |folder: &Path| -> io::Result<Vec<(String, String)>> {
        let mut records = Vec::new();
        for file in disk.list_ending(folder, ".json") {
            let text = disk.text(&file)?;
            match Json::parse(&text) {
                Some(record) => records.push((raw::stem_of(&file).to_owned(), record.source().to_owned())),
                None => stored.damaged.push(text),
            }
        }
        Ok(records)
    };

    let mut messages = records_in(&storage.join("message").join(session_id))?;
    // An id holds a clock that wraps around.
    messages.sort_by_cached_key(|(_, info)| created_at(raw::lenient(info).get("time")));
    for (id, info) in messages {
        let parts: Vec<String> =
            records_in(&storage.join("part").join(id))?.into_iter().map(|(_, part)| part).collect();
        stored.messages.push(message_record(&info, &parts));
    }
    Ok(stored)
}
