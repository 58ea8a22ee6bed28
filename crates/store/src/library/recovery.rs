//! The way back from a damaged library.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use recall_config::{DataFolder, dates, durable, private};
use sqlx::{Connection, Row, SqliteConnection};

use super::{
    ChangeRow, Fact, Kind, Library, MIGRATION_LOCK, MIGRATIONS, NO_VERSION, Position, Rows, SnapshotFile, VERSION,
    exchange, mark::renew_identity,
};
use crate::{Error, Result, index::Index, sql};

/// How to copy what a snapshot lacks from one table of the database that is attached as `rest`.
struct Salvage {
    /// Selects a number that no row's exceeds.
    last_row: &'static str,
    /// Copies the rows between two numbers.
    copy_rows: &'static str,
}

const CHANGES_OF_LIBRARY: Salvage = Salvage {
    last_row: "SELECT max(seq) FROM rest.sqlite_sequence",
    copy_rows: "
        INSERT INTO changes (machine, clock, kind, subject, name, value, replaces)
        SELECT machine, clock, kind, subject, name, value, replaces
        FROM rest.changes old
        WHERE seq BETWEEN ? AND ?
          AND NOT EXISTS (SELECT 1 FROM main.changes WHERE (clock, machine) = (old.clock, old.machine))",
};

const PROMPTS_OF_LIBRARY: Salvage = Salvage {
    last_row: "SELECT max(seq) FROM rest.sqlite_sequence",
    copy_rows: "
        INSERT OR IGNORE INTO prompts
            (id, source, machine, agent, session_id, cwd, prompt_id, at, text, response, same_as)
        SELECT id, source, machine, agent, session_id, cwd, prompt_id, at, text, response, same_as
        FROM rest.prompts
        WHERE seq BETWEEN ? AND ?",
};

const PROMPTS_OF_INDEX: Salvage = Salvage {
    last_row: "SELECT max(rowid) FROM rest.sightings",
    copy_rows: "
        INSERT OR IGNORE INTO prompts (id, source, machine, agent, session_id, cwd, prompt_id, at, text)
        SELECT g.id, source, machine, g.agent, session_id, cwd, prompt_id, at, text
        FROM rest.sightings g
        JOIN rest.sessions s ON s.id = g.session
        WHERE source = 'hook' AND g.rowid BETWEEN ? AND ?",
};

/// No release wrote a library of an earlier version, so nothing is recovered from one.
const FIRST_RELEASED_VERSION: i64 = 2;

/// A bad page fails its whole statement, so each takes few rows.
const ROWS_AT_ONCE: i64 = 16;
/// The number of the last row may itself be damaged.
const MAX_ROWS: i64 = 10_000_000;

/// The kinds of fact that [`Library::return_to`] puts back.
const RESTORED_KINDS: [Kind; 9] = [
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

#[derive(Debug)]
pub struct Recovery {
    /// `None` if the library was missing.
    pub set_aside: Option<PathBuf>,
    /// `None` if there was no sound one.
    pub snapshot: Option<SnapshotFile>,
}

/// How much of the library's history a snapshot holds. The greatest is the newest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fullness {
    last_clock: i64,
    prompt_count: i64,
}

impl Library {
    /// Sets a damaged library aside, and makes a new one from the newest sound snapshot and from
    /// whatever the damaged one and the index still yield. `None` if the library is sound.
    pub async fn recover(folder: &DataFolder) -> Result<Option<Recovery>> {
        // Nothing is written through it, so it needs no machine's id.
        let library = Self::connect(folder, "", super::options(&folder.library()).read_only(true));
        let verdict = library.verify_if_present().await;
        library.pool.close().await;

        let is_missing = !folder.library().exists() && !SnapshotFile::list(folder)?.is_empty();
        let is_damaged = matches!(verdict, Err(Error::DamagedLibrary { .. }));
        if !is_missing && !is_damaged {
            verdict?;
            return Ok(None);
        }

        let _only_migrator = folder.wait_for_lock(MIGRATION_LOCK).await?;
        restore(folder).await.map(Some)
    }

    async fn verify_if_present(&self) -> Result<()> {
        if self.version().await? == NO_VERSION {
            return Ok(());
        }
        self.verify().await
    }

    /// Everything in a snapshot or a backup, of any released version. The file is only read.
    pub async fn read_copy(&self, copy: &Path) -> Result<Rows> {
        let source = Self::connect(&self.folder, "", sql::options(copy).read_only(true));
        if source.version().await? < FIRST_RELEASED_VERSION {
            return Err(Error::refused(
                format!("{} is not a library", copy.display()),
                "Name a backup folder, or a file in backups/.",
            ));
        }
        source.verify().await?;

        let scratch = tempfile::Builder::new().prefix(private::DRAFT).tempdir_in(self.folder.path())?;
        let migrated = scratch.path().join("library.db");
        source.copy_to(&migrated).await?;
        sql::migrate(&migrated, MIGRATIONS).await?;
        read_all_rows(&migrated).await
    }

    /// Makes what a person did what it was in `rows`. It does so by new changes, which other machines follow.
    pub async fn return_to(&self, rows: &Rows) -> Result<()> {
        let mut changes: Vec<_> = rows.changes.iter().collect();
        changes.sort_by_key(|change| (change.clock, &change.machine));

        let mut facts = Vec::new();
        for kind in RESTORED_KINDS {
            let present = self.facts(kind).await?;
            facts.extend(replay(kind, present, &changes));
        }
        self.record(&facts).await
    }
}

