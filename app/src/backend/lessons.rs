//! The lessons, and adopting one into a project's instructions.

use std::{collections::BTreeSet, path::Path};

use recall_answers::{Lesson, LessonKind};
use recall_model::{Filter, text::printable};
use recall_service::Adoption;
use recall_store::{Error, Result};
use tokio::sync::Mutex;

use super::{Request, filters::filter};
use crate::{
    Language,
    page_data::answers::{AdoptionView, LessonView},
    route::ListQuery,
};

/// The last count of the lessons that wait. It is most of the first screen's work, and the same for every week.
#[derive(Default)]
pub(super) struct LastCount(Mutex<Option<(Basis, usize)>>);

/// All that the count depends on.
#[derive(PartialEq)]
struct Basis {
    revision: String,
    exclusions: BTreeSet<String>,
    filter: Filter,
}

impl Request {
    /// Those that have yet to be adopted.
    pub(super) async fn count_waiting_lessons(&self, filter: &Filter) -> Result<usize> {
        let history = self.visit().redacted()?;
        let basis = Basis {
            revision: history.revision().await?,
            exclusions: history.exclusions().entries(),
            filter: filter.clone(),
        };
        let last = &self.backend.waiting_lessons.0;
        if let Some((last_basis, count)) = &*last.lock().await
            && *last_basis == basis
        {
            return Ok(*count);
        }

        let lessons = recall_answers::lessons(&history, filter).await?;
        let count = lessons.iter().filter(|lesson| lesson.adopted_at.is_none()).count();
        *last.lock().await = Some((basis, count));
        Ok(count)
    }

    /// They are redacted, as the rule that is adopted will be.
    pub async fn lessons(&self, filters: &ListQuery) -> Result<Vec<LessonView>> {
        let visit = self.visit();
        let lessons = recall_answers::lessons(&*visit.redacted()?, &filter(visit, filters).await?).await?;
        Ok(lessons.iter().map(|lesson| lesson_view(lesson, self.language)).collect())
    }

    pub async fn adoption_view(&self, lesson: &str, filters: &ListQuery) -> Result<AdoptionView> {
        let Adoption { lesson, file, .. } = self.plan_adoption(lesson, filters).await?;
        Ok(AdoptionView { rule: lesson.rule, file: file.display().to_string() })
    }

    pub(super) async fn adopt(&self, lesson: &str, rule_seen: &str, filters: &ListQuery) -> Result<()> {
        let adoption = self.plan_adoption(lesson, filters).await?;
        if adoption.lesson.rule != rule_seen {
            return Err(Error::refused(
                "that lesson has changed since it was shown",
                "Read it again. Nothing was written.",
            ));
        }
        self.visit().adopt(&adoption).await
    }

    /// Into the project of the turn that shows the lesson.
    async fn plan_adoption(&self, id: &str, filters: &ListQuery) -> Result<Adoption> {
        let visit = self.visit();
        let lessons = self.lessons(filters).await?;
        let Some(lesson) = lessons.iter().find(|lesson| lesson.id == id) else {
            return Err(Error::refused("that lesson is gone", "Load the page again."));
        };
        let project = visit.resolve_turn(&lesson.turn).await?.project;
        if !Path::new(&project).is_dir() {
            let problem = format!("its project, `{}`, is not on this machine", printable(&project));
            return Err(Error::refused(problem, "Copy the rule, and paste it into your instructions for agents."));
        }
        visit.plan_adoption(id, filter(visit, filters).await?, None, Path::new(&project)).await
    }
}

fn lesson_view(lesson: &Lesson, language: Language) -> LessonView {
    let how_often = match lesson.kind {
        LessonKind::Mistake => language.count("lessons.went_wrong", lesson.sessions),
        LessonKind::Reminder => language.count("lessons.said", lesson.sessions),
    };
    let standing = match (lesson.adopted_at, lesson.since_adopted) {
        (None, _) => how_often,
        (Some(_), 0) => format!("{how_often} · {}", language.t("lessons.not_since")),
        (Some(_), again) => format!("{how_often} · {}", language.count("lessons.since", again)),
    };
    LessonView {
        id: lesson.id.clone(),
        rule: printable(&lesson.rule).into_owned(),
        standing,
        is_adopted: lesson.adopted_at.is_some(),
        turn: lesson.turn_id.to_string(),
    }
}
