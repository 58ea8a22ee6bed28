//! Builds a query out of whole clauses, so that every bracket closes in the text that opened it.

use serde::Serialize;

use crate::sql::{self, Sql};

/// Some SQL, with the values that it binds.
///
/// The text names its gaps, as in `t.at >= <since>`. Each `with…` method fills every gap of one name. A value is
/// always bound, and never becomes part of the text. A gap that stays open is a syntax error.
#[derive(Clone, Debug)]
pub(crate) struct Clause(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Sql(String),
    Text(String),
    Number(i64),
}

impl Clause {
    pub fn new(text: impl Into<String>) -> Self {
        Self(vec![Piece::Sql(text.into())])
    }

    /// Holds if all of `conditions` do. One that has an `OR` must bring its own brackets.
    pub fn all(conditions: Vec<Self>) -> Self {
        if conditions.is_empty() {
            return Self::new("1");
        }
        let mut pieces = Vec::new();
        for condition in conditions {
            if !pieces.is_empty() {
                pieces.push(Piece::Sql(" AND ".to_owned()));
            }
            pieces.extend(condition.0);
        }
        Self(pieces)
    }

    pub fn with(self, gap: &str, filling: Self) -> Self {
        let mut pieces = Vec::new();
        for piece in self.0 {
            let Piece::Sql(text) = piece else {
                pieces.push(piece);
                continue;
            };
            let mut rest = text.as_str();
            while let Some((before, after)) = rest.split_once(gap) {
                pieces.push(Piece::Sql(before.to_owned()));
                pieces.extend_from_slice(&filling.0);
                rest = after;
            }
            pieces.push(Piece::Sql(rest.to_owned()));
        }
        Self(pieces)
    }

    pub fn with_text(self, gap: &str, text: impl Into<String>) -> Self {
        self.with(gap, Self(vec![Piece::Text(text.into())]))
    }

    pub fn with_number(self, gap: &str, number: i64) -> Self {
        self.with(gap, Self(vec![Piece::Number(number)]))
    }

    /// A count that is too large for SQLite becomes the largest that it knows.
    pub fn with_count(self, gap: &str, count: usize) -> Self {
        self.with_number(gap, i64::try_from(count).unwrap_or(i64::MAX))
    }

    /// For the gap in `x IN <gap>`. The list may have any length.
    pub fn with_list(self, gap: &str, values: &impl Serialize) -> Self {
        let list = Self::new("(SELECT value FROM json_each(<json>))").with_text("<json>", sql::json(values));
        self.with(gap, list)
    }

    pub fn into_sql(self) -> Sql {
        let mut sql = Sql::new("");
        for piece in self.0 {
            match piece {
                Piece::Sql(text) => sql.push(text),
                Piece::Text(text) => sql.push_bind(text),
                Piece::Number(number) => sql.push_bind(number),
            };
        }
        sql
    }
}

#[cfg(test)]
mod tests {
    use sqlx::{Connection, SqliteConnection};

    use super::*;

    #[tokio::test]
    async fn gaps_are_filled_in_any_order_and_values_are_left_alone() {
        let mut db = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        let mut sql = Clause::new("SELECT <number> || <text> || <number> WHERE <condition>")
            .with("<condition>", Clause::new("2 IN <list>").with_list("<list>", &[1, 2]))
            .with_text("<text>", "'<number>?")
            .with_number("<number>", 7)
            .into_sql();
        let answer: String = sql.build_query_scalar().fetch_one(&mut db).await.unwrap();
        assert_eq!(answer, "7'<number>?7");
    }
}
