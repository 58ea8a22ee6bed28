//! The way back from a damaged library.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use recall_config::{DataFolder, dates, durable, private};
use sqlx::{Connection, SqliteConnection};

use super::{Fact, Kind, Library, MIGRATIONS, Position, Rows, SnapshotFile, VERSION};
use crate::{Error, Result, index::Index, sql};

/// Each copies a run of rows from a table of the database attached as `rest`, if the snapshot lacks them.
const SALVAGE: [(&str, &str); 3] = [
    (
        "SELECT max(seq) FROM rest.sqlite_sequence",
        "INSERT INTO changes (machine, clock, kind, subject, name, value, replaces)
         SELECT machine, clock, kind, subject, name, value, replaces FROM rest.changes old WHERE seq BETWEEN ? AND ?
         AND NOT EXISTS (SELECT 1 FROM main.changes WHERE (clock, machine) = (old.clock, old.machine))",
    ),
    (
        "SELECT max(seq) FROM rest.sqlite_sequence",
        "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text, response, same_as)
         SELECT id, source, machine, agent, session_id, cwd, prompt_id, at, text, response, same_as FROM rest.prompts WHERE seq BETWEEN ? AND ?",
    ),

    (
        "SELECT max(rowid) FROM rest.sightings",
        "INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)
         SELECT g.id, source, machine, g.agent, session_id, cwd, prompt_id, at, text
         FROM rest.sightings g JOIN rest.sessions s ON s.id = g.session WHERE source = 'hook' AND g.rowid BETWEEN ? AND ?",
    ),
];

/// A bad page fails its whole statement, so each takes few rows.
const ROWS_AT_ONCE: usize = 16;
const MAX_ROWS: i64 = 10_000_000;

#[derive(Debug)]
pub struct Recovery {
    /// `None` if the library was missing.
    pub set_aside: Option<PathBuf>,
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
        let is_missing = !folder.library().exists() && !SnapshotFile::list(folder)?.is_empty();
        if !is_missing && !matches!(verdict, Err(Error::DamagedLibrary { .. })) {
            return verdict.map(|()| None);
        }
        let _only_migrator = folder.wait_for_lock("library").await?;
        restore(folder).await.map(Some)
    }

    /// Everything in a snapshot or a backup, of this version or an older one. The file is only read.
    pub async fn read_copy(&self, copy: &Path) -> Result<Rows> {
        let source = Self::connect(&self.folder, "", sql::options(copy).read_only(true));
        if source.version().await? == 0 {
            return Err(Error::refused(
                format!("{} is not a library", copy.display()),
                "Name a backup folder, or a file in backups/.",
            ));
        }
        source.verify().await?;
        let scratch = tempfile::Builder::new().prefix(private::DRAFT).tempdir_in(self.folder.path())?;
        let path = scratch.path().join("library.db");
        source.copy_to(&path).await?;
        sql::migrate(&path, MIGRATIONS).await?;
        let (mut db, mut position, mut all) =
            (SqliteConnection::connect_with(&sql::options(&path)).await?, Position::default(), Rows::default());
        loop {
            let rows = super::exchange::read(&mut db, &mut position).await?;
            if rows.is_empty() {
                return Ok(db.close().await.map(|()| all)?);
            }
            all.changes.extend(rows.changes);
            all.prompts.extend(rows.prompts);
        }
    }

    /// Makes what a person did what it was in `rows`. It does so by new changes, which other machines follow.
    pub async fn return_to(&self, rows: &Rows) -> Result<()> {
        const KINDS: [Kind; 9] = [
            Kind::Bookmark,
            Kind::Tag,
            Kind::Note,
            Kind::Edit,
            Kind::Deleted,
            Kind::Alias,
            Kind::Merge,
            Kind::Remembered,
            Kind::Muted,
        ];
        let mut changes: Vec<_> = rows.changes.iter().collect();
        changes.sort_by_key(|change| (change.clock, &change.machine));
        let mut facts = Vec::new();
        for kind in KINDS {
            let mut then: BTreeMap<_, _> =
                self.facts(kind).await?.into_iter().map(|now| ((now.subject, now.name), None)).collect();
            let of_kind = changes.iter().filter(|change| change.kind == kind.key());
            then.extend(of_kind.map(|change| ((change.subject.clone(), change.name.clone()), change.value.clone())));
            facts.extend(then.into_iter().map(|((subject, name), value)| Fact { kind, subject, name, value }));
        }
        self.record(&facts).await
    }
}

