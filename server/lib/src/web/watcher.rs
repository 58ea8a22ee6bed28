//! Asks for a sweep when an agent, the hook or another Recall writes something. If watching fails,
//! as it does past the system's limit, the periodic sweep still finds everything.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::SystemTime,
};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _, event::ModifyKind};
use recall_app::backend::Backend;
use recall_history::roots::roots;
use recall_service::SweepDepth;

const HISTORY_EXTENSIONS: [&str; 6] = ["jsonl", "json", "zst", "db", "db-wal", "toml"];

pub struct Watcher {
    backend: Arc<Backend>,
    events: Option<RecommendedWatcher>,
    /// Each with the time at which it was made, since a folder that is made again has lost its watch.
    watched: HashSet<(PathBuf, Option<SystemTime>)>,
    has_failed: Arc<AtomicBool>,
}

struct Place {
    folder: PathBuf,
    depth: RecursiveMode,
}

impl Watcher {
    pub fn new(backend: &Arc<Backend>) -> Self {
        let notified = Arc::clone(backend);
        let has_failed = Arc::new(AtomicBool::new(false));
        let told_of_failure = Arc::clone(&has_failed);
        let events = notify::recommended_watcher(move |event: notify::Result<Event>| match event {
            Ok(event) if matters(&event) => notified.want(SweepDepth::Changes),
            Ok(_) => {}
            Err(_) => told_of_failure.store(true, Ordering::Relaxed),
        });
        Self { backend: Arc::clone(backend), events: events.ok(), watched: HashSet::new(), has_failed }
    }

    pub fn sees_all(&self) -> bool {
        self.events.is_some() && !self.has_failed.load(Ordering::Relaxed)
    }

    /// An agent may have been installed, or a folder made again, since the last call. Returns whether so.
    pub fn watch_new_folders(&mut self) -> bool {
        let mut has_found_any = false;
        let mut present = HashSet::new();
        for Place { folder, depth } in self.places() {
            let Some(metadata) = folder.metadata().ok().filter(|found| found.is_dir()) else { continue };
            let made = (folder, metadata.created().ok());
            if self.watched.insert(made.clone()) {
                has_found_any = true;
                self.watch(&made.0, depth);
            }
            present.insert(made);
        }
        self.watched = present;
        has_found_any
    }

    fn watch(&mut self, folder: &Path, depth: RecursiveMode) {
        if let Some(events) = &mut self.events
            && events.watch(folder, depth).is_err()
        {
            self.has_failed.store(true, Ordering::Relaxed);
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
