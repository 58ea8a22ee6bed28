//! The turns whose output may hold a query. Only the archive can say for sure.

use std::collections::{BTreeSet, HashSet};

use futures::TryStreamExt;
use recall_model::{Match, TurnId, Via};
use sqlx::{Row, SqliteConnection};

use super::{
    Query,
    expression::{joined, quoted},
    hash,
    query::Term,
    rank::{CANDIDATE, Candidate, Tier},
    tokens::plain_words,
    words,
};
use crate::{Result, View, index::output::in_failure, query::Clause, sql};

/// Joins each of the `chosen` outputs, as `o`, to the turn `t` that it is shown in.
const TURNS_OF_OUTPUTS: &str = "
    FROM (<chosen>) chosen
    CROSS JOIN outputs o ON o.number = chosen.number
    LEFT JOIN spills p ON p.name = o.spill
    CROSS JOIN outputs holder ON holder.number = coalesce(p.output, o.number)
    CROSS JOIN turns t ON t.slot = coalesce(
        holder.slot,
        (SELECT slot FROM turns WHERE key = (SELECT turn_key FROM transcripts WHERE file = holder.file)))";
const MATCHING: &str = "SELECT rowid AS number FROM output_words WHERE output_words MATCH <expression>";
/// Shorter prefixes match so much that they rule out nothing.
const MIN_PREFIX_CHARS: usize = 3;

/// The pairs of words that a query has, as the filters hold them.
struct Pairs {
    /// Inside a phrase or a name, where they must follow one another.
    required: Vec<u64>,
    all: Vec<u64>,
}

/// A turn may be there more than once, as it may have several outputs.
pub async fn matches(db: &mut SqliteConnection, query: &Query) -> Result<Vec<Candidate>> {
    let words: BTreeSet<String> = query.terms.iter().flat_map(|term| expressions(term, term.is_prefix)).collect();
    let Some(expression) = joined(words.into_iter().collect(), " AND ").filter(|_| query.part.is_none()) else {
        return Ok(Vec::new());
    };
    let pairs = Pairs::of(query);

    let text = format!(
        "SELECT json_array({CANDIDATE}, 0), (SELECT pairs FROM output_pairs WHERE number = o.number AND <has_pairs>)
        {TURNS_OF_OUTPUTS} WHERE <selected>"
    );
    let mut sql = Clause::new(text)
        .with("<chosen>", Clause::new(MATCHING).with_text("<expression>", expression))
        .with_number("<has_pairs>", i64::from(!pairs.all.is_empty()))
        .with("<selected>", query.selection.condition())
        .into_sql();

    let mut found = Vec::new();
    let mut rows = sql.build().fetch(db);
    while let Some(row) = rows.try_next().await? {
        let filter: Option<&[u8]> = row.try_get(1)?;
        if let Some(tier) = pairs.tier(filter.unwrap_or_default(), query.is_telling_passage()) {
            let turn: Candidate = sql::from_json(row.try_get(0)?)?;
            // The same output in one session is one finding, whatever was said around it.
            found.push(Candidate { tier, matched: Match::Some, via: Via::Output, likeness: 0, ..turn });
        }
    }
    Ok(found)
}

