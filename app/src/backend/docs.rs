//! The documents page: a search of notes and documents, or one of them opened.

use recall_history::{Highlighter, Search};
use recall_model::{Document, Match};
use recall_render::Renderer;
use recall_store::{
    Page, Result,
    search::{DocumentFilter, FoundDocuments},
};

use super::{Request, display::fact_line, time};
use crate::{
    Language,
    page_data::{DocRow, DocsView, OpenDocument},
    route::Viewing,
};

const MAX_ROWS: usize = 50;

impl Request {
    pub async fn docs_view(&self, viewing: &Viewing) -> Result<DocsView> {
        let visit = self.visit();
        if !viewing.path.is_empty() {
            let search = Search { text: viewing.words.clone(), ..Search::default() };
            let highlighter = search.highlighter()?;
            let document = visit.document(&viewing.path).await?;
            let open = rendered(document, &highlighter, self.language);
            return Ok(DocsView { open: Some(open), ..DocsView::default() });
        }

        visit.service().refresh_documents().await?;
        let FoundDocuments { documents, matched } =
            visit.search_documents(&viewing.words, &DocumentFilter::default(), Page::new(0, MAX_ROWS)).await?;
        Ok(DocsView {
            is_partial: matched == Match::Some && !documents.is_empty(),
            rows: documents.into_iter().map(|document| row(document, self.language)).collect(),
            open: None,
        })
    }
}

fn rendered(document: Document, highlighter: &Highlighter, language: Language) -> OpenDocument {
    let marks = |text: &str| highlighter.marks(text);
    let copy_label = language.t("turn.copy");
    let renderer = Renderer { marks: &marks, folder: "", copy_label: &copy_label, is_whole: false };
    let html = renderer.markdown(&document.text);
    OpenDocument { id: document.id, html }
}

fn row(document: Document, language: Language) -> DocRow {
    let place = if document.is_note() { language.t("docs.note") } else { document.id.clone() };
    let mut facts = vec![place, time::short(document.at, language)];
    facts.extend(document.tags.iter().map(|tag| format!("#{tag}")));
    DocRow { id: document.id, title: document.title, excerpt: document.excerpt, facts: fact_line(&facts) }
}
