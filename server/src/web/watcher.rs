//! Asks for a sweep when an agent, the hook or another Recall writes something. If watching fails,
//! as it does past the system's limit, the periodic sweep still finds everything.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, event::ModifyKind};
use recall_app::backend::Backend;
use recall_history::roots::roots;
use recall_service::SweepDepth;

const HISTORY_EXTENSIONS: [&str; 5] = ["jsonl", "json", "zst", "db", "db-wal"];

pub struct Watcher {
    backend: Arc<Backend>,
    events: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
}

struct Place {
    folder: PathBuf,
    depth: RecursiveMode,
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
        let places = self.places();
        self.watched.retain(|folder| folder.is_dir());

        for Place { folder, depth } in places {
            if !folder.is_dir() {
                continue;
            }
            let is_new = self.watched.insert(folder.clone());
            if is_new && let Some(events) = &mut self.events {
                // The periodic sweep covers a folder that cannot be watched.
                let _ = events.watch(&folder, depth);
            }
        }
    }

    fn places(&self) -> Vec<Place> {
        let store = self.backend.service.store();
        let mut places = vec![
            Place { folder: store.folder().path().to_owned(), depth: RecursiveMode::NonRecursive },
            Place { folder: store.folder().join("spool"), depth: RecursiveMode::NonRecursive },
        ];

        for root in roots(&store.locations, &self.backend.service.last_good_config()) {
            let description = recall_agents::of(root.agent);
            let of_stores = description.journals().map(|journals| journals.watched()).unwrap_or_default();
            for entry in description.files().entries().iter().chain(of_stores) {
                places.push(Place { folder: root.path.join(entry), depth: RecursiveMode::Recursive });
            }
            let depth = if root.is_flat { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            places.push(Place { folder: root.path, depth });
        }
        places
    }
}

/// A sweep's own reading causes events too, and must not start the next one.
fn matters(event: &Event) -> bool {
    let is_metadata = matches!(event.kind, EventKind::Modify(ModifyKind::Metadata(_)));
    let is_write = event.kind.is_create() || (event.kind.is_modify() && !is_metadata);
    event.need_rescan() || (is_write && event.paths.iter().any(|path| may_hold_history(path)))
}

fn may_hold_history(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    path.is_dir() || HISTORY_EXTENSIONS.iter().any(|known| extension == *known)
}
