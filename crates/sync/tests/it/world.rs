//! A shared folder, and machines that are members of it.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::SystemTime,
};

use recall_config::{Config, Locations};
use recall_history::Verbatim;
use recall_ingest::{
    Sweep,
    forget::{Doomed, Erasure},
};
use recall_model::{Filter, TurnSummary};
use recall_store::{Page, Store};
use recall_sync::{Exchange, Joining, Report};
use tempfile::TempDir;

use crate::session::Session;

pub const PASSPHRASE: &str = "correct horse battery";

/// Where the encrypted part of an object starts.
const CIPHERTEXT_START: usize = 36;

/// The bytes of a new store's files, and of a membership of it.
struct Founded {
    keys: Vec<u8>,
    id: Vec<u8>,
    membership: Vec<u8>,
}

/// Made once, since stretching a passphrase takes a second, and on its own thread, since runtimes do not nest.
static FOUNDED: LazyLock<Founded> = LazyLock::new(|| std::thread::spawn(|| block_on(found())).join().unwrap());

async fn found() -> Founded {
    let scratch = tempfile::tempdir().unwrap();
    let locations = Locations::under(scratch.path());
    let store = scratch.path().join("store");

    let joining = Joining::look(&locations, store.to_str().unwrap()).await.unwrap();
    joining.with_passphrase(&locations.data, PASSPHRASE).await.unwrap();

    Founded {
        keys: fs::read(store.join("keys.age")).unwrap(),
        id: fs::read(store.join("id")).unwrap(),
        membership: fs::read(locations.data.join("sync.json")).unwrap(),
    }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

pub struct Shared(pub TempDir);

/// Every object, with its time.
pub struct StoreCopy(Vec<CopiedObject>);

struct CopiedObject {
    path: PathBuf,
    bytes: Vec<u8>,
    modified: SystemTime,
}

pub struct Machine {
    pub store: Store,
    pub home: TempDir,
}

/// A machine's only transcript, its archived copy and the state of its sync, as they once were.
pub struct SavedFiles(Vec<(PathBuf, Vec<u8>)>);

impl SavedFiles {
    pub fn of(machine: &Machine, session: &Session) -> Self {
        let archive = &machine.store.archive;
        let archived = archive.path(&archive.files().unwrap()[0].key);

        let mut saved = Vec::new();
        for path in [archived, session.file.clone(), machine.store.folder().state("sync.json")] {
            let bytes = fs::read(&path).unwrap();
            saved.push((path, bytes));
        }
        Self(saved)
    }

    pub fn put_back(&self) {
        for (path, bytes) in &self.0 {
            fs::write(path, bytes).unwrap();
        }
    }
}

impl Shared {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("keys.age"), &FOUNDED.keys).unwrap();
        fs::write(folder.path().join("id"), &FOUNDED.id).unwrap();
        Self(folder)
    }

    pub async fn machine(&self) -> Machine {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(Locations::under(home.path())).await.unwrap();

        let mut membership: serde_json::Value = serde_json::from_slice(&FOUNDED.membership).unwrap();
        membership["url"] = self.0.path().to_str().into();
        fs::write(store.folder().join("sync.json"), membership.to_string()).unwrap();
        Machine { store, home }
    }

    pub fn objects(&self, folder: &str) -> Vec<PathBuf> {
        let mut objects = files_under(&self.0.path().join(folder));
        objects.sort();
        objects
    }

    pub fn copy(&self) -> StoreCopy {
        let mut objects = Vec::new();
        for path in self.objects("") {
            let bytes = fs::read(&path).unwrap();
            let modified = path.metadata().unwrap().modified().unwrap();
            objects.push(CopiedObject { path, bytes, modified });
        }
        StoreCopy(objects)
    }

    pub fn roll_back_to(&self, copy: &StoreCopy) {
        for path in self.objects("") {
            fs::remove_file(path).unwrap();
        }

        for object in &copy.0 {
            fs::write(&object.path, &object.bytes).unwrap();
            let file = fs::File::options().append(true).open(&object.path).unwrap();
            file.set_modified(object.modified).unwrap();
        }
    }

    /// The objects that `copy` lacks.
    pub fn objects_since(&self, copy: &StoreCopy) -> Vec<PathBuf> {
        let mut objects = self.objects("");
        objects.retain(|path| copy.0.iter().all(|known| known.path != *path));
        objects
    }

    /// Everything that a holder of the passphrase can read in `data/`.
    pub fn plaintext(&self) -> String {
        let membership: serde_json::Value = serde_json::from_slice(&FOUNDED.membership).unwrap();
        let identity: age::pq::Identity = membership["keys"]["identity"].as_str().unwrap().parse().unwrap();

        let mut text = String::new();
        for path in self.objects("data") {
            let object = fs::read(path).unwrap();
            if object.is_empty() {
                continue;
            }
            let packed = age::decrypt(&identity, &object[CIPHERTEXT_START..]).unwrap();
            text.push_str(&unpack(&packed));
        }
        text
    }
}

