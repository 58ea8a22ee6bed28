//! Searching and reading Markdown files and notes.

use recall_model::{Document, Match, Millis};
use sqlx::{Row, sqlite::SqliteRow};

use super::{Matcher, Query, excerpt, expression};
use crate::{
    Error, Page, Result, View,
    query::{Clause, fragments::merged},
    sql,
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

pub struct FoundDocuments {
    pub documents: Vec<Document>,
    pub matched: Match,
    /// On all pages.
    pub total: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct DocumentCounts {
    pub files: i64,
    pub notes: i64,
}

impl View {
    /// Documents with every word, or if there are none, the best with some. With no words, the newest.
    pub async fn search_documents(&self, text: &str, filter: &DocumentFilter, page: Page) -> Result<FoundDocuments> {
        let query = Query { part: None, ..Query::parse(text, Default::default(), false)? };
        let tag = filter.tag.clone().or(query.filter.tags.first().cloned());
        let filter = DocumentFilter { tag, ..filter.clone() };

        let mut expression = query.full_expression();
        let mut total = self.count_matching(expression.as_deref(), &filter).await?;
        let mut matched = Match::All;
        if total == 0
            && query.needs_all()
            && let Some(any) = expression::any_of(&query.singles())
        {
            total = self.count_matching(Some(&any), &filter).await?;
            expression = Some(any);
            matched = Match::Some;
        }

        let mut found = self.documents(expression.as_deref(), &filter, page).await?;
        let matcher = Matcher::new(&query);
        for document in &mut found {
            // The heading is shown beside the excerpt.
            let body = after_heading(document).unwrap_or(&document.text);
            document.excerpt = excerpt(body, &matcher.find(body));
        }
        Ok(FoundDocuments { documents: found, matched, total })
    }

    async fn count_matching(&self, expression: Option<&str>, filter: &DocumentFilter) -> Result<usize> {
        let mut conditions = vec![self.document_condition(filter).await?];
        if let Some(expression) = expression {
            let matches =
                Clause::new("number IN (SELECT rowid FROM document_words WHERE document_words MATCH <words>)");
            conditions.push(matches.with_text("<words>", expression));
        }
        let count = Clause::new("SELECT count(*) FROM documents d WHERE <passes>");
        self.count_rows(count.with("<passes>", Clause::all(conditions)).into_sql()).await
    }

    pub(super) async fn documents(
        &self,
        expression: Option<&str>,
        filter: &DocumentFilter,
        page: Page,
    ) -> Result<Vec<Document>> {
        let passes = self.document_condition(filter).await?;
        let query = match expression {
            Some(expression) => Clause::new(
                "SELECT d.* FROM document_words JOIN documents d ON number = document_words.rowid
                WHERE document_words MATCH <expression> AND <passes>
                ORDER BY bm25(document_words, 2.0, 1.0), d.id <page>",
            )
            .with_text("<expression>", expression),
            None => Clause::new("SELECT d.* FROM documents d WHERE <passes> ORDER BY d.at DESC, d.id <page>"),
        };
        let mut sql = query.with("<passes>", passes).with("<page>", page.clause()).into_sql();

        let mut db = self.index.connect().await?;
        let rows = sql.build().fetch_all(&mut *db).await?;
        rows.iter().map(|row| self.document_from(row)).collect()
    }

    /// Holds for a `documents d` that passes `filter` and is not excluded.
    async fn document_condition(&self, filter: &DocumentFilter) -> Result<Clause> {
        let mut conditions = Vec::new();
        if let Some(tag) = &filter.tag {
            conditions.push(Clause::new("<tag> IN (SELECT value FROM json_each(d.tags))").with_text("<tag>", tag));
        }
        if let Some(project) = &filter.project {
            let text = format!("(d.project = '' OR {} = <project>)", merged("d.project"));
            conditions.push(Clause::new(text).with_text("<project>", project));
        }
        if let Some(asked) = &filter.named_project {
            let places = self.places(asked, false).await?;
            let is_in_project = Clause::new("(d.project = '' OR d.project IN <projects>)");
            conditions.push(is_in_project.with_list("<projects>", &places.projects));
        }
        let excluded = self.excluded_documents().await?;
        conditions.push(Clause::new("NOT d.id IN <excluded>").with_list("<excluded>", &excluded));
        if filter.only_notes {
            conditions.push(Clause::new("d.stamp = ''"));
        }
        Ok(Clause::all(conditions))
    }

    /// `id` is a file's whole path, or a note's id.
    pub async fn document(&self, id: &str) -> Result<Document> {
        let is_excluded = self.excluded_documents().await?.iter().any(|excluded| excluded == id);
        let query = sqlx::query("SELECT * FROM documents WHERE id = ? AND NOT ?").bind(id).bind(is_excluded);
        let mut db = self.index.connect().await?;
        let Some(row) = query.fetch_optional(&mut *db).await? else {
            return Err(Error::refused(format!("no document is called {id:?}"), "`recall docs list` shows them."));
        };
        self.document_from(&row)
    }

    /// The files in an excluded project, and the notes that were saved in one.
    async fn excluded_documents(&self) -> Result<Vec<String>> {
        if self.hides_nothing() {
            return Ok(Vec::new());
        }
        // A note has no stamp, and its place is its project. A file's place is its path.
        let query = sqlx::query("SELECT id, iif(stamp = '', project, id) AS place, at FROM documents");
        let mut db = self.index.connect().await?;
        let rows = query.fetch_all(&mut *db).await?;

        let mut excluded: Vec<String> = Vec::new();
        for row in rows {
            let place: &str = row.try_get("place")?;
            let at: Millis = row.try_get("at")?;
            if self.exclusions.hold(place) || self.forgetting.covers_folder(place, at) {
                excluded.push(row.try_get("id")?);
            }
        }
        Ok(excluded)
    }

    pub async fn count_documents(&self) -> Result<DocumentCounts> {
        let mut sql = Clause::new(
            "SELECT count(*) FILTER (WHERE stamp != '') AS files, count(*) FILTER (WHERE stamp = '') AS notes
            FROM documents d WHERE <passes>",
        )
        .with("<passes>", self.document_condition(&DocumentFilter::default()).await?)
        .into_sql();
        let row = sql.build().fetch_one(&mut *self.index.connect().await?).await?;
        Ok(DocumentCounts { files: row.try_get("files")?, notes: row.try_get("notes")? })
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

/// `None` unless the text opens with its title as a heading, or with front matter and then that.
fn after_heading(document: &Document) -> Option<&str> {
    let (before, after) = document.text.split_once(&format!("# {}\n", document.title))?;
    (before.is_empty() || before.starts_with("---")).then_some(after)
}
