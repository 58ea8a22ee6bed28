//! The prompt library: prompts that were bookmarked or typed again and again, with near-duplicates together.

use std::{
    cmp::{Ordering, Reverse},
    collections::HashMap,
};

use recall_history::History;
use recall_model::{Filter, Millis, Outcome, TurnId, text::has_substance};
use recall_store::{Result, Typed, search::Tokenizer};
use serde::Serialize;

/// Older prompts are not looked at.
pub const LATEST_TURNS: usize = 20_000;
const MAX_CHARS: usize = 2000;
/// The share of their words that two wordings must have in common.
const LIKENESS: f64 = 0.6;
/// Bounds the work where thousands of prompts share even their rarest words.
const MAX_COMPARED: usize = 200;
const ROUNDING_ERROR: f64 = 1e-9;

/// One prompt, in all its wordings.
#[derive(Clone, Debug, Serialize)]
pub struct Repeat {
    pub uses: usize,
    pub bookmarked: bool,
    /// Most used first.
    pub wordings: Vec<Wording>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Wording {
    pub text: String,
    pub uses: usize,
    pub finished: usize,
    pub interrupted: usize,
    pub failed: usize,
    pub bookmarked: bool,
    pub latest_turn: TurnId,
    #[serde(skip)]
    pub latest_at: Millis,
}

/// Wordings that are like the first of them, their leader.
struct Group<'a> {
    leader_words: &'a [u32],
    wordings: Vec<Wording>,
}

impl Repeat {
    fn of(wordings: Vec<Wording>) -> Self {
        Self {
            uses: wordings.iter().map(|wording| wording.uses).sum(),
            bookmarked: wordings.iter().any(|wording| wording.bookmarked),
            wordings,
        }
    }
}

impl Wording {
    fn count_use(&mut self, outcome: Outcome, is_bookmarked: bool) {
        self.uses += 1;
        self.bookmarked |= is_bookmarked;
        match outcome {
            Outcome::Finished => self.finished += 1,
            Outcome::Interrupted => self.interrupted += 1,
            Outcome::Failed => self.failed += 1,
            Outcome::Unknown => {}
        }
    }
}

/// Bookmarked ones first, then the most used.
pub async fn repeats(history: &History, filter: &Filter) -> Result<Vec<Repeat>> {
    let typed = history.typed_prompts(filter, LATEST_TURNS, MAX_CHARS).await?;
    Ok(group(wordings(typed)))
}

/// `typed` is newest first.
fn wordings(typed: Vec<Typed>) -> Vec<Wording> {
    let mut wordings: Vec<Wording> = Vec::new();
    let mut places = HashMap::new();
    for prompt in typed {
        let is_bookmarked = prompt.bookmarked == 1;
        // "yes" is typed often, and worth keeping to no one. A slash command has been kept already.
        let is_worth_keeping = is_bookmarked || (has_substance(&prompt.text) && !prompt.text.starts_with('/'));
        if !is_worth_keeping {
            continue;
        }

        let place = *places.entry(prompt.text.clone()).or_insert(wordings.len());
        if place == wordings.len() {
            let wording =
                Wording { text: prompt.text, latest_turn: prompt.id, latest_at: prompt.at, ..Wording::default() };
            wordings.push(wording);
        }
        wordings[place].count_use(prompt.outcome, is_bookmarked);
    }
    wordings.sort_by_key(|wording| Reverse(wording.uses));
    wordings
}

/// Each wording joins the first group whose leader it is like.
fn group(wordings: Vec<Wording>) -> Vec<Repeat> {
    let sets = word_sets(&wordings);
    let mut groups: Vec<Group<'_>> = Vec::new();
    let mut groups_by_word: HashMap<u32, Vec<usize>> = HashMap::new();

    for (wording, words) in wordings.into_iter().zip(&sets) {
        let rarest = rarest_words(words);
        let candidates = rarest.iter().filter_map(|word| groups_by_word.get(word)).flatten().copied();
        let alike = candidates.take(MAX_COMPARED).find(|place| are_alike(groups[*place].leader_words, words));
        if let Some(place) = alike {
            groups[place].wordings.push(wording);
            continue;
        }

        for word in rarest {
            groups_by_word.entry(*word).or_default().push(groups.len());
        }
        groups.push(Group { leader_words: words, wordings: vec![wording] });
    }

    let mut repeats: Vec<_> = groups.into_iter().map(|group| Repeat::of(group.wordings)).collect();
    repeats.retain(|repeat| repeat.uses > 1 || repeat.bookmarked);
    repeats.sort_by_key(|repeat| Reverse((repeat.bookmarked, repeat.uses, repeat.wordings[0].latest_at)));
    repeats
}

