//! The documents page and the audit page.

use recall_config::{Config, dates};
use recall_history::Search;
use recall_memory::audit::{Injected, Source, SourceKind, audit};
use recall_model::{
    DAY, Document, Match,
    text::{grouped, printable},
};
use recall_render::Renderer;
use recall_store::{Page, Result, library::Recall, search::DocumentFilter};

use super::{Request, time};
use crate::{
    page_data::{AuditView, DocRow, DocsView, InjectionView, SourceView},
    route::{self, Route, Viewing},
};

const ROWS: usize = 50;
const AUDITED: i64 = 30 * DAY;

impl Request {
    /// As it is now, since these pages are how a person checks what they have just set.
    fn current_config(&self) -> Result<Config> {
        Ok(Config::load(&self.store().locations)?)
    }

    pub async fn docs_view(&self, viewing: &Viewing) -> Result<DocsView> {
        let store = self.store();
        if !viewing.path.is_empty() {
            let highlighter = Search { text: viewing.words.clone(), ..Search::default() }.highlighter()?;
            let document = store.document(&viewing.path).await?;
            let renderer = Renderer {
                marks: &|text| highlighter.marks(text),
                folder: "",
                copy_label: &self.language.t("turn.copy"),
                is_whole: false,
            };
            return Ok(DocsView {
                open: Some((document.id, renderer.markdown(&document.text))),
                ..DocsView::default()
            });
        }
        store.service().refresh_documents().await?;
        let (found, matched) =
            store.search_documents(&viewing.words, &DocumentFilter::default(), Page::new(0, ROWS)).await?;
        let row = |document: Document| {
            let place = if document.is_note() { self.language.t("docs.note") } else { document.id.clone() };
            let facts = [place, time::short(document.at, self.language)]
                .into_iter()
                .chain(document.tags.iter().map(|tag| format!("#{tag}")));
            DocRow {
                facts: printable(&facts.collect::<Vec<_>>().join(" · ")).into_owned(),
                id: document.id,
                title: document.title,
                excerpt: document.excerpt,
            }
        };
        Ok(DocsView {
            is_partial: matched == Match::Some && !found.is_empty(),
            rows: found.into_iter().map(row).collect(),
            open: None,
        })
    }

    pub async fn audit_view(&self) -> Result<AuditView> {
        let (audit, language) = (audit(self.store(), dates::now() - AUDITED, ROWS).await?, self.language);
        let facts = |recall: &Recall| {
            let caller =
                recall.caller.parse().map_or(recall.caller.as_str(), |agent: recall_model::Agent| agent.title());
            format!("{} · {}", time::full(recall.at, language), printable(caller))
        };
        let injection = |Injected { recall, chars, sources }: Injected| InjectionView {
            facts: format!("{} · {}", facts(&recall), language.count("audit.chars", chars)),
            prompt: if recall.asked.is_empty() {
                language.t("audit.start")
            } else {
                printable(&recall.asked).into_owned()
            },
            text: recall.text,
            sources: sources
                .iter()
                .map(|source| view(source, language.t(if source.opened { "audit.opened" } else { "audit.not_opened" })))
                .collect(),
        };
        let totals = [
            ("audit.injections", audit.injections),
            ("audit.followed", audit.opened),
            ("audit.size", audit.chars / audit.injections.max(1)),
            ("audit.searches", audit.searches_by_caller.values().sum()),
        ];
        Ok(AuditView {
            is_on: self.current_config()?.memory.enabled,
            totals: totals.map(|(key, count)| (language.t(key), grouped(count as i64))).into(),
            dominating: audit
                .dominating
                .iter()
                .filter(|(source, _)| !source.muted)
                .map(|(source, count)| view(source, language.count("audit.times", *count)))
                .collect(),
            muted: audit.muted.iter().map(|source| view(source, String::new())).collect(),
            searches: audit
                .searches
                .iter()
                .map(|search| (printable(&search.asked).into_owned(), facts(search)))
                .collect(),
            injections: audit.latest.into_iter().map(injection).collect(),
        })
    }
}

fn view(source: &Source, remark: String) -> SourceView {
    let (id, mut route) = (source.id.clone(), Route::default());
    match source.kind {
        SourceKind::Turn => route.page = route::Page::Turn(id.clone()),
        SourceKind::Session => route.page = route::Page::Session(id.clone()),
        SourceKind::Document => (route.page, route.viewing.path) = (route::Page::Docs, id.clone()),
        SourceKind::Unknown => {}
    }
    let href = (source.kind != SourceKind::Unknown).then(|| route.href());
    SourceView { id, title: printable(&source.title).into_owned(), href, remark, muted: source.muted }
}
