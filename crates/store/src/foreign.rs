//! Reads an agent's SQLite database while the agent may be using it. Nothing here can write to it.

use std::{io, path::Path, time::Duration};

use futures::executor::block_on;
use recall_agents::journal::{Database, Row};
use sqlx::{
    Column, Connection, Row as _, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteRow},
};

/// A database that stays locked is tried again by the next sweep.
const BUSY_TIMEOUT: Duration = Duration::from_millis(250);

/// Its calls block, so it belongs on a thread that may.
pub struct ForeignDatabase(SqliteConnection);

impl ForeignDatabase {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Its views and triggers are not to be trusted. It is not opened as immutable, which would miss its log.
        let options = SqliteConnectOptions::new().filename(path).read_only(true).busy_timeout(BUSY_TIMEOUT);
        let options = options.pragma("trusted_schema", "OFF");
        block_on(SqliteConnection::connect_with(&options)).map(Self).map_err(plainly)
    }
}

impl Database for ForeignDatabase {
    fn rows(&mut self, query: &'static str, arguments: &[&str]) -> io::Result<Vec<Row>> {
        let mut query = sqlx::query(query);
        for argument in arguments {
            query = query.bind(*argument);
        }
        let rows = block_on(query.fetch_all(&mut self.0)).map_err(plainly)?;
        Ok(rows.iter().map(values_of).collect())
    }
}

fn values_of(row: &SqliteRow) -> Row {
    let mut values = Row::default();
    for column in row.columns() {
        // Unchecked, because SQLite gives the bytes of a value of any type, numbers included.
        if let Ok(Some(bytes)) = row.try_get_unchecked::<Option<Vec<u8>>, _>(column.ordinal()) {
            values.0.insert(column.name().to_owned(), bytes);
        }
    }
    values
}

fn plainly(error: sqlx::Error) -> io::Error {
    let Some(message) = error.as_database_error().map(|error| error.message()) else { return io::Error::other(error) };
    if message.starts_with("no such ") {
        return io::Error::other(format!("its tables are not those that this Recall knows ({message})"));
    }
    io::Error::other(message.to_owned())
}
