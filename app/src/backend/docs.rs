//! The documents page: a search of notes and documents, or one of them opened.

use recall_history::Search;
use recall_model::{Document, Match};
use recall_render::Renderer;
use recall_store::{
    Result,
    search::{DocumentFilter, FoundDocuments},
};

use super::{
    Request,
    display::fact_line,
    paging::{page_asked, paged},
    time,
};
use crate::{
    Language,
    page_data::docs::{DocRow, DocsView},
    route::Viewing,
};

const ROWS_PER_PAGE: usize = 50;

impl Request {
    pub async fn docs_view(&self, viewing: &Viewing) -> Result<DocsView> {
        let visit = self.visit();
        self.look_at_documents().await?;
        if !viewing.path.is_empty() {
            return opened(visit.document(&viewing.path).await?, &viewing.words, self.language);
        }

        let page = page_asked(viewing, ROWS_PER_PAGE);
        let FoundDocuments { documents, matched, total } =
            visit.search_documents(&viewing.words, &DocumentFilter::default(), page).await?;
        let rows = paged(documents.into_iter().map(|document| row(document, self.language)), page, total);
        Ok(DocsView::Found { rows, is_partial: matched == Match::Some && total > 0 })
    }

    pub async fn look_at_documents(&self) -> Result<()> {
        let refreshed = self.visit().service().refresh_documents().await?;
        if refreshed.read + refreshed.removed > 0 {
            self.backend.announce();
        }
        Ok(())
    }
}

fn opened(document: Document, words: &str, language: Language) -> Result<DocsView> {
    let highlighter = Search { text: words.to_owned(), ..Search::default() }.highlighter()?;
    let marks = |text: &str| highlighter.marks(text);
    let copy_label = language.t("turn.copy");
    let renderer = Renderer { marks: &marks, ..Renderer::unmarked("", &copy_label) };
    Ok(DocsView::Open { html: renderer.markdown_file(&document.text), id: document.id })
}

fn row(document: Document, language: Language) -> DocRow {
    let place = if document.is_note() { language.t("docs.note") } else { document.id.clone() };
    let mut facts = vec![place, time::short(document.at, language)];
    facts.extend(document.tags.iter().map(|tag| format!("#{tag}")));
    DocRow { id: document.id, title: document.title, excerpt: document.excerpt, facts: fact_line(&facts) }
}
