//! What transcripts tell of a folder's repository, for when git can no longer be asked.

use recall_archive::FileKey;
use sqlx::Row;

use super::Index;
use crate::{Result, sql};

/// A folder in which a session began.
pub struct RecordedFolder {
    pub machine: String,
    pub path: String,
    /// The git remote that was recorded there last.
    pub remote: Option<String>,
}

impl Index {
    /// Those that have a remote, or that may be worktrees. The one with most sessions comes first.
    pub async fn recorded_folders(&self) -> Result<Vec<RecordedFolder>> {
        let query = sqlx::query(
            "SELECT cwd, remote, f.key FROM (
                 SELECT cwd, remote, file, max(first_at), count(*) AS sessions
                 FROM transcripts INDEXED BY telling_folders
                 WHERE remote IS NOT NULL OR instr(cwd, 'worktrees')
                 GROUP BY cwd)
             JOIN files f ON f.id = file
             ORDER BY sessions DESC, cwd",
        );
        let mut folders = Vec::new();
        for row in query.fetch_all(&mut *self.connect().await?).await? {
            let file = FileKey::stored(row.try_get("key")?);
            let machine = file.machine().to_owned();
            folders.push(RecordedFolder { machine, path: row.try_get("cwd")?, remote: row.try_get("remote")? });
        }
        Ok(folders)
    }

    /// Has the sessions settled again that have been in or under any of `folders`.
    pub async fn unsettle_under(&self, folders: &[String]) -> Result<()> {
        let unsettle = sqlx::query(
            "UPDATE sessions SET unsettled = 1 WHERE id IN (
                 SELECT session FROM json_each(?) CROSS JOIN folders f ON f.path >= value AND f.path < value || char(1114111))",
        );
        unsettle.bind(sql::json(folders)).execute(&mut *self.connect().await?).await?;
        Ok(())
    }
}
