//! Erasing for good: what a request chooses, what is refused, and how far it reaches.

use std::path::PathBuf;

use recall_archive::{Reach, Rule};
use recall_history::{Redacted, Verbatim, credentials};
use recall_ingest::{
    FoundStore, Problem,
    forget::{Cleaning, Doomed, Erasure, foreign_databases, originals},
    known_projects,
};
use recall_model::Filter;
use recall_store::{Error, Exclusions, Reader, Result};

use crate::{FilterRequest, Service};

#[derive(Clone, Default)]
pub struct ForgetRequest {
    /// Without one, the turns that pass the filter.
    pub subject: Option<Subject>,
    pub filter: FilterRequest,
    /// Unless it is set, it follows from what is chosen.
    pub reach: Option<Reach>,
    /// Also clean the agents' own files. With nothing chosen, of what was forgotten before.
    pub cleans_sources: bool,
}

#[derive(Clone)]
pub enum Subject {
    /// A turn's or a session's id, or its start.
    Id(String),
    Text(String),
    /// A credential, by the id that `recall secrets` gave it.
    Secret(String),
    /// What was kept of the projects that are now excluded.
    Excluded,
}

/// What a request would do. Making one changes nothing.
pub struct ForgetPlan {
    /// `None` if nothing matches.
    pub erasure: Option<Erasure>,
    /// Empty for a text.
    pub doomed: Doomed,
    pub reach: Reach,
    /// This machine syncs with others.
    pub is_synced: bool,
    request: ForgetRequest,
}

pub struct Forgotten {
    /// The agents' own files that held it, and still do unless they were to be cleaned.
    pub sources: Vec<PathBuf>,
    /// Other programs' databases and rewritten files that may hold it. Recall does not edit those.
    pub databases: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

impl ForgetRequest {
    /// Refuses a request that could erase more than was meant.
    pub fn check(&self) -> Result<()> {
        if self.is_filtered() && self.subject.is_some() {
            return Err(Error::refused(
                "filters choose turns, and cannot narrow a text or an id",
                "Leave out one or the other. Nothing was erased.",
            ));
        }
        if !self.chooses_anything() && !self.cleans_sources {
            return Err(Error::refused(
                "nothing was named to forget",
                "Give an id, --text, --stdin, --secret, --excluded or a filter.",
            ));
        }
        if self.has_blank_value() {
            return Err(Error::refused(
                "an empty value would match every turn",
                "Give it a value. Nothing was erased.",
            ));
        }
        Ok(())
    }

    fn is_filtered(&self) -> bool {
        self.filter != FilterRequest::default()
    }

    fn chooses_anything(&self) -> bool {
        self.subject.is_some() || self.is_filtered()
    }

    /// A script's unset variable must not choose everything.
    fn has_blank_value(&self) -> bool {
        let id = match &self.subject {
            Some(Subject::Id(id)) => Some(id),
            _ => None,
        };
        // Every field is named, so that a new filter cannot be left out here. A blank date is refused anyway.
        let FilterRequest {
            project,
            exact_project,
            machine,
            branch,
            tag,
            agent: _,
            since: _,
            until: _,
            days: _,
            bookmarked: _,
            deleted: _,
        } = &self.filter;
        let values = [id, project.as_ref(), exact_project.as_ref(), machine.as_ref(), branch.as_ref(), tag.as_ref()];
        let is_filler = |c: char| c.is_whitespace() || "/\\#".contains(c);
        values.into_iter().flatten().any(|value| value.chars().all(is_filler))
    }

    /// Choosing turns by their age or their kind is a way to free space, and other machines may have room.
    fn usual_reach(&self) -> Reach {
        let project_alone = FilterRequest { project: self.filter.project.clone(), ..FilterRequest::default() };
        let frees_space = matches!(self.subject, Some(Subject::Excluded)) || self.filter != project_alone;
        if frees_space { Reach::Here } else { Reach::Everywhere }
    }
}

impl Service {
    /// Sweep first, so that nothing is missed.
    pub async fn plan_forget(&self, request: ForgetRequest) -> Result<ForgetPlan> {
        request.check()?;
        let reader = self.store.reader();
        let doomed = choose_turns(reader, &request).await?;
        let erasure = match &request.subject {
            Some(Subject::Text(text)) => Some(Erasure::of_text(&self.store, text).await?),
            Some(Subject::Secret(id)) => {
                let secret = secret_value(reader, id).await?;
                Some(Erasure::of_text(&self.store, &secret).await?)
            }
            _ if doomed.is_empty() => None,
            _ => Some(Erasure::of_turns(reader, &doomed).await?),
        };

        let reach = request.reach.unwrap_or_else(|| request.usual_reach());
        Ok(ForgetPlan {
            erasure: erasure.map(|erasure| erasure.reaching(reach)),
            doomed,
            reach,
            is_synced: recall_sync::Membership::load(self.store.folder())?.is_some(),
            request,
        })
    }

