//! Mends a word that no conversation holds, with one that some do.

use recall_model::{Correction, text::head};
use sqlx::SqliteConnection;

use super::{
    Query,
    partial::Word,
    query::Term,
    tokens::{is_spelt, stem},
    words::{candidates, count},
};
use crate::{Result, sql};

/// From this many letters on, a word may be two slips away.
const LONG_WORD: usize = 8;
/// A pasted text may have many unknown words, and none of them is a slip.
const MAX_CORRECTIONS: usize = 3;
/// Enough to tell which of two words is the usual one.
const COUNTED_TURNS: usize = 200;

/// `None` if nothing was changed. A last word that was left half typed is completed, which is not listed.
pub async fn mend(db: &mut SqliteConnection, query: &mut Query) -> Result<Option<Vec<Correction>>> {
    let mut unknown = Vec::new();
    for (position, term) in query.terms.iter().enumerate().filter(|(_, term)| !term.is_quoted) {
        if let Some(expression) = term.expression()
            && count(db, &expression, 1).await? == 0
        {
            unknown.push(position);
        }
    }

    let is_completed = unknown.last() == Some(&(query.terms.len() - 1)) && complete_last_word(db, query).await?;
    if is_completed {
        unknown.pop();
    }
    if unknown.len() > MAX_CORRECTIONS {
        unknown.clear();
    }

    let mut corrections = Vec::new();
    for position in unknown {
        let term = &query.terms[position];
        let typed = term.last_word.clone();
        if term.stems.len() == 1
            && is_spelt(&typed)
            && let Some(sought) = nearest(db, query, &typed).await?
        {
            query.terms[position] = Term::new(&sought, false);
            corrections.push(Correction { typed, sought });
        }
    }
    Ok((is_completed || !corrections.is_empty()).then_some(corrections))
}

/// Returns whether some word starts with it.
async fn complete_last_word(db: &mut SqliteConnection, query: &mut Query) -> Result<bool> {
    let mut completed = query.clone();
    completed.complete_last_word();
    let Some(last) = completed.terms.last().filter(|last| last.is_prefix) else { return Ok(false) };

    let starts_word = sqlx::query("SELECT 1 FROM spellings WHERE word > ?1 AND word < ?1 || char(1114111)");
    let is_start = starts_word.bind(&last.last_word).fetch_optional(&mut *db).await?.is_some()
        || count(db, &last.expression().unwrap_or_default(), 1).await? > 0;
    if is_start {
        *query = completed;
    }
    Ok(is_start)
}

/// Of the words that are fewest slips away, the one that most of the selected turns hold.
async fn nearest(db: &mut SqliteConnection, query: &Query, typed: &str) -> Result<Option<String>> {
    let allowed_slips = if typed.chars().count() < LONG_WORD { 1 } else { 2 };
    let mut near: Vec<(usize, String)> = Vec::new();
    for word in similar_words(db, typed, allowed_slips).await? {
        let slips = strsim::osa_distance(typed, &word);
        if slips <= allowed_slips {
            near.push((slips, word));
        }
    }
    near.sort();

    let mut best = None;
    let mut most_turns = 0;
    for equally_near in near.chunk_by(|one, other| one.0 == other.0) {
        for (_, word) in equally_near {
            let expression = Term::new(word, false).expression().unwrap_or_default();
            let turns = candidates(db, query, &expression, COUNTED_TURNS).await?.len();
            if turns > most_turns {
                most_turns = turns;
                best = Some(word.clone());
            }
        }
        if best.is_some() {
            break;
        }
    }
    Ok(best)
}

/// Those with its first letter and about its length, and those that differ only in how they start.
async fn similar_words(db: &mut SqliteConnection, typed: &str, slips: usize) -> Result<Vec<String>> {
    let first = head(typed, 1);
    let after_first = &typed[first.len()..];
    let second = head(after_first, 1);
    let swapped = format!("{second}{first}{}", &after_first[second.len()..]);
    let mut other_starts = vec![after_first.to_owned(), swapped];
    for letter in 'a'..='z' {
        other_starts.extend([format!("{letter}{after_first}"), format!("{letter}{typed}")]);
    }

    let query = sqlx::query_scalar(
        "SELECT json_group_array(word) FROM (
            SELECT word FROM spellings
            WHERE word >= ?1 AND word < ?1 || char(1114111) AND abs(length(word) - length(?2)) <= ?3
            UNION SELECT word FROM spellings WHERE word IN (SELECT value FROM json_each(?4)))",
    );
    let words: String =
        query.bind(first).bind(typed).bind(slips as i64).bind(sql::json(&other_starts)).fetch_one(db).await?;
    sql::from_json(&words)
}

/// The slots of the turns that hold a corrected word.
pub fn holders<'a>(words: &'a [Word], corrections: &[Correction]) -> impl Iterator<Item = i64> + use<'a> {
    let stems: Vec<String> = corrections.iter().map(|correction| stem(&correction.sought)).collect();
    words.iter().filter(move |word| stems.contains(&word.single.stem)).flat_map(|word| word.slots.iter().copied())
}
