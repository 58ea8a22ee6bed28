//! Asks for a sweep when an agent, the hook or another Recall writes something. If watching fails,
//! as it does past the system's limit, the periodic sweep still finds everything.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};
use recall_app::backend::Backend;
use recall_history::roots::roots;
use recall_service::SweepDepth;

pub struct Watcher {
    backend: Arc<Backend>,
    events: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new(backend: &Arc<Backend>) -> Self {
        let notified = Arc::clone(backend);
        let events = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| matters(&event)) {
                notified.want(SweepDepth::Changes);
            }
        });
        Self { backend: Arc::clone(backend), events: events.ok(), watched: HashSet::new() }
    }

    /// An agent may have been installed, or a folder made again, since the last call.
    pub fn watch_new_folders(&mut self) {
        let store = self.backend.service.store();
        let mut folders = vec![
            (store.folder().path().to_owned(), RecursiveMode::NonRecursive),
            (store.folder().join("spool"), RecursiveMode::NonRecursive),
        ];
        for root in roots(&store.locations, &self.backend.service.last_good_config()) {
            folders.extend(
                recall_agents::of(root.agent)
                    .files()
                    .entries()
                    .iter()
                    .map(|entry| (root.path.join(entry), RecursiveMode::Recursive)),
            );
            folders
                .push((root.path, if root.is_flat { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive }));
        }
        self.watched.retain(|folder| folder.is_dir());
        for (folder, depth) in folders {
            if folder.is_dir() && self.watched.insert(folder.clone()) {
                self.events.as_mut().map(|events| events.watch(&folder, depth));
            }
        }
    }
}

/// A sweep's own reading causes events too, and must not start the next one.
fn matters(event: &Event) -> bool {
    let is_write = event.kind.is_create()
        || (event.kind.is_modify()
            && !matches!(event.kind, notify::EventKind::Modify(notify::event::ModifyKind::Metadata(_))));
    let is_history = |path: &PathBuf| {
        path.ends_with("library.db-wal")
            || path.is_dir()
            || path.extension().is_some_and(|kind| ["jsonl", "json", "zst"].iter().any(|known| kind == *known))
    };
    event.need_rescan() || (is_write && event.paths.iter().any(is_history))
}