    pub async fn forget(&self, plan: &ForgetPlan) -> Result<Forgotten> {
        let config = self.config()?;
        // Afterwards, a project that was forgotten is no longer known.
        let projects = known_projects(self.store.reader()).await;
        let mut problems = self.erase(plan).await?;

        let rule = self.rule_for_sources(plan)?;
        let cleaning = if plan.request.cleans_sources { Cleaning::TakeOut } else { Cleaning::Leave };
        let stores = FoundStore::discover(self.locations(), &config, &projects);
        let found = originals(&self.store, &config, &stores, rule, cleaning)?;
        self.tell_of(&found.problems);
        problems.extend(found.problems);

        self.sync_in_passing().await;
        let mut databases = [found.uncleaned, foreign_databases(&self.store, &config)?].concat();
        databases.sort();
        databases.dedup();
        Ok(Forgotten { sources: found.holding, databases, problems })
    }

    /// Only the part that is in Recall's own files. Returns what could not be erased.
    pub async fn erase(&self, plan: &ForgetPlan) -> Result<Vec<Problem>> {
        let Some(erasure) = &plan.erasure else { return Ok(Vec::new()) };
        let problems = erasure.carry_out(&self.store, &self.config()?).await?;
        self.tell_of(&problems);
        Ok(problems)
    }

    /// How many turns were kept of projects before they were excluded.
    pub async fn count_excluded(&self) -> Result<usize> {
        count_excluded(self.store.reader()).await
    }

    /// What to look for in the agents' own files.
    fn rule_for_sources(&self, plan: &ForgetPlan) -> Result<Rule> {
        if let Some(erasure) = &plan.erasure {
            return Ok(erasure.rule().clone());
        }
        // Choosing nothing this time is no reason to clean up after earlier times.
        if plan.request.chooses_anything() {
            return Ok(Rule::default());
        }
        // What was erased only to free space may have its last copy there, so it stays unless that is asked for.
        if plan.request.reach == Some(Reach::Here) {
            Ok(Rule::load(self.store.folder())?)
        } else {
            Ok(Rule::load_shared(self.store.folder())?)
        }
    }
}

pub(crate) async fn count_excluded(reader: &Reader) -> Result<usize> {
    let hidden = reader.hidden_by(&Exclusions::load(&reader.locations)).await?;
    reader.count_hidden(&hidden).await
}

async fn choose_turns(reader: &Reader, request: &ForgetRequest) -> Result<Doomed> {
    let history = Verbatim::with_excluded(reader);
    match &request.subject {
        Some(Subject::Id(id)) => {
            // The candidates of an ambiguous id are printed, so a redacted handle has the first look.
            if let Err(error @ Error::Ambiguous { .. }) = Redacted::of(reader)?.resolve(id).await {
                return Err(error);
            }
            Doomed::named(&history, id).await
        }
        Some(Subject::Excluded) => Doomed::excluded(&history, &Exclusions::load(&reader.locations)).await,
        None if request.is_filtered() => Doomed::passing(&history, &request.filter.filter()?).await,
        Some(Subject::Text(_) | Subject::Secret(_)) | None => Ok(Doomed::default()),
    }
}

async fn secret_value(reader: &Reader, id: &str) -> Result<String> {
    let mut found = credentials(reader, &Filter::default()).await?;
    found.retain(|credential| credential.id() == id);
    match &found[..] {
        [only] => Ok(only.value.clone()),
        _ => Err(Error::refused(format!("no one credential has the id {id:?}"), "`recall secrets` lists them.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(change: fn(&mut FilterRequest)) -> ForgetRequest {
        let mut request = ForgetRequest::default();
        change(&mut request.filter);
        request
    }

    #[test]
    fn a_request_that_could_mean_everything_is_refused() {
        let narrowed_id =
            ForgetRequest { subject: Some(Subject::Id("ab12".into())), ..filtered(|filter| filter.days = Some(3)) };
        for (request, cause) in [
            (ForgetRequest::default(), "nothing was named"),
            (filtered(|filter| filter.project = Some(" /".into())), "an empty value"),
            (filtered(|filter| filter.tag = Some("#".into())), "an empty value"),
            (narrowed_id, "cannot narrow"),
        ] {
            assert!(request.check().unwrap_err().to_string().contains(cause), "{cause}");
        }
    }

    #[test]
    fn only_a_whole_project_among_the_filters_reaches_other_machines() {
        assert_eq!(filtered(|filter| filter.project = Some("shop".into())).usual_reach(), Reach::Everywhere);
        assert_eq!(filtered(|filter| filter.until = Some("2026-01-01".into())).usual_reach(), Reach::Here);
    }
}
