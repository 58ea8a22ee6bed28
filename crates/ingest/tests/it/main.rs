//! Real sweeps of a scratch home, checked through what a reader of the store sees.
#![cfg(test)]

mod curate;
mod formats;
mod journals;
mod mac;
mod order;
mod overlaps;
mod samples;
mod search;
mod session;
mod shortcuts;
mod sightings;
mod sweep;

use std::path::Path;

use recall_config::{Config, Locations};
use recall_history::{Search, Verbatim, content};
use recall_ingest::{Report, Sweep};
use recall_model::{Agent, Filter, Match, Segment, TurnSummary};
use recall_store::{
    Page, Store,
    spool::{Caught, Spool},
};
use session::Session;

struct Home {
    store: Store,
    folder: tempfile::TempDir,
}

impl Home {
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(Locations::under(folder.path())).await.unwrap();
        Self { store, folder }
    }

    fn history(&self) -> Verbatim {
        Verbatim::of(self.store.reader()).unwrap()
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn session(&self, id: &str, days_ago: i64) -> Session {
        Session::new(self.path(), id, days_ago)
    }

    /// Spools a prompt, as the prompt hook does.
    fn hook(&self, session: &Session, text: &str) {
        let caught = Caught {
            agent: Agent::Claude,
            session_id: session.id.clone(),
            cwd: session.cwd.display().to_string(),
            prompt_id: None,
            at: session.at,
            text: text.to_owned(),
            awaits: None,
        };
        Spool::new(self.store.folder()).put(&caught).unwrap();
    }

    async fn sweep(&self) -> Report {
        Sweep::default().run(&self.store, &Config::default()).await.unwrap()
    }

    async fn rebuild(&self) {
        Sweep { rebuild: true, ..Sweep::default() }.run(&self.store, &Config::default()).await.unwrap();
    }

    /// After a sweep, oldest first.
    async fn turns(&self) -> Vec<TurnSummary> {
        self.sweep().await;
        let newest_first = self.history().turns(&Filter::default(), Page::ALL).await.unwrap();
        newest_first.into_iter().rev().collect()
    }

    async fn prompts(&self) -> Vec<String> {
        self.turns().await.into_iter().map(|turn| turn.prompt).collect()
    }

    /// The bodies of the turn's segments, joined by `|`.
    async fn text(&self, turn: &TurnSummary) -> String {
        let content = content(&self.history(), &turn.id).await.unwrap();
        let bodies: Vec<_> = Segment::walk(&content.segments).map(|segment| segment.body.as_str()).collect();
        bodies.join("|")
    }

    /// The prompts of the hits, best first. A partial match starts with `~`.
    async fn search(&self, search: Search) -> Vec<String> {
        self.sweep().await;
        let hits = search.run(&self.history(), &Config::default(), Page::ALL).await.unwrap().hits;

        let mut prompts = Vec::new();
        for hit in hits {
            let mark = if hit.matched == Match::Some { "~" } else { "" };
            prompts.push(format!("{mark}{}", hit.turn.prompt));
        }
        prompts
    }

    async fn find(&self, text: &str) -> Vec<String> {
        self.search(Search { text: text.to_owned(), ..Search::default() }).await
    }
}

/// The same few cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Default::default()
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work)
}