/// Whether the query has a word that no conversation holds.
pub async fn is_needed_for_a_word(db: &mut SqliteConnection, query: &Query) -> Result<bool> {
    for expression in query.terms.iter().filter_map(Term::expression) {
        if words::count(db, &expression, 1).await? == 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Pairs {
    fn of(query: &Query) -> Self {
        let mut required = Vec::new();
        let mut all_words = Vec::new();
        for term in &query.terms {
            let mut words = plain_words(&term.text);
            if term.is_prefix {
                words.pop();
            }
            required.extend(pairs_in(&words));
            all_words.extend(words);
        }
        Self { required, all: pairs_in(&all_words) }
    }

    /// `None` if the output that has this filter cannot match.
    fn tier(&self, filter: &[u8], is_telling: bool) -> Option<Tier> {
        let holds = |pair: &u64| hash::may_hold(filter, *pair);
        if !self.required.iter().all(holds) {
            return None;
        }
        let tier = if !self.all.iter().all(holds) {
            Tier::ScatteredInOutput
        } else if !is_telling {
            Tier::TogetherInOutput
        } else if self.all.iter().all(|pair| holds(&in_failure(*pair))) {
            Tier::PassageInFailure
        } else {
            Tier::PassageInOutput
        };
        Some(tier)
    }
}

fn pairs_in(words: &[String]) -> Vec<u64> {
    words.windows(2).map(|pair| hash::of_pair(hash::of_word(&pair[0]), hash::of_word(&pair[1]))).collect()
}

/// One for each word of the term. A lone character of an unspaced script starts a token.
fn expressions(term: &Term, last_may_go_on: bool) -> Vec<String> {
    let words = plain_words(&term.text);
    let mut expressions: Vec<String> = words.iter().map(|word| quoted([word])).collect();
    match expressions.last_mut() {
        Some(last) if last_may_go_on && term.last_word.chars().count() >= MIN_PREFIX_CHARS => last.push('*'),
        None if !term.last_word.is_empty() => expressions.push(quoted([&term.last_word]) + "*"),
        _ => {}
    }
    expressions
}

impl View {
    /// The only turns that can hold, in any part, words that start with those of `query`.
    ///
    /// `None` if the index cannot tell. A word that it does not know at all may be the inside of another, so that rules
    /// out nothing.
    pub async fn turns_that_may_hold(&self, query: &Query) -> Result<Option<Vec<TurnId>>> {
        if !query.needs_all() {
            return Ok(None);
        }
        let selection = self.select(&query.filter).await?;
        let mut db = self.index.connect().await?;
        let mut possible: Option<HashSet<i64>> = None;
        for term in &query.terms {
            let holders = holders(&mut db, term).await?;
            match &mut possible {
                _ if holders.is_empty() => {}
                Some(possible) => possible.retain(|slot| holders.contains(slot)),
                None => possible = Some(holders),
            }
        }
        let Some(mut possible) = possible else { return Ok(None) };
        possible.extend(slots_of(&mut db, Clause::new("SELECT number FROM outputs WHERE is_clipped")).await?);

        let mut sql = Clause::new(
            "SELECT json_group_array(id ORDER BY sort_at DESC, key DESC) FROM turns t WHERE slot IN <slots> AND <selected>",
        )
        .with_list("<slots>", &possible)
        .with("<selected>", selection.condition())
        .into_sql();
        let ids: String = sql.build_query_scalar().fetch_one(&mut *db).await?;
        Ok(Some(sql::from_json(&ids)?))
    }
}

/// The slots of the turns with a term in their conversation or their output.
async fn holders(db: &mut SqliteConnection, term: &Term) -> Result<HashSet<i64>> {
    let Some(in_output) = joined(expressions(term, true), " AND ") else { return Ok(HashSet::new()) };
    let mut slots = slots_of(db, Clause::new(MATCHING).with_text("<expression>", in_output)).await?;
    let as_prefix =
        Term { is_prefix: term.last_word.chars().count() >= MIN_PREFIX_CHARS || term.is_prefix, ..term.clone() };
    if let Some(in_conversation) = as_prefix.expression() {
        slots.extend(words::slots_matching(db, &in_conversation).await?);
    }
    Ok(slots)
}

async fn slots_of(db: &mut SqliteConnection, outputs: Clause) -> Result<HashSet<i64>> {
    let mut sql =
        Clause::new(format!("SELECT json_group_array(t.slot) {TURNS_OF_OUTPUTS}")).with("<chosen>", outputs).into_sql();
    let slots: String = sql.build_query_scalar().fetch_one(db).await?;
    sql::from_json(&slots)
}
