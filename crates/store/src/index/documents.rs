//! Markdown files and notes in the index.

use std::collections::HashMap;

use recall_model::{
    Document, Note,
    text::{file_name, one_line},
};
use recall_secrets::Redactor;
use sqlx::{Connection, Row, SqliteConnection};

use super::{Index, write::advance_revision};
use crate::{Result, search::Tokenizer, sql};

/// A note has no file, so its stamp is empty.
const NOTE_STAMP: &str = "";
const NOTE_TITLE_CHARS: usize = 80;

pub struct StampedDocument {
    pub document: Document,
    /// It changes when the document's file does.
    pub stamp: String,
}

impl Index {
    /// Each file's path, and the stamp that it was indexed with.
    pub async fn document_stamps(&self) -> Result<HashMap<String, String>> {
        let query = sqlx::query_as("SELECT id, stamp FROM documents WHERE stamp != ''");
        let stamps: Vec<(String, String)> = query.fetch_all(&mut *self.connect().await?).await?;
        Ok(stamps.into_iter().collect())
    }

    pub async fn write_documents(&self, written: &[StampedDocument], removed: &[String]) -> Result<()> {
        let mut db = self.connect().await?;
        let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
        write(&mut transaction, written, removed).await?;
        Ok(transaction.commit().await?)
    }
}

/// Takes in the notes that changed after the library's change number `after`. From 0, that is all of them.
pub(super) async fn follow_notes(db: &mut SqliteConnection, after: i64) -> Result<()> {
    let query = sqlx::query(
        "SELECT id, (SELECT value FROM library.facts WHERE kind = 'remembered' AND subject = id) AS note
         FROM (
             SELECT subject AS id FROM library.changes WHERE seq > ?1 AND kind = 'remembered'
             UNION
             SELECT id FROM documents WHERE ?1 = 0 AND stamp = '')",
    );

    let mut changed = Vec::new();
    let mut written = Vec::new();
    for row in query.bind(after).fetch_all(&mut *db).await? {
        let id: String = row.try_get("id")?;
        let json: Option<&str> = row.try_get("note")?;
        // A note that cannot be read is treated as removed, so that it does not stop every sweep.
        if let Some(json) = json
            && let Ok(note) = serde_json::from_str::<Note>(json)
        {
            let document = note_as_document(id.clone(), note);
            written.push(StampedDocument { document, stamp: NOTE_STAMP.to_owned() });
        }
        changed.push(id);
    }
    write(db, &written, &changed).await
}

fn note_as_document(id: String, note: Note) -> Document {
    let Note { text, source, evidence, tags, project, at } = note;
    let title = one_line(&Redactor::default().redact(&text), NOTE_TITLE_CHARS);
    let text = format!("{text}\n\nSource: {source}. Evidence: {evidence}");
    Document { id, title, tags, project, at, text, ..Document::default() }
}

async fn write(db: &mut SqliteConnection, written: &[StampedDocument], removed: &[String]) -> Result<()> {
    let outdated: Vec<_> = written.iter().map(|stamped| &stamped.document.id).chain(removed).collect();
    if outdated.is_empty() {
        return Ok(());
    }
    let remove = sqlx::query(
        "DELETE FROM document_words
         WHERE rowid IN (SELECT number FROM documents WHERE id IN (SELECT value FROM json_each(?1)));
         DELETE FROM documents WHERE id IN (SELECT value FROM json_each(?1))",
    );
    remove.bind(sql::json(&outdated)).execute(&mut *db).await?;
    advance_revision(db).await?;

    let mut tokenizer = Tokenizer::default();
    for StampedDocument { document, stamp } in written {
        insert(db, document, stamp, &mut tokenizer).await?;
    }
    Ok(())
}

async fn insert(db: &mut SqliteConnection, document: &Document, stamp: &str, tokenizer: &mut Tokenizer) -> Result<()> {
    let Document { id, title, tags, project, at, text, .. } = document;
    let name = if document.is_note() { "" } else { file_name(id) };
    let heading_words = tokenizer.tokens(&format!("{title} {name} {}", tags.join(" ")));
    let text_words = tokenizer.tokens(text);

    let statement = sqlx::query(
        "INSERT INTO documents (id, stamp, title, tags, project, at, text) VALUES (?, ?, ?, ?, ?, ?, ?);
         INSERT INTO document_words (rowid, title, text) VALUES (last_insert_rowid(), ?, ?)",
    );
    statement
        .bind(id)
        .bind(stamp)
        .bind(title)
        .bind(sql::json(tags))
        .bind(project)
        .bind(at)
        .bind(text)
        .bind(heading_words)
        .bind(text_words)
        .execute(db)
        .await?;
    Ok(())
}
