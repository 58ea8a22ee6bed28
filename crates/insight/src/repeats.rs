//! The prompt library: prompts that were bookmarked or typed again and again, with near-duplicates together.

use std::collections::HashMap;

use recall_history::History;
use recall_model::{Filter, Millis, Outcome, TurnId, text::has_substance};
use recall_store::{Result, Typed, search::Tokenizer};
use serde::Serialize;

const LATEST_TURNS: usize = 20_000;
const MAX_CHARS: usize = 2000;
/// The share of their words that two wordings must have in common.
const LIKENESS: f64 = 0.6;
/// Bounds the work where thousands of prompts share even their rarest words.
const MAX_COMPARED: usize = 200;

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

/// Bookmarked ones first, then the most used.
pub async fn repeats(store: &History, filter: &Filter) -> Result<Vec<Repeat>> {
    Ok(group(wordings(store.typed_prompts(filter, LATEST_TURNS, MAX_CHARS).await?)))
}

/// `typed` is newest first.
fn wordings(typed: Vec<Typed>) -> Vec<Wording> {
    let (mut wordings, mut places) = (Vec::<Wording>::new(), HashMap::new());
    // "yes" is typed often, and worth keeping to no one. A slash command has been kept already.
    for prompt in typed
        .into_iter()
        .filter(|prompt| prompt.bookmarked == 1 || (has_substance(&prompt.text) && !prompt.text.starts_with('/')))
    {
        let place = *places.entry(prompt.text.clone()).or_insert(wordings.len());
        if place == wordings.len() {
            wordings.push(Wording {
                text: prompt.text,
                latest_turn: prompt.id,
                latest_at: prompt.at,
                ..Wording::default()
            });
        }
        let wording = &mut wordings[place];
        (wording.uses, wording.bookmarked) = (wording.uses + 1, wording.bookmarked || prompt.bookmarked == 1);
        match prompt.outcome {
            Outcome::Finished => wording.finished += 1,
            Outcome::Interrupted => wording.interrupted += 1,
            Outcome::Failed => wording.failed += 1,
            Outcome::Unknown => {}
        }
    }
    wordings.sort_by_key(|wording| std::cmp::Reverse(wording.uses));
    wordings
}

/// Each wording joins the first group whose leader it is like. Two sets that alike must share one
/// of their rarest words, so only those are looked up.
fn group(wordings: Vec<Wording>) -> Vec<Repeat> {
    let (sets, mut leaders) = (word_sets(&wordings), HashMap::<u32, Vec<usize>>::new());
    let mut groups: Vec<(&[u32], Vec<Wording>)> = Vec::new();
    for (wording, words) in wordings.into_iter().zip(&sets) {
        let rarest = &words[..words.len().min(words.len() + 1 - (LIKENESS * words.len() as f64).ceil() as usize)];
        let mut candidates = rarest.iter().filter_map(|word| leaders.get(word)).flatten().take(MAX_COMPARED);
        match candidates.find(|group| are_alike(groups[**group].0, words)).copied() {
            Some(group) => groups[group].1.push(wording),
            None => {
                rarest.iter().for_each(|word| leaders.entry(*word).or_default().push(groups.len()));
                groups.push((words, vec![wording]));
            }
        }
    }
    let repeat = |(_, wordings): (_, Vec<Wording>)| Repeat {
        uses: wordings.iter().map(|wording| wording.uses).sum(),
        bookmarked: wordings.iter().any(|wording| wording.bookmarked),
        wordings,
    };
    let mut repeats: Vec<_> =
        groups.into_iter().map(repeat).filter(|repeat| repeat.uses > 1 || repeat.bookmarked).collect();
    repeats.sort_by_key(|repeat| std::cmp::Reverse((repeat.bookmarked, repeat.uses, repeat.wordings[0].latest_at)));
    repeats
}

/// Each wording's stems as sorted numbers, the rarest having the lowest. All numerals are one word.
fn word_sets(wordings: &[Wording]) -> Vec<Vec<u32>> {
    let mut tokenizer = Tokenizer::default();
    let texts: Vec<_> = wordings.iter().map(|wording| tokenizer.tokens(&wording.text)).collect();
    let words = |text| {
        str::split_whitespace(text).map(|word| if word.bytes().all(|byte| byte.is_ascii_digit()) { "0" } else { word })
    };
    let mut counts: HashMap<&str, u32> = HashMap::new();
    texts.iter().flat_map(|text| words(text)).for_each(|word| *counts.entry(word).or_default() += 1);
    let mut by_rarity: Vec<_> = counts.into_iter().map(|(word, count)| (count, word)).collect();
    by_rarity.sort_unstable();
    let numbers: HashMap<&str, u32> = by_rarity.into_iter().map(|(_, word)| word).zip(0..).collect();
    let set = |text| {
        let mut set: Vec<_> = words(text).map(|word| numbers[word]).collect();
        set.sort_unstable();
        set.dedup();
        set
    };
    texts.iter().map(|text| set(text)).collect()
}

fn are_alike(a: &[u32], b: &[u32]) -> bool {
    // As many as the two may each have to themselves, together.
    let mut spare = ((a.len() + b.len()) as f64 * (1.0 - LIKENESS) / (1.0 + LIKENESS) + 1e-9) as usize;
    let (mut a, mut b) = (a, b);
    while let Some((first, second)) = a.first().zip(b.first()) {
        if first != second {
            let Some(left) = spare.checked_sub(1) else { return false };
            spare = left;
        }
        (a, b) = (&a[usize::from(first <= second)..], &b[usize::from(second <= first)..]);
    }
    a.len() + b.len() <= spare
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
