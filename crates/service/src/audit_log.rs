//! What agents searched for and read. `recall audit` shows it beside what was injected.

use recall_archive::Rule;
use recall_config::dates;
use recall_memory::audit::LOGGED_CHARS;
use recall_model::text::one_line;
use recall_store::{
    Result,
    library::{Recall, RecallKind},
};

use crate::{Caller, Visit};

const MAX_LOGGED_SOURCES: usize = 25;

impl Visit {
    /// `found` are the ids of turns and documents. A person's own searches are not logged.
    pub async fn log_search(&self, query: &str, mut found: Vec<String>) {
        if let Caller::Agent { name, .. } = &self.caller {
            found.truncate(MAX_LOGGED_SOURCES);
            self.log(name, RecallKind::Search, query, found).await;
        }
    }

    /// The audit counts an injected source as opened once it has been read. `asked` may be only the start of its id.
    pub async fn log_reading(&self, asked: &str, source: &str) {
        let name = match &self.caller {
            Caller::Agent { name, .. } => name,
            // An agent that leaves no mark may be following a lead.
            Caller::Terminal if self.config().memory.enabled => "cli",
            Caller::Terminal | Caller::Browser => return,
        };
        self.log(name, RecallKind::Read, asked, vec![source.to_owned()]).await;
    }

    /// An answer is worth more than its entry in the log, so a failure does not reach the caller.
    async fn log(&self, caller: &str, kind: RecallKind, asked: &str, sources: Vec<String>) {
        if let Err(error) = self.write_entry(caller, kind, asked, sources).await {
            tracing::warn!("the audit log could not be written: {error}");
        }
    }

    async fn write_entry(&self, caller: &str, kind: RecallKind, asked: &str, sources: Vec<String>) -> Result<()> {
        let project = self.own_project().unwrap_or_default();
        if self.exclusions().hold(project) {
            return Ok(());
        }
        let mut asked = self.redacted()?.shown(asked.to_owned());
        Rule::load(self.folder())?.masker().mask_text(&mut asked);
        let entry = Recall {
            at: dates::now(),
            kind,
            caller: caller.to_owned(),
            project: project.to_owned(),
            asked: one_line(&asked, LOGGED_CHARS),
            sources,
            ..Recall::default()
        };
        self.service.store.library.log_recall(&entry).await
    }
}
