//! One way to search for every front end: the index first, and the archive where the index cannot tell.

use std::collections::HashSet;

use recall_config::Config;
use recall_model::{Filter, Hit, Match, Part, TurnSummary};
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
    pub async fn run(&self, history: &History, config: &Config, page: Page) -> Result<Results> {
        if self.regex {
            let pattern = Pattern::regex(&self.text, self.part)?;
            let hits = scan::scan(history, config, pattern, &self.chosen()?, page.end()).await?;
            return Ok(scanned(hits, page));
        }

        let query = self.query()?;
        if query.is_empty() {
            return unranked(history, &query.filter, page).await;
        }
        if self.needs_scan(&query) {
            return scan_for_literals(history, config, &query, page).await;
        }
        let Found { hits, total, has_more } = history.search_index(&query, self.order, page).await?;
        Ok(Results { hits, total, has_more, scanned: false })
    }

    /// The index holds neither tool output nor punctuation.
    fn needs_scan(&self, query: &Query) -> bool {
        self.output || query.part == Some(Part::Output) || !query.has_words()
    }

    /// The filter, with those that the text holds.
    pub fn chosen(&self) -> Result<Filter> {
        if self.regex { Ok(self.filter.clone().scoped(self.own_project.as_deref())) } else { Ok(self.query()?.filter) }
    }

    /// A line that says how many full matches the other projects have, if any, for a search that is held to its own.
    pub async fn elsewhere(&self, history: &History, config: &Config) -> Result<Option<String>> {
        const COUNTED: usize = 100;
        let Some(filter) = self.chosen()?.elsewhere() else { return Ok(None) };
        let in_other_projects = Self { filter, own_project: None, ..self.clone() };
        let results = in_other_projects.run(history, config, Page::new(0, COUNTED)).await?;
        let count = results.hits.iter().filter(|hit| hit.matched == Match::All).count();
        Ok(match count {
            0 => None,
            1 => Some("1 turn in another project matches.".to_owned()),
            COUNTED => Some(format!("{COUNTED} or more turns in other projects match.")),
            _ => Some(format!("{count} turns in other projects match.")),
        })
    }

    /// All the turns that match in full, newest first.
    pub async fn every_turn(self, history: &History, config: &Config) -> Result<Vec<TurnSummary>> {
        let newest_first = Self { order: Order::Newest, ..self };
        let results = newest_first.run(history, config, Page::ALL).await?;
        Ok(results.hits.into_iter().filter(|hit| hit.matched == Match::All).map(|hit| hit.turn).collect())
    }

    /// Finds this search's matches in any text.
    pub fn highlighter(&self) -> Result<Highlighter> {
        if self.regex {
            return Ok(Highlighter::new(None, Some(Pattern::regex(&self.text, None)?)));
        }
        let query = self.query()?;
        let pattern = if self.needs_scan(&query) { Some(Pattern::literals(&query)?) } else { None };
        Ok(Highlighter::new(Some(&query), pattern))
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

/// A scan compares letters, so the index adds the turns that hold other endings or an edit.
async fn scan_for_literals(history: &History, config: &Config, query: &Query, page: Page) -> Result<Results> {
    let mut hits = Vec::new();
    if query.part != Some(Part::Output) {
        let with_one_more = Page::new(0, page.end().saturating_add(1));
        hits = history.search_index(query, Order::Newest, with_one_more).await?.hits;
        hits.retain(|hit| hit.matched == Match::All && query.needs_all());
    }

    let indexed: HashSet<_> = hits.iter().map(|hit| hit.turn.id.clone()).collect();
    let found = scan::scan(history, config, Pattern::literals(query)?, &query.filter, page.end()).await?;
    hits.extend(found.into_iter().filter(|hit| !indexed.contains(&hit.turn.id)));
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.turn.at));
    Ok(scanned(hits, page))
}

fn scanned(hits: Vec<Hit>, page: Page) -> Results {
    let total = hits.len().min(page.end());
    let has_more = hits.len() > page.end();
    Results { hits: hits.into_iter().skip(page.offset).take(page.limit).collect(), total, has_more, scanned: true }
}

/// A query of filters alone.
async fn unranked(history: &History, filter: &Filter, page: Page) -> Result<Results> {
    let turns = history.turns(filter, page).await?;
    let total = history.count_turns(filter).await?;
    Ok(Results { hits: turns.into_iter().map(hit_on_prompt).collect(), total, ..Results::default() })
}

fn hit_on_prompt(turn: TurnSummary) -> Hit {
    let excerpt = excerpt(&turn.prompt, &[]);
    let message = turn.prompt.clone();
    Hit { turn, matched: Match::All, part: Part::Prompt, excerpt, message }
}