/// One more than a set that is like this one may lack. Two such sets must share one of these, so only these are
/// looked up.
fn rarest_words(words: &[u32]) -> &[u32] {
    let must_share = (LIKENESS * words.len() as f64).ceil() as usize;
    let may_lack = words.len() - must_share;
    &words[..words.len().min(may_lack + 1)]
}

/// Each wording's stems as sorted numbers, the rarest having the lowest.
fn word_sets(wordings: &[Wording]) -> Vec<Vec<u32>> {
    let mut tokenizer = Tokenizer::default();
    let texts: Vec<_> = wordings.iter().map(|wording| tokenizer.tokens(&wording.text)).collect();

    let mut counts: HashMap<&str, u32> = HashMap::new();
    for text in &texts {
        for word in words_of(text) {
            *counts.entry(word).or_default() += 1;
        }
    }
    let mut by_rarity: Vec<_> = counts.into_iter().map(|(word, count)| (count, word)).collect();
    by_rarity.sort_unstable();
    let numbers: HashMap<&str, u32> = by_rarity.into_iter().map(|(_, word)| word).zip(0..).collect();

    let mut sets = Vec::with_capacity(texts.len());
    for text in &texts {
        let mut set: Vec<u32> = words_of(text).map(|word| numbers[word]).collect();
        set.sort_unstable();
        set.dedup();
        sets.push(set);
    }
    sets
}

/// All numerals are one word.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().map(|word| if word.bytes().all(|byte| byte.is_ascii_digit()) { "0" } else { word })
}

/// Walks two sorted sets side by side, and gives up as soon as too many words are in only one of them.
fn are_alike(mut a: &[u32], mut b: &[u32]) -> bool {
    let total = (a.len() + b.len()) as f64;
    let max_unshared = (total * (1.0 - LIKENESS) / (1.0 + LIKENESS) + ROUNDING_ERROR) as usize;

    let mut unshared = 0;
    while !a.is_empty() && !b.is_empty() && unshared <= max_unshared {
        match a[0].cmp(&b[0]) {
            Ordering::Less => {
                a = &a[1..];
                unshared += 1;
            }
            Ordering::Greater => {
                b = &b[1..];
                unshared += 1;
            }
            Ordering::Equal => {
                a = &a[1..];
                b = &b[1..];
            }
        }
    }
    unshared + a.len() + b.len() <= max_unshared
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_duplicates_group_and_each_wording_keeps_its_record() {
        let typed = [
            ("Run the tests and fix what fails", Outcome::Finished),
            ("run the tests, and fix whatever fails please", Outcome::Interrupted),
            ("Run the tests and fix what fails", Outcome::Failed),
            ("Run the linter on the docs folder", Outcome::Finished),
            ("Review pull request 12 for me", Outcome::Finished),
            ("Review pull request 407 for me", Outcome::Unknown),
            ("yes", Outcome::Finished),
            ("yes", Outcome::Finished),
        ];
        let typed = typed.map(|(text, outcome)| Typed {
            session: 0,
            id: TurnId::default(),
            at: 0,
            text: text.into(),
            outcome,
            bookmarked: 0,
        });
        let record = |wording: &Wording| [wording.uses, wording.finished, wording.interrupted, wording.failed];
        let groups: Vec<Vec<_>> =
            group(wordings(typed.into())).iter().map(|repeat| repeat.wordings.iter().map(record).collect()).collect();
        assert_eq!(groups, [[[2, 1, 0, 1], [1, 0, 1, 0]], [[1, 1, 0, 0], [1, 0, 0, 0]]]);
    }
}
