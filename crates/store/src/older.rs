//! Reads another tool's SQLite database, whatever columns its age gave it, and changes nothing.

use std::{collections::HashMap, path::Path};

use sqlx::{AssertSqlSafe, Column, Connection, Row as _, SqliteConnection, sqlite::SqliteRow};

use crate::{Result, sql};

pub struct OlderDatabase(SqliteConnection);

/// Values as text. A column that is missing or NULL is empty.
#[derive(Clone, Debug, Default)]
pub struct OlderRow(HashMap<String, String>);

impl OlderRow {
    pub fn get(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }

    fn new(row: &SqliteRow) -> Self {
        let mut values = HashMap::new();
        for column in row.columns() {
            // Unchecked, because SQLite gives the bytes of a value of any type, numbers included.
            if let Ok(Some(bytes)) = row.try_get_unchecked::<Option<Vec<u8>>, _>(column.ordinal()) {
                values.insert(column.name().to_owned(), String::from_utf8_lossy(&bytes).into_owned());
            }
        }
        Self(values)
    }
}

impl OlderDatabase {
    pub async fn open(path: &Path) -> Result<Self> {
        // With no log beside it the file is whole, and even a reader would otherwise leave one behind.
        let has_log = sql::log_of(path).exists();
        let options = sql::options_for(path, sql::Access::Read).immutable(!has_log);
        Ok(Self(SqliteConnection::connect_with(&options).await?))
    }

    pub async fn has(&mut self, table: &str, column: &str) -> Result<bool> {
        let found = sqlx::query("SELECT 1 FROM pragma_table_info(?) WHERE name = ?").bind(table).bind(column);
        Ok(found.fetch_optional(&mut self.0).await?.is_some())
    }

    /// In the order that they were added. A table that is missing has none.
    pub async fn rows(&mut self, table: &'static str) -> Result<Vec<OlderRow>> {
        let found = sqlx::query("SELECT 1 FROM sqlite_schema WHERE name = ?").bind(table);
        if found.fetch_optional(&mut self.0).await?.is_none() {
            return Ok(Vec::new());
        }
        let rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table} ORDER BY rowid")));
        Ok(rows.map(|row| OlderRow::new(&row)).fetch_all(&mut self.0).await?)
    }
}
