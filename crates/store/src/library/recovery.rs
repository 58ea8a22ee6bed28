//! The way back from a damaged library.

use std::path::{Path, PathBuf};

use sqlx::{Connection, SqliteConnection};

use super::{Library, MIGRATIONS, SnapshotFile, VERSION};
use crate::{DataFolder, Error, Result, dates, index::Index, private, sql};

/// Each takes what is newer than the snapshot from a database attached as `rest`, if it can be read.
const SALVAGE: [&str; 3] = [
    "INSERT OR IGNORE INTO changes (machine, clock, kind, subject, name, value, replaces)
     SELECT machine, clock, kind, subject, name, value, replaces FROM rest.changes NOT INDEXED
     WHERE (clock, machine) NOT IN (SELECT clock, machine FROM main.changes)",
    "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)
     SELECT id, source, machine, agent, session_id, cwd, prompt_id, at, text FROM rest.prompts NOT INDEXED",
    "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)
     SELECT g.id, source, machine, g.agent, session_id, cwd, prompt_id, at, text
     FROM rest.sightings g JOIN rest.sessions s ON s.id = g.session WHERE source = 'hook' ORDER BY at",
];

#[derive(Debug)]
pub struct Recovery {
    pub set_aside: PathBuf,
    /// `None` if there was no sound one.
    pub snapshot: Option<SnapshotFile>,
}

impl Library {
    /// Sets a damaged library aside, and makes a new one from the newest sound snapshot and from
    /// whatever the damaged one and the index still yield. `None` if the library is sound.
    pub async fn recover(folder: &DataFolder) -> Result<Option<Recovery>> {
        let library = Self::connect(folder, "", super::options(&folder.library()).read_only(true));
        let verdict = async { if library.version().await? == 0 { Ok(()) } else { library.verify().await } }.await;
        library.pool.close().await;
        if !matches!(verdict, Err(Error::DamagedLibrary { .. })) {
            return verdict.map(|()| None);
        }
        let _only_migrator = folder.wait_for_lock("library").await?;
        let draft = folder.join("library.recovering");
        with_side_files(&draft).iter().try_for_each(|file| private::remove(file))?;
        private::open(&draft)?;
        let snapshot = copy_newest_sound_snapshot(folder, &draft).await?;
        sql::migrate(&draft, MIGRATIONS).await?;
        let mut db = SqliteConnection::connect_with(&super::options(&draft)).await?;
        for rest in [Some(folder.library()), Index::new(folder).current_path()].into_iter().flatten() {
            if sqlx::query("ATTACH ? AS rest").bind(sql::read_only_uri(&rest)).execute(&mut db).await.is_ok() {
                for statement in SALVAGE {
                    let _ = sqlx::query(statement).execute(&mut db).await;
                }
                sqlx::query("DETACH rest").execute(&mut db).await?;
            }
        }
        sqlx::query("UPDATE identity SET id = lower(hex(randomblob(16)))").execute(&mut db).await?;
        db.close().await?;

        let set_aside = folder.join(&format!("library.damaged-{}", dates::now()));
        for (file, aside) in with_side_files(&folder.library()).iter().zip(with_side_files(&set_aside)).rev() {
            private::if_present(fs_err::rename(file, aside))?;
        }
        fs_err::rename(&draft, folder.library())?;
        private::sync_folder(folder.path())?;
        Ok(Some(Recovery { set_aside, snapshot }))
    }
}

fn with_side_files(database: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|suffix| {
        let mut name = database.as_os_str().to_owned();
        name.push(suffix);
        name.into()
    })
}

async fn copy_newest_sound_snapshot(folder: &DataFolder, to: &Path) -> Result<Option<SnapshotFile>> {
    for snapshot in SnapshotFile::list(folder)? {
        let Ok(mut db) = SqliteConnection::connect_with(&sql::options(&snapshot.path).read_only(true)).await else {
            continue;
        };
        let version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut db).await.unwrap_or(0);
        if (1..=VERSION).contains(&version) && sql::integrity(&mut db).await?.is_empty() {
            sqlx::query("VACUUM INTO ?").bind(to.to_string_lossy().as_ref()).execute(&mut db).await?;
            return Ok(Some(snapshot));
        }
    }
    Ok(None)
}
