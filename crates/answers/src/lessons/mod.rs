//! What keeps going wrong and has a known cure, each worded as one line for a project's instructions.

mod known_cure;
mod mistakes;
mod reminders;

use std::{cmp::Reverse, collections::HashMap};

use recall_history::History;
use recall_model::{Filter, Millis, TurnId, stable_number};
use recall_store::{DeedsWanted, Result, library::Kind};
use serde::Serialize;

pub use known_cure::{KnownCure, known_cures};

/// In fewer sessions than this, it may be chance.
const MIN_SESSIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LessonKind {
    /// A command that agents keep getting wrong.
    Mistake,
    /// Something that the person keeps having to say.
    Reminder,
}

pub struct Lesson {
    pub id: String,
    pub kind: LessonKind,
    pub rule: String,
    /// These three are empty for a reminder.
    pub error: String,
    pub wrong: String,
    pub right: String,
    pub sessions: usize,
    /// A recent turn that shows it.
    pub turn_id: TurnId,
    pub adopted_at: Option<Millis>,
    /// In how many sessions it has happened again.
    pub since_adopted: usize,
    /// Each time that it happened, cured or not.
    occasions: Vec<Occasion>,
    /// The ids that it would have had, if another occasion had come first.
    other_ids: Vec<String>,
}

#[derive(Clone, Copy)]
struct Occasion {
    session: i64,
    at: Millis,
}

/// Commonest first.
pub async fn lessons(history: &History, filter: &Filter) -> Result<Vec<Lesson>> {
    let (turns, reminders) =
        futures::try_join!(history.deeds(filter, DeedsWanted::WithFailure), reminders::find(history, filter))?;
    let mut lessons = mistakes::find(&turns);
    lessons.extend(reminders);

    let mut adopted_at: HashMap<String, Millis> = HashMap::new();
    for fact in history.library.facts(Kind::Lesson).await? {
        adopted_at.extend(fact.value.and_then(|at| at.parse().ok()).map(|at| (fact.subject, at)));
    }
    for lesson in &mut lessons {
        lesson.adopted_at =
            [&lesson.id].into_iter().chain(&lesson.other_ids).find_map(|id| adopted_at.get(id)).copied();
        let since = lesson.adopted_at.unwrap_or(Millis::MAX);
        lesson.since_adopted = count_sessions(lesson.occasions.iter().filter(|occasion| occasion.at > since));
    }
    lessons.sort_by_key(|lesson| (Reverse(lesson.sessions), lesson.id.clone()));
    Ok(lessons)
}

fn id_of(key: &str) -> String {
    format!("{:08x}", stable_number(&[b"lesson", key.as_bytes()]) as u32)
}

fn count_sessions<'a>(occasions: impl Iterator<Item = &'a Occasion>) -> usize {
    let mut sessions: Vec<i64> = occasions.map(|occasion| occasion.session).collect();
    sessions.sort_unstable();
    sessions.dedup();
    sessions.len()
}
