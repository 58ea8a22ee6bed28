//! Commands that fail the same way in session after session, and are put right the same way.

use std::collections::{BTreeMap, BTreeSet};

use recall_store::TurnDeeds;

use super::{Lesson, LessonKind, MIN_SESSIONS, Occasion, count_sessions, id_of};
use crate::{
    cure::{Attempt, Thread, threads},
    remedy::{Remedy, RemedyKind},
    signature::Signature,
};

/// One remedy must have worked in this many of the sessions.
const MIN_AGREEING_SESSIONS: usize = 2;

/// One error, and all the times that it was met.
#[derive(Default)]
struct Mistake<'a> {
    occasions: Vec<Occasion>,
    cured: Vec<Cured<'a>>,
}

pub struct Cured<'a> {
    pub failure: &'a Attempt<'a>,
    pub remedy: Remedy,
}

pub fn find(turns: &[TurnDeeds]) -> Vec<Lesson> {
    let threads = threads(turns);
    let mut by_error: BTreeMap<Signature, Mistake<'_>> = BTreeMap::new();
    for thread in &threads {
        for (position, failure) in thread.failures() {
            let error = Signature::of(failure.run.error());
            if error.says_enough() {
                let mistake = by_error.entry(error).or_default();
                mistake.occasions.push(Occasion { session: failure.turn.session, at: failure.turn.at });
                mistake.cured.extend(Cured::at(thread, position));
            }
        }
    }
    by_error.into_iter().filter_map(|(error, mistake)| mistake.into_lesson(&error)).collect()
}

impl<'a> Cured<'a> {
    /// `None` unless it makes a rule: one that is safe to follow, and needs no secret.
    pub fn at(thread: &'a Thread<'a>, position: usize) -> Option<Self> {
        let failure = &thread.0[position];
        let remedy = thread.remedy(position).filter(Remedy::is_safe)?;
        let has_secret = failure.turn.veil.shown(remedy.right.clone()) != remedy.right;
        (!has_secret).then_some(Self { failure, remedy })
    }

    /// The one whose remedy worked in most sessions, with their number. Of equals, the latest.
    pub fn commonest(all: &[Self]) -> Option<(&Self, usize)> {
        let mut sessions: BTreeMap<&Remedy, BTreeSet<i64>> = BTreeMap::new();
        for cured in all {
            sessions.entry(&cured.remedy).or_default().insert(cured.failure.turn.session);
        }
        let counted = all.iter().map(|cured| (cured, sessions[&cured.remedy].len()));
        counted.max_by_key(|(cured, count)| (*count, cured.failure.turn.at))
    }

    /// With its error, and without secrets.
    pub fn shown(&self) -> (Remedy, String) {
        let shown = |text: &str| self.failure.turn.veil.shown(text.to_owned());
        let remedy =
            Remedy { kind: self.remedy.kind, wrong: shown(&self.remedy.wrong), right: shown(&self.remedy.right) };
        (remedy, shown(self.failure.run.error()))
    }

    /// Something that is run first has helped only by the look of it, so that must be seen more often.
    pub fn is_proven_by(&self, sessions: usize) -> bool {
        self.remedy.kind != RemedyKind::First || sessions >= MIN_AGREEING_SESSIONS
    }
}

impl Mistake<'_> {
    fn into_lesson(self, error: &Signature) -> Option<Lesson> {
        let cured_on: Vec<Occasion> = self
            .cured
            .iter()
            .map(|cured| Occasion { session: cured.failure.turn.session, at: cured.failure.turn.at })
            .collect();
        let sessions = count_sessions(cured_on.iter());
        let (best, agreeing) = Cured::commonest(&self.cured)?;
        if sessions < MIN_SESSIONS || agreeing < MIN_AGREEING_SESSIONS {
            return None;
        }

        let (remedy, line) = best.shown();
        Some(Lesson {
            id: id_of(&error.words().join(" ")),
            kind: LessonKind::Mistake,
            rule: remedy.rule(&line),
            error: line,
            wrong: remedy.wrong,
            right: remedy.right,
            sessions,
            turn_id: best.failure.turn.id.clone(),
            adopted_at: None,
            since_adopted: 0,
            occasions: self.occasions,
            other_ids: Vec::new(),
        })
    }
}
