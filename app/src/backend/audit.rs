//! The audit page: what memory gave to agents, and what they searched for.

use recall_config::{Config, dates};
use recall_memory::audit::{Audit, AuditedSource, DominantSource, Injected, SourceKind, audit};
use recall_model::{
    Agent, DAY, Millis,
    text::{grouped, printable},
};
use recall_store::{Result, library::Recall};

use super::{
    Request,
    display::figure,
    paging::{page_asked, paged},
    time,
};
use crate::{
    Language,
    page_data::{
        Figure,
        audit::{AuditLog, AuditView, InjectionView, LogEntry, SourceView},
    },
    route::{Log, Page, Route, Viewing},
};

const ENTRIES_PER_PAGE: usize = 50;
const AUDITED_PERIOD: Millis = 30 * DAY;

impl Request {
    pub async fn audit_view(&self, viewing: &Viewing) -> Result<AuditView> {
        let language = self.language;
        let page = page_asked(viewing, ENTRIES_PER_PAGE);
        let audit = audit(self.visit(), dates::now() - AUDITED_PERIOD, page.end()).await?;
        // Read afresh, since this page is how a person checks what they have just set.
        let config = Config::load(&self.visit().locations)?;
        let totals = totals(&audit, language);
        let dominating = dominating(&audit, language);
        let entries = match viewing.log {
            Log::Injections => {
                let on_page = audit.latest.into_iter().skip(page.offset);
                paged(on_page.map(|injected| injection_view(injected, language)), page, audit.injections)
            }
            Log::Searches => {
                let on_page = audit.searches.iter().skip(page.offset);
                paged(
                    on_page.map(|search| search_view(search, language)),
                    page,
                    audit.searches_by_caller.values().sum(),
                )
            }
        };
        Ok(AuditView {
            is_on: config.memory.enabled,
            muted: audit.muted.iter().map(|source| source_view(source, String::new())).collect(),
            log: AuditLog { totals, dominating, entries },
        })
    }
}

fn totals(audit: &Audit, language: Language) -> Vec<Figure> {
    let average_chars = audit.chars / audit.injections.max(1);
    let searches: usize = audit.searches_by_caller.values().sum();
    let total = |key: &str, count: usize| figure(key, grouped(count as i64), language);
    vec![
        total("audit.injections", audit.injections),
        total("audit.followed", audit.opened),
        total("audit.size", average_chars),
        total("audit.searches", searches),
    ]
}

/// The sources that are injected most often.
fn dominating(audit: &Audit, language: Language) -> Vec<SourceView> {
    let view =
        |dominant: &DominantSource| source_view(&dominant.source, language.count("audit.times", dominant.injections));
    audit.dominating.iter().map(view).collect()
}

fn search_view(search: &Recall, language: Language) -> LogEntry {
    LogEntry::Search { query: printable(&search.asked).into_owned(), facts: time_and_caller(search, language) }
}

fn injection_view(injected: Injected, language: Language) -> LogEntry {
    let Injected { recall, chars, sources } = injected;
    let facts = format!("{} · {}", time_and_caller(&recall, language), language.count("audit.chars", chars));
    let prompt =
        if recall.asked.is_empty() { language.t("audit.start") } else { printable(&recall.asked).into_owned() };
    let view = |source: &AuditedSource| {
        let remark = language.t(if source.opened { "audit.opened" } else { "audit.not_opened" });
        source_view(source, remark)
    };
    LogEntry::Injection(InjectionView { prompt, facts, text: recall.text, sources: sources.iter().map(view).collect() })
}

fn time_and_caller(recall: &Recall, language: Language) -> String {
    let caller = match recall.caller.parse::<Agent>() {
        Ok(agent) => agent.title(),
        Err(_) => recall.caller.as_str(),
    };
    format!("{} · {}", time::full(recall.at, language), printable(caller))
}

fn source_view(source: &AuditedSource, remark: String) -> SourceView {
    SourceView {
        id: source.id.clone(),
        title: printable(&source.title).into_owned(),
        href: source_href(source),
        remark,
    }
}

fn source_href(source: &AuditedSource) -> Option<String> {
    let id = source.id.clone();
    let mut route = Route::default();
    match source.kind {
        SourceKind::Turn => route.page = Page::Turn(id),
        SourceKind::Session => route.page = Page::Session(id),
        SourceKind::Document => {
            route.page = Page::Docs;
            route.viewing.path = id;
        }
        SourceKind::Unknown => return None,
    }
    Some(route.href())
}