/// The caller holds the library's lock.
pub(super) async fn restore(folder: &DataFolder) -> Result<Recovery> {
    let draft = folder.join("library.recovering");
    sql::with_side_files(&draft).iter().try_for_each(|file| private::remove(file))?;
    private::open(&draft)?;
    let snapshot = copy_newest_sound_snapshot(folder, &draft).await?;
    sql::migrate(&draft, MIGRATIONS).await?;
    let mut db = SqliteConnection::connect_with(&sql::options(&draft).pragma("synchronous", "NORMAL")).await?;
    for rest in [Some(folder.library()), Index::new(folder).current_path()].into_iter().flatten() {
        salvage(&mut db, &rest).await?;
    }
    super::mark::renew_identity(&mut db).await?;
    db.close().await?;

    let set_aside = folder.join(&format!("library.damaged-{}", dates::now()));
    for (file, aside) in sql::with_side_files(&folder.library()).iter().zip(sql::with_side_files(&set_aside)).rev() {
        private::if_present(fs_err::rename(file, aside))?;
    }
    fs_err::rename(&draft, folder.library())?;
    durable::flush_folder(folder.path())?;
    Ok(Recovery { set_aside: Some(set_aside).filter(|path| path.exists()), snapshot })
}

async fn salvage(db: &mut SqliteConnection, rest: &Path) -> Result<()> {
    if sqlx::query("ATTACH ? AS rest")
        .bind(sql::read_only_uri(rest, sql::Access::Read))
        .execute(&mut *db)
        .await
        .is_err()
    {
        return Ok(());
    }
    for (last_row, copy) in SALVAGE {
        let last_row: i64 = sqlx::query_scalar(last_row).fetch_one(&mut *db).await.unwrap_or(0);
        for first in (1..=last_row.min(MAX_ROWS)).step_by(ROWS_AT_ONCE) {
            let _ = sqlx::query(copy).bind(first).bind(first + ROWS_AT_ONCE as i64 - 1).execute(&mut *db).await;
        }
    }
    sqlx::query("DETACH rest").execute(db).await?;
    Ok(())
}

async fn copy_newest_sound_snapshot(folder: &DataFolder, to: &Path) -> Result<Option<SnapshotFile>> {
    let mut readable = Vec::new();
    for snapshot in SnapshotFile::list(folder)? {
        if let Ok(Some(reach)) = reach_of(&snapshot.path).await {
            readable.push((reach, snapshot));
        }
    }
    readable.sort_by_key(|(reach, _)| std::cmp::Reverse(*reach));
    for (_, snapshot) in readable {
        let mut db = SqliteConnection::connect_with(&sql::options(&snapshot.path).read_only(true)).await?;
        if sql::integrity(&mut db).await?.is_empty() {
            sqlx::query("VACUUM INTO ?").bind(to.to_string_lossy().as_ref()).execute(&mut db).await?;
            db.close().await?;
            return Ok(Some(snapshot));
        }
    }
    Ok(None)
}

/// The clock of a snapshot's last change, and how many prompts it holds. `None` unless this Recall can read it.
async fn reach_of(snapshot: &Path) -> Result<Option<(i64, i64)>> {
    let mut db = SqliteConnection::connect_with(&sql::options(snapshot).read_only(true)).await?;
    let reach = "SELECT user_version, (SELECT coalesce(max(clock), 0) FROM changes), (SELECT count(*) FROM prompts)
        FROM pragma_user_version";
    let (version, clock, prompts): (i64, i64, i64) = sqlx::query_as(reach).fetch_one(&mut db).await?;
    db.close().await?;
    Ok((1..=VERSION).contains(&version).then_some((clock, prompts)))
}