/// What is not a folder stands for itself.
fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// An object holds nothing, JSON in zstd, or archived bytes in gzip.
fn unpack(packed: &[u8]) -> String {
    if packed.is_empty() {
        return String::new();
    }
    match zstd::decode_all(packed) {
        Ok(json) => String::from_utf8(json).unwrap(),
        Err(_) => std::io::read_to_string(flate2::read::MultiGzDecoder::new(packed)).unwrap(),
    }
}

impl Machine {
    pub fn history(&self) -> Verbatim {
        Verbatim::of(self.store.reader()).unwrap()
    }

    pub fn session(&self, id: &str) -> Session {
        Session::new(self.home.path(), id, 0)
    }

    /// Sweeps, then syncs.
    pub async fn exchange(&self, repair: bool) -> recall_store::Result<Report> {
        Sweep::default().run(&self.store, &Config::default()).await?;

        let exchange = Exchange { repair, ..Exchange::default() };
        let report = exchange.run(&self.store, &Config::default()).await?;
        Ok(report.unwrap())
    }

    /// An exchange that must meet no problem.
    pub async fn sync(&self) -> Report {
        let report = self.exchange(false).await.unwrap();
        assert_eq!(report.problems, [] as [&str; 0]);
        report
    }

    pub async fn forget_text(&self, text: &str) {
        let erasure = Erasure::of_text(&self.store, text).await.unwrap();
        erasure.carry_out(&self.store, &Config::default()).await.unwrap();
    }

    pub async fn forget_turn(&self, turn: &TurnSummary) {
        let doomed = Doomed { turns: vec![turn.clone()], ..Doomed::default() };
        let erasure = Erasure::of_turns(self.store.reader(), &doomed).await.unwrap();
        erasure.carry_out(&self.store, &Config::default()).await.unwrap();
    }

    pub async fn copy_library(&self) {
        self.store.library.copy_to(&self.home.path().join("library-copy.db")).await.unwrap();
    }

    /// As Time Machine would, with the last copy.
    pub async fn put_back_library(self) -> Self {
        let Self { store, home } = self;
        let library = store.folder().library();
        store.close().await;

        for side_file in ["db-wal", "db-shm"] {
            recall_config::private::remove(&library.with_extension(side_file)).unwrap();
        }
        fs::copy(home.path().join("library-copy.db"), library).unwrap();

        let store = Store::open(Locations::under(home.path())).await.unwrap();
        Self { store, home }
    }

    /// Deleted ones too.
    pub async fn turns(&self) -> Vec<TurnSummary> {
        Sweep::default().run(&self.store, &Config::default()).await.unwrap();

        let deleted = Filter { deleted: true, ..Filter::default() };
        let mut turns = self.history().turns(&Filter::default(), Page::ALL).await.unwrap();
        turns.extend(self.history().turns(&deleted, Page::ALL).await.unwrap());
        turns
    }

    pub async fn prompts(&self) -> Vec<String> {
        let mut prompts: Vec<_> = self.turns().await.into_iter().map(|turn| turn.prompt).collect();
        prompts.sort();
        prompts
    }
}
