//! One way to search for every door: the index first, and the archive where the index cannot tell.

use std::collections::HashSet;

use recall_config::Config;
use recall_model::{Filter, Hit, Match, Part};
use recall_store::{
    Page, Result,
    search::{Found, Order, Query, excerpt},
};

use crate::{
    History,
    pattern::{Highlighter, Pattern},
    scan,
};

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub text: String,
    pub filter: Filter,
    /// Look only in this part of each turn.
    pub part: Option<Part>,
    pub boolean: bool,
    /// `text` is a regular expression.
    pub regex: bool,
    /// Look in tool output too.
    pub output: bool,
    /// The last word may be half typed.
    pub is_typing: bool,
    pub order: Order,
    /// The project of the agent that asks, which it is held to unless it names another or all.
    pub own_project: Option<String>,
}

#[derive(Debug, Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
    /// Tool output was searched.
    pub scanned: bool,
}

impl Search {
    pub async fn run(&self, store: &History, config: &Config, page: Page) -> Result<Results> {
        if self.regex {
            let hits =
                scan::scan(store, config, Pattern::regex(&self.text, self.part)?, &self.chosen()?, page.end()).await?;
            return Ok(scanned(hits, page));
        }
        let query = self.query()?;
        if query.is_empty() {
            return unranked(store, &query.filter, page).await;
        }
        if !self.output && query.part != Some(Part::Output) && query.has_words() {
            let Found { hits, total, has_more } = store.search_index(&query, self.order, page).await?;
            return Ok(Results { hits, total, has_more, scanned: false });
        }
        // A scan compares letters, so the index adds the turns that hold other endings or an edit.
        let mut hits = Vec::new();
        if query.part != Some(Part::Output) {
            hits = store.search_index(&query, Order::Newest, Page::new(0, page.end().saturating_add(1))).await?.hits;
            hits.retain(|hit| hit.matched == Match::All && query.needs_all());
        }
        let indexed: HashSet<_> = hits.iter().map(|hit| hit.turn.id.clone()).collect();
        let found = scan::scan(store, config, Pattern::literals(&query)?, &query.filter, page.end()).await?;
        hits.extend(found.into_iter().filter(|hit| !indexed.contains(&hit.turn.id)));
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.turn.at));
        Ok(scanned(hits, page))
    }

    /// The filter, with those that the text holds.
    pub fn chosen(&self) -> Result<Filter> {
        if self.regex { Ok(self.filter.clone().scoped(self.own_project.as_deref())) } else { Ok(self.query()?.filter) }
    }

    /// A line that says how many full matches the other projects have, if any, for a search that is held to its own.
    pub async fn elsewhere(&self, store: &History, config: &Config) -> Result<Option<String>> {
        const COUNTED: usize = 100;
        let Some(filter) = self.chosen()?.elsewhere() else { return Ok(None) };
        let results =
            Self { filter, own_project: None, ..self.clone() }.run(store, config, Page::new(0, COUNTED)).await?;
        let count = results.hits.iter().filter(|hit| hit.matched == Match::All).count();
        Ok(match count {
            0 => None,
            1 => Some("1 turn in another project matches.".to_owned()),
            COUNTED => Some(format!("{COUNTED} or more turns in other projects match.")),
            _ => Some(format!("{count} turns in other projects match.")),
        })
    }

    /// All the turns that match in full, newest first.
    pub async fn every_turn(self, store: &History, config: &Config) -> Result<Vec<recall_model::TurnSummary>> {
        let hits = Self { order: Order::Newest, ..self }.run(store, config, Page::ALL).await?.hits.into_iter();
        Ok(hits.filter(|hit| hit.matched == Match::All).map(|hit| hit.turn).collect())
    }

    /// Finds this search's matches in any text.
    pub fn highlighter(&self) -> Result<Highlighter> {
        if self.regex {
            return Ok(Highlighter::new(None, Some(Pattern::regex(&self.text, None)?)));
        }
        let query = self.query()?;
        let is_literal = self.output || query.part == Some(Part::Output) || !query.has_words();
        Ok(Highlighter::new(Some(&query), is_literal.then(|| Pattern::literals(&query)).transpose()?))
    }

    fn query(&self) -> Result<Query> {
        let mut query = Query::parse(&self.text, self.filter.clone(), self.boolean)?;
        query.filter = query.filter.scoped(self.own_project.as_deref());
        query.part = query.part.or(self.part);
        if self.is_typing && !self.text.ends_with(char::is_whitespace) {
            query.complete_last_word();
        }
        Ok(query)
    }
}

fn scanned(hits: Vec<Hit>, page: Page) -> Results {
    let (total, has_more) = (hits.len().min(page.end()), hits.len() > page.end());
    Results { hits: hits.into_iter().skip(page.offset).take(page.limit).collect(), total, has_more, scanned: true }
}

/// A query of filters alone.
async fn unranked(store: &History, filter: &Filter, page: Page) -> Result<Results> {
    let turns = store.turns(filter, page).await?.into_iter();
    let hits = turns.map(|turn| Hit {
        excerpt: excerpt(&turn.prompt, &[]).0,
        message: turn.prompt.clone(),
        turn,
        matched: Match::All,
        part: Part::Prompt,
    });
    Ok(Results { hits: hits.collect(), total: store.count_turns(filter).await?, ..Results::default() })
}
