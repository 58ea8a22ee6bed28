//! Lays the files of `../samples` out in a scratch home.

use std::{
    fs,
    path::{Path, PathBuf},
};

use recall_config::{Config, private};
use recall_ingest::{FoundStore, Report, Sources, Sweep};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection, sqlite::SqliteConnectOptions};

use crate::Home;

pub fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name)).unwrap()
}

impl Home {
    pub fn write(&self, inside: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(inside);
        private::write(&path, content.as_ref()).unwrap();
        path
    }

    /// Runs statements on an agent's database. While the connection is open, what it wrote may be in the log alone.
    pub async fn database(&self, inside: &str, statements: &str) -> SqliteConnection {
        let path = self.path().join(inside);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let options = SqliteConnectOptions::new().filename(path).create_if_missing(true);
        let mut connection = SqliteConnection::connect_with(&options).await.unwrap();
        execute(&mut connection, statements).await;
        connection
    }

    /// `content` is a sample's name, or else the text itself.
    pub async fn lay(&self, inside: &str, content: &str) {
        if content.ends_with(".sql") {
            self.database(inside, &sample(content)).await.close().await.unwrap();
        } else if [".json", ".jsonl", ".txt"].iter().any(|ending| content.ends_with(ending)) {
            self.write(inside, sample(content));
        } else {
            self.write(inside, content);
        }
    }

    pub async fn import_file(&self, path: &Path) -> Report {
        let found = FoundStore::named(path, &self.store.locations, &Config::default()).unwrap();
        let only = Some(Sources { files: Vec::new(), stores: vec![found] });
        Sweep { only, ..Sweep::default() }.run(&self.store, &Config::default()).await.unwrap()
    }

    /// All that the archive holds, unpacked.
    pub fn archived(&self) -> String {
        let archive = &self.store.archive;
        let unpacked = |key| String::from_utf8(archive.read(key).unwrap().read_all().unwrap()).unwrap();
        archive.file_keys().unwrap().iter().map(unpacked).collect()
    }
}

pub async fn execute(connection: &mut SqliteConnection, statements: &str) {
    sqlx::raw_sql(AssertSqlSafe(statements.to_owned())).execute(connection).await.unwrap();
}
