//! What the person keeps having to say, in much the same words, inside prompts that otherwise differ.

use std::collections::{BTreeSet, HashSet};

use recall_history::History;
use recall_model::{
    Filter,
    text::{one_line, printable},
};
use recall_secrets::REDACTED;
use recall_store::{
    Result, Typed,
    search::{is_common, plain_words, stem},
};

use super::{Lesson, LessonKind, MIN_SESSIONS, Occasion, count_sessions, id_of};
use crate::instructions_in;

const LATEST_TURNS: usize = 20_000;
/// A longer prompt is mostly pasted.
const MAX_PROMPT_CHARS: usize = 2000;
/// The share of their words that two clauses must have in common.
const SAME_CLAUSE: f64 = 0.6;
const MIN_TELLING_WORDS: usize = 2;
const NEGATIONS: [&str; 6] = ["never", "don", "dont", "not", "avoid", "stop"];
/// These say that it is an instruction, and not which.
const EMPHASES: [&str; 7] = ["always", "make", "sure", "ensure", "remember", "must", "ever"];

struct Clause<'a> {
    prompt: &'a Typed,
    text: String,
    /// Stems, without the common ones.
    words: BTreeSet<String>,
    forbids: bool,
}

pub async fn find(history: &History, filter: &Filter) -> Result<Vec<Lesson>> {
    let prompts = history.typed_prompts(filter, LATEST_TURNS, MAX_PROMPT_CHARS).await?;
    let mut groups: Vec<Vec<Clause<'_>>> = Vec::new();
    for prompt in prompts.iter().rev() {
        for clause in instructions_in(&prompt.text).into_iter().filter_map(|text| Clause::new(prompt, text)) {
            match groups.iter_mut().find(|group| group[0].is_like(&clause)) {
                Some(group) => group.push(clause),
                None => groups.push(vec![clause]),
            }
        }
    }
    Ok(groups.iter().filter_map(|group| lesson_of(group)).collect())
}

impl<'a> Clause<'a> {
    fn new(prompt: &'a Typed, text: String) -> Option<Self> {
        let mut words = plain_words(&text);
        let forbids = words.iter().take(3).any(|word| NEGATIONS.contains(&word.as_str()));
        words.retain(|word| {
            !is_common(word) && !NEGATIONS.contains(&word.as_str()) && !EMPHASES.contains(&word.as_str())
        });
        let words: BTreeSet<String> = words.iter().map(|word| stem(word)).collect();
        // Without its secret, it would be a rule that no agent can follow.
        let makes_rule = words.len() >= MIN_TELLING_WORDS && !text.contains(REDACTED);
        makes_rule.then_some(Self { prompt, text, words, forbids })
    }

    fn is_like(&self, other: &Self) -> bool {
        let shared = self.words.intersection(&other.words).count();
        let all = self.words.len() + other.words.len() - shared;
        self.forbids == other.forbids && shared as f64 >= SAME_CLAUSE * all as f64
    }

    fn id(&self) -> String {
        id_of(&format!("{} {:?}", self.forbids, self.words))
    }
}

/// `group` is oldest first.
fn lesson_of(group: &[Clause<'_>]) -> Option<Lesson> {
    let occasions: Vec<Occasion> =
        group.iter().map(|clause| Occasion { session: clause.prompt.session, at: clause.prompt.at }).collect();
    let sessions = count_sessions(occasions.iter());
    // One prompt that is sent again and again is a template, and `recall repeats` has it.
    let different_prompts: HashSet<&str> = group.iter().map(|clause| clause.prompt.text.as_str()).collect();
    if sessions < MIN_SESSIONS || different_prompts.len() < MIN_SESSIONS {
        return None;
    }

    // The shortest has least of one occasion in it.
    let shortest = group.iter().min_by_key(|clause| clause.text.len())?;
    Some(Lesson {
        id: group[0].id(),
        kind: LessonKind::Reminder,
        rule: as_sentence(&shortest.text),
        error: String::new(),
        wrong: String::new(),
        right: String::new(),
        sessions,
        turn_id: group.last()?.prompt.id.clone(),
        adopted_at: None,
        since_adopted: 0,
        occasions,
        other_ids: group.iter().map(Clause::id).collect(),
    })
}

/// An `@` before a path would have an agent read that file into every session.
fn as_sentence(clause: &str) -> String {
    let line = one_line(&printable(clause), usize::MAX).replace(" @", " ");
    let first = recall_model::text::head(&line, 1);
    format!("{}{}.", first.to_uppercase(), &line[first.len()..])
}