/// The facts of one kind as `changes` left them, and a removal for each `present` one that they do not mention.
/// `changes` are oldest first.
fn replay(kind: Kind, present: Vec<Fact>, changes: &[&ChangeRow]) -> Vec<Fact> {
    let mut values = BTreeMap::new();
    for fact in present {
        values.insert((fact.subject, fact.name), None);
    }
    for change in changes {
        if change.kind == kind.key() {
            values.insert((change.subject.clone(), change.name.clone()), change.value.clone());
        }
    }
    values.into_iter().map(|((subject, name), value)| Fact { kind, subject, name, value }).collect()
}

async fn read_all_rows(library: &Path) -> Result<Rows> {
    let mut db = SqliteConnection::connect_with(&sql::options(library)).await?;
    let mut position = Position::default();
    let mut all = Rows::default();
    loop {
        let rows = exchange::read(&mut db, &mut position).await?;
        if rows.is_empty() {
            break;
        }
        all.append(rows);
    }
    db.close().await?;
    Ok(all)
}

/// Builds a new library beside the old one, and then swaps them. The caller holds [`MIGRATION_LOCK`].
pub(super) async fn restore(folder: &DataFolder) -> Result<Recovery> {
    let draft = folder.join("library.recovering");
    for leftover in sql::with_side_files(&draft) {
        private::remove(&leftover)?;
    }
    private::open(&draft)?;
    let snapshot = copy_newest_sound_snapshot(folder, &draft).await?;
    sql::migrate(&draft, MIGRATIONS).await?;

    let mut db = SqliteConnection::connect_with(&sql::options(&draft).pragma("synchronous", "NORMAL")).await?;
    let index = Index::new(folder).current_path();
    salvage(&mut db, &folder.library()).await?;
    if let Some(index) = index {
        salvage(&mut db, &index).await?;
    }
    renew_identity(&mut db).await?;
    db.close().await?;

    let set_aside = set_library_aside(folder)?;
    fs_err::rename(&draft, folder.library())?;
    durable::flush_folder(folder.path())?;
    Ok(Recovery { set_aside, snapshot })
}

/// Returns where it is now. `None` if it was missing.
fn set_library_aside(folder: &DataFolder) -> Result<Option<PathBuf>> {
    let aside = folder.join(&format!("library.damaged-{}", dates::now()));
    let files = sql::with_side_files(&folder.library());
    let new_names = sql::with_side_files(&aside);
    // The side files go first, so that none is ever left without its database.
    for (file, new_name) in files.iter().zip(new_names).rev() {
        private::if_present(fs_err::rename(file, new_name))?;
    }
    Ok(aside.exists().then_some(aside))
}

/// Copies what can still be read from the library or the index at `rest`. A step that fails is passed over, since the
/// file may be missing, damaged anywhere, or without that table.
async fn salvage(db: &mut SqliteConnection, rest: &Path) -> Result<()> {
    let attach = sqlx::query("ATTACH ? AS rest").bind(sql::read_only_uri(rest, sql::Access::Read));
    if attach.execute(&mut *db).await.is_err() {
        return Ok(());
    }

    for table in [CHANGES_OF_LIBRARY, PROMPTS_OF_LIBRARY, PROMPTS_OF_INDEX] {
        let last_row: i64 = sqlx::query_scalar(table.last_row).fetch_one(&mut *db).await.unwrap_or(0);
        for first in (1..=last_row.min(MAX_ROWS)).step_by(ROWS_AT_ONCE as usize) {
            let last = first + ROWS_AT_ONCE - 1;
            let _ = sqlx::query(table.copy_rows).bind(first).bind(last).execute(&mut *db).await;
        }
    }

    sqlx::query("DETACH rest").execute(db).await?;
    Ok(())
}

async fn copy_newest_sound_snapshot(folder: &DataFolder, to: &Path) -> Result<Option<SnapshotFile>> {
    let mut readable = Vec::new();
    for snapshot in SnapshotFile::list(folder)? {
        // One that cannot be read is passed over for the next.
        if let Ok(Some(fullness)) = fullness_of(&snapshot.path).await {
            readable.push((fullness, snapshot));
        }
    }
    readable.sort_by_key(|(fullness, _)| Reverse(*fullness));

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

/// `None` unless this Recall can read the snapshot's version.
async fn fullness_of(snapshot: &Path) -> Result<Option<Fullness>> {
    let mut db = SqliteConnection::connect_with(&sql::options(snapshot).read_only(true)).await?;
    let query = sqlx::query(
        "SELECT user_version,
                (SELECT coalesce(max(clock), 0) FROM changes) AS last_clock,
                (SELECT count(*) FROM prompts) AS prompt_count
         FROM pragma_user_version",
    );
    let row = query.fetch_one(&mut db).await?;
    let version: i64 = row.try_get("user_version")?;
    let fullness = Fullness { last_clock: row.try_get("last_clock")?, prompt_count: row.try_get("prompt_count")? };
    db.close().await?;

    Ok((FIRST_RELEASED_VERSION..=VERSION).contains(&version).then_some(fullness))
}
