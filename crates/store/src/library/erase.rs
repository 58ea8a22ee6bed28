//! Takes what was forgotten out of the library and its snapshots, free pages and logs included.

use std::path::{Path, PathBuf};

use recall_archive::Rule;
use recall_config::private;
use recall_model::{Agent, Millis, SessionKey};
use recall_secrets::Masker;
use sqlx::{Connection, Row, SqliteConnection};

use super::{
    Library, LibraryReader, MIGRATIONS, SNAPSHOT_LOCK, SnapshotFile,
    exchange::{self, Position, Rows},
    mark::renew_identity,
};
use crate::{Error, Result, sql};

/// Holds the identity that the library was given when it was last erased.
const ERASED: &str = "library-erased";

/// The rows that a rule changes.
#[derive(Default)]
struct Affected {
    /// As they are.
    old: Rows,
    /// As they will be. A row that goes altogether is not among these.
    new: Rows,
}

impl LibraryReader {
    /// How many prompts and changes hold something that `rule` forgets.
    pub async fn count_forgotten(&self, rule: &Rule) -> Result<usize> {
        let mut db = self.connection().await?;
        let affected = find_affected(&mut db, rule, &rule.masker()).await?;
        Ok(affected.old.count())
    }
}

impl Library {
    /// Returns the snapshots that could not be opened, and so may still hold it.
    pub async fn erase(&self, rule: &Rule) -> Result<Vec<PathBuf>> {
        let _no_new_snapshot = self.folder.wait_for_lock(SNAPSHOT_LOCK).await?;
        erase(&mut *self.connection().await?, rule).await?;
        self.note_erased().await?;

        let mut unreadable = Vec::new();
        for snapshot in SnapshotFile::list(&self.folder)? {
            match erase_in_snapshot(&snapshot.path, rule).await {
                Ok(()) => {}
                Err(error) if error.is_corruption() || matches!(error, Error::Migration(_)) => {
                    unreadable.push(snapshot.path);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(unreadable)
    }

    /// Has the next sweep erase again if a copy of the library from before a `forget` has been put back.
    pub async fn notice_if_unerased(&self) -> Result<()> {
        let erased_identity = private::if_present(fs_err::read(self.folder.state(ERASED)))?;
        if let Some(erased_identity) = erased_identity {
            if erased_identity != self.identity().await?.as_bytes() {
                Rule::mark_unfinished(&self.folder)?;
            }
        } else if !Rule::names(&self.folder)?.is_empty() {
            // Something was forgotten and no identity was noted. A new one tells this library from its earlier copies.
            renew_identity(&mut *self.connection().await?).await?;
            self.note_erased().await?;
        }
        Ok(())
    }

    async fn note_erased(&self) -> Result<()> {
        let identity = self.identity().await?;
        Ok(private::write(&self.folder.state(ERASED), identity.as_bytes())?)
    }
}

async fn erase_in_snapshot(path: &Path, rule: &Rule) -> Result<()> {
    // For one that a person named, this is the only record of when it was taken.
    let taken = fs_err::metadata(path)?.modified()?;
    sql::migrate(path, MIGRATIONS).await?;
    let mut db = SqliteConnection::connect_with(&sql::options(path).pragma("journal_mode", "DELETE")).await?;
    erase(&mut db, rule).await?;
    db.close().await?;
    Ok(private::open(path)?.file().set_modified(taken)?)
}

async fn erase(db: &mut SqliteConnection, rule: &Rule) -> Result<()> {
    let masker = rule.masker();
    let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;

    let affected = find_affected(&mut transaction, rule, &masker).await?;
    delete_rows(&mut transaction, &affected.old).await?;
    exchange::write(&mut transaction, &affected.new).await?;

    // Excerpts may hold a text cut in two, which no rule can recognise, so the recall log loses all of its words.
    if !masker.is_empty() {
        let remove_words = sqlx::raw_sql("UPDATE recalls SET asked = '', text = ''; DELETE FROM digests");
        remove_words.execute(&mut *transaction).await?;
    }
    erase_recall_log(&mut transaction, rule).await?;

    renew_identity(&mut transaction).await?;
    transaction.commit().await?;
    drop_free_pages_and_log(db).await
}

async fn find_affected(db: &mut SqliteConnection, rule: &Rule, masker: &Masker) -> Result<Affected> {
    let mut affected = Affected::default();
    let mut position = Position::default();
    loop {
        let rows = exchange::read(db, &mut position).await?;
        if rows.is_empty() {
            return Ok(affected);
        }
        for change in rows.changes {
            affected.add_if_changed(Rows { changes: vec![change], ..Rows::default() }, rule, masker);
        }
        for prompt in rows.prompts {
            affected.add_if_changed(Rows { prompts: vec![prompt], ..Rows::default() }, rule, masker);
        }
    }
}

impl Affected {
    fn add_if_changed(&mut self, one_row: Rows, rule: &Rule, masker: &Masker) {
        let mut remains = one_row.clone();
        if remains.forget(rule, masker) {
            self.old.append(one_row);
            self.new.append(remains);
        }
    }
}

async fn delete_rows(db: &mut SqliteConnection, rows: &Rows) -> Result<()> {
    let changes = sql::json(&rows.changes);
    let delete_changes = sqlx::query(
        "DELETE FROM changes
         WHERE (clock, machine) IN (SELECT value ->> 'clock', value ->> 'machine' FROM json_each(?))",
    );
    delete_changes.bind(&changes).execute(&mut *db).await?;

    let delete_facts = sqlx::query(
        "DELETE FROM facts
         WHERE (clock, machine) IN (SELECT value ->> 'clock', value ->> 'machine' FROM json_each(?))",
    );
    delete_facts.bind(&changes).execute(&mut *db).await?;

    let delete_prompts = sqlx::query("DELETE FROM prompts WHERE id IN (SELECT value ->> 'id' FROM json_each(?))");
    delete_prompts.bind(sql::json(&rows.prompts)).execute(&mut *db).await?;
    Ok(())
}

/// Deleted rows stay readable in both until then.
async fn drop_free_pages_and_log(db: &mut SqliteConnection) -> Result<()> {
    sqlx::raw_sql("VACUUM").execute(&mut *db).await?;
    // The first column says whether a reader was in the way.
    let is_blocked: bool = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(db).await?;
    if is_blocked {
        return Err(Error::refused(
            "another program is reading the library",
            "Close it, then run `recall import` to finish.",
        ));
    }
    Ok(())
}

/// Drops the digests and the entries of the recall log that could quote what went.
async fn erase_recall_log(db: &mut SqliteConnection, rule: &Rule) -> Result<()> {
    let projects = forgotten_projects(db, rule).await?;
    let ids = forgotten_ids(rule);

    // A note that was forgotten has left no fact behind.
    let delete_quoting = sqlx::query(
        "DELETE FROM digests
         WHERE session_id IN (SELECT value FROM json_each(?1))
            OR project IN (SELECT value FROM json_each(?2));

         DELETE FROM recalls
         WHERE session_id IN (SELECT value FROM json_each(?1))
            OR project IN (SELECT value FROM json_each(?2))
            OR EXISTS (
                SELECT 1 FROM json_each(sources) source
                WHERE source.value IN (SELECT value FROM json_each(?1))
                   OR (source.value LIKE 'note-%' AND source.value NOT IN (SELECT subject FROM facts)))",
    );
    delete_quoting.bind(sql::json(&ids)).bind(sql::json(&projects)).execute(db).await?;
    Ok(())
}

/// The projects in the recall log and the digests that `rule` covers.
async fn forgotten_projects(db: &mut SqliteConnection, rule: &Rule) -> Result<Vec<String>> {
    let logged = sqlx::query(
        "SELECT project, min(at) AS at FROM recalls GROUP BY 1
         UNION SELECT project, at FROM digests",
    );
    let mut projects = Vec::new();
    for row in logged.fetch_all(db).await? {
        let project: String = row.try_get("project")?;
        let at: Millis = row.try_get("at")?;
        if rule.covers_folder(&project, at) {
            projects.push(project);
        }
    }
    Ok(projects)
}

/// The forgotten turns, and the forgotten sessions by their ids alone and under every agent.
fn forgotten_ids(rule: &Rule) -> Vec<String> {
    let mut ids: Vec<String> = rule.turns.iter().map(ToString::to_string).collect();
    for session in &rule.sessions {
        ids.push(session.id().to_owned());
        ids.extend(Agent::ALL.map(|agent| SessionKey::new(agent, session.id()).to_string()));
    }
    ids
}
