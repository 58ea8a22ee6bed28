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

/// A store and a membership of it, made once, since stretching a passphrase takes a second.
static FOUNDED: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    let found = async {
        let scratch = tempfile::tempdir().unwrap();
        let (locations, store) = (Locations::under(scratch.path()), scratch.path().join("store"));
        Joining::look(&locations, store.to_str().unwrap())
            .await
            .unwrap()
            .with_passphrase(&locations.data, PASSPHRASE)
            .await
            .unwrap();
        [store.join("keys.age"), store.join("id"), locations.data.join("sync.json")].map(|file| fs::read(file).unwrap())
    };
    std::thread::spawn(|| block_on(found)).join().unwrap()
});

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}

pub struct Shared(pub TempDir);

/// Every object, with its time.
pub struct StoreCopy(Vec<(PathBuf, Vec<u8>, SystemTime)>);

pub struct Machine {
    pub store: Store,
    pub home: TempDir,
}

impl Shared {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        ["keys.age", "id"]
            .iter()
            .zip(&*FOUNDED)
            .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        Self(folder)
    }

    pub async fn machine(&self) -> Machine {
        let (home, mut membership) =
            (tempfile::tempdir().unwrap(), serde_json::from_slice::<serde_json::Value>(&FOUNDED[2]).unwrap());
        let store = Store::open(Locations::under(home.path())).await.unwrap();
        membership["url"] = self.0.path().to_str().into();
        fs::write(store.folder().join("sync.json"), membership.to_string()).unwrap();
        Machine { store, home }
    }

    pub fn objects(&self, folder: &str) -> Vec<PathBuf> {
        fn under(path: &Path) -> Vec<PathBuf> {
            fs::read_dir(path).map_or(vec![path.to_owned()], |entries| {
                entries.flat_map(|entry| under(&entry.unwrap().path())).collect()
            })
        }
        let mut objects = under(&self.0.path().join(folder));
        objects.sort();
        objects
    }

    pub fn copy(&self) -> StoreCopy {
        let read =
            |path: PathBuf| (path.clone(), fs::read(&path).unwrap(), path.metadata().unwrap().modified().unwrap());
        StoreCopy(self.objects("").into_iter().map(read).collect())
    }

    pub fn roll_back_to(&self, copy: &StoreCopy) {
        self.objects("").iter().for_each(|path| fs::remove_file(path).unwrap());
        for (path, bytes, modified) in &copy.0 {
            fs::write(path, bytes).unwrap();
            fs::File::options().append(true).open(path).unwrap().set_modified(*modified).unwrap();
        }
    }

    /// The objects that `copy` lacks.
    pub fn objects_since(&self, copy: &StoreCopy) -> Vec<PathBuf> {
        self.objects("").into_iter().filter(|path| copy.0.iter().all(|(known, ..)| known != path)).collect()
    }

    /// Everything that a holder of the passphrase can read in `data/`.
    pub fn plaintext(&self) -> String {
        let membership: serde_json::Value = serde_json::from_slice(&FOUNDED[2]).unwrap();
        let identity: age::pq::Identity = membership["keys"]["identity"].as_str().unwrap().parse().unwrap();
        let read = |path: &PathBuf| {
            let packed = age::decrypt(&identity, &fs::read(path).unwrap()[36..]).unwrap();
            if packed.is_empty() {
                return String::new();
            }
            let inflated = || std::io::read_to_string(flate2::read::MultiGzDecoder::new(&packed[..])).unwrap();
            zstd::decode_all(&packed[..]).map_or_else(|_| inflated(), |json| String::from_utf8(json).unwrap())
        };
        self.objects("data").iter().filter(|path| path.metadata().unwrap().len() > 0).map(read).collect()
    }
}

impl Machine {
    pub fn session(&self, id: &str) -> Session {
        Session::new(self.home.path(), id, 0)
    }

    pub async fn exchange(&self, repair: bool) -> recall_store::Result<Report> {
        Sweep::default().run(&self.store, &Config::default()).await?;
        Ok(Exchange { repair, ..Exchange::default() }.run(&self.store, &Config::default()).await?.unwrap())
    }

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
        Self { store: Store::open(Locations::under(home.path())).await.unwrap(), home }
    }

    /// Deleted ones too.
    pub async fn turns(&self) -> Vec<TurnSummary> {
        Sweep::default().run(&self.store, &Config::default()).await.unwrap();
        let mut turns = Verbatim::of(self.store.reader()).unwrap().turns(&Filter::default(), Page::ALL).await.unwrap();
        turns.extend(
            Verbatim::of(self.store.reader())
                .unwrap()
                .turns(&Filter { deleted: true, ..Filter::default() }, Page::ALL)
                .await
                .unwrap(),
        );
        turns
    }

    pub async fn prompts(&self) -> Vec<String> {
        let mut prompts: Vec<_> = self.turns().await.into_iter().map(|turn| turn.prompt).collect();
        prompts.sort();
        prompts
    }
}
