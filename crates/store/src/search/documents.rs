//! Searching and reading Markdown files and notes.

use recall_model::{Document, Match, Millis};
use sqlx::{Row, sqlite::SqliteRow};

use super::{Matcher, Query, excerpt, expression};
use crate::{
    Error, Page, Result, View,
    query::fragments::merged,
    sql::{self, Sql},
};

#[derive(Clone, Debug, Default)]
pub struct DocumentFilter {
    pub tag: Option<String>,
    /// Leaves out the notes of other projects.
    pub project: Option<String>,
    /// The same, for a project as a person or an agent named it.
    pub named_project: Option<String>,
    pub only_notes: bool,
}

impl DocumentFilter {
    /// The documents that go with the turns which `filter` chooses.
    pub fn beside(filter: &recall_model::Filter) -> Self {
        Self { project: filter.exact_project.clone(), named_project: filter.project.clone(), ..Self::default() }
    }
}

impl View {
    /// Documents with every word, or if there are none, the best with some. With no words, the newest.
    pub async fn search_documents(
        &self,
        text: &str,
        filter: &DocumentFilter,
        page: Page,
    ) -> Result<(Vec<Document>, Match)> {
        let query = Query { part: None, ..Query::parse(text, Default::default(), false)? };
        let filter =
            DocumentFilter { tag: filter.tag.clone().or(query.filter.tags.first().cloned()), ..filter.clone() };
        let (mut found, mut matched) =
            (self.documents(query.full_expression().as_deref(), &filter, page).await?, Match::All);
        if let Some(any) = expression::any_of(&query.singles()).filter(|_| found.is_empty() && query.needs_all()) {
            (found, matched) = (self.documents(Some(&any), &filter, page).await?, Match::Some);
        }
        let matcher = Matcher::new(&query);
        for document in &mut found {
            // The heading is shown beside it.
            let rest = document
                .text
                .strip_prefix("# ")
                .and_then(|text| text.strip_prefix(&document.title)?.strip_prefix('\n'));
            let body = rest.unwrap_or(&document.text);
            document.excerpt = excerpt(body, &matcher.find(body)).0;
        }
        Ok((found, matched))
    }

    pub(super) async fn documents(
        &self,
        expression: Option<&str>,
        filter: &DocumentFilter,
        page: Page,
    ) -> Result<Vec<Document>> {
        let mut sql = Sql::new("SELECT d.* FROM ");
        match expression {
            Some(expression) => sql
                .push("document_words JOIN documents d ON number = document_words.rowid WHERE document_words MATCH ")
                .push_bind(expression),
            None => sql.push("documents d WHERE 1"),
        };
        if let Some(tag) = &filter.tag {
            sql.push(" AND ").push_bind(tag).push(" IN (SELECT value FROM json_each(d.tags))");
        }
        if let Some(project) = &filter.project {
            sql.push(format_args!(" AND (d.project = '' OR {} = ", merged("d.project"))).push_bind(project).push(")");
        }
        if let Some(asked) = &filter.named_project {
            sql::push_among(sql.push(" AND (d.project = '' OR d.project"), &self.places(asked, false).await?.projects)
                .push(")");
        }
        sql::push_among(sql.push(" AND NOT d.id"), &self.excluded_documents().await?);
        sql.push(if filter.only_notes { " AND d.stamp = ''" } else { "" });
        sql.push(if expression.is_some() {
            " ORDER BY bm25(document_words, 2.0, 1.0), d.id"
        } else {
            " ORDER BY d.at DESC, d.id"
        });
        let rows = page.push_to(&mut sql).build().fetch_all(&mut *self.index.connect().await?).await?;
        rows.iter().map(|row| self.document_from(row)).collect()
    }

    /// `id` is a file's whole path, or a note's id.
    pub async fn document(&self, id: &str) -> Result<Document> {
        let is_excluded = self.excluded_documents().await?.iter().any(|excluded| excluded == id);
        let row = sqlx::query("SELECT * FROM documents WHERE id = ? AND NOT ?").bind(id).bind(is_excluded);
        let row = row.fetch_optional(&mut *self.index.connect().await?).await?;
        self.document_from(
            &row.ok_or_else(|| {
                Error::refused(format!("no document is called {id:?}"), "`recall docs list` shows them.")
            })?,
        )
    }

    /// The files in an excluded project, and the notes that were saved in one.
    async fn excluded_documents(&self) -> Result<Vec<String>> {
        if self.hides_nothing() {
            return Ok(Vec::new());
        }
        let places = sqlx::query_as("SELECT id, iif(stamp = '', project, id), at FROM documents");
        let places: Vec<(String, String, Millis)> = places.fetch_all(&mut *self.index.connect().await?).await?;
        let is_hidden = |place: &str, at| self.exclusions.hold(place) || self.forgetting.covers_folder(place, at);
        Ok(places.into_iter().filter(|(_, place, at)| is_hidden(place, *at)).map(|(id, ..)| id).collect())
    }

    /// Files, and notes.
    pub async fn count_documents(&self) -> Result<(i64, i64)> {
        let counts = sqlx::query_as(
            "SELECT count(*) FILTER (WHERE stamp != ''), count(*) FILTER (WHERE stamp = '') FROM documents",
        );
        Ok(counts.fetch_one(&mut *self.index.connect().await?).await?)
    }

    fn document_from(&self, row: &SqliteRow) -> Result<Document> {
        Ok(Document {
            id: row.try_get("id")?,
            title: self.shown(row.try_get("title")?),
            tags: sql::from_json(row.try_get("tags")?)?,
            project: row.try_get("project")?,
            at: row.try_get("at")?,
            text: self.shown(row.try_get("text")?),
            excerpt: Default::default(),
        })
    }
}
