//! One way to search for every front end: the index first, and the archive where the index cannot tell.

use std::collections::{HashMap, HashSet};

use recall_config::Config;
use recall_model::{Correction, Filter, Hit, Match, Part, TurnId, TurnSummary, Via};
use recall_store::{
    Page, Result, TurnSource,
    search::{Found, Manner, Order, Query, excerpt},
};

use crate::{
    History,
    pattern::{Highlighter, Pattern},
    quote::{Quoted, quote},
    scan,
};

/// Asked of the index beyond a page, to take the place of hits that the archive does not bear out.
const SPARE_HITS: usize = 5;
const STRICT_AND_NEWEST: Manner = Manner { order: Order::Newest, is_strict: true, by_session: false, meaning: None };

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub text: String,
    pub filter: Filter,
    /// Look only in this part of each turn.
    pub part: Option<Part>,
    pub boolean: bool,
    /// `text` is a regular expression.
    pub regex: bool,
    /// Tool output counts as much as the rest, and letters are compared in place of words.
    pub output: bool,
    /// The last word may be half typed.
    pub is_typing: bool,
    pub manner: Manner,
    /// The project of the agent that asks, which it is held to unless it names another or all.
    pub own_project: Option<String>,
}

#[derive(Debug, Default)]
pub struct Results {
    pub hits: Vec<Hit>,
    pub total: usize,
    /// `total` is where counting stopped.
    pub has_more: bool,
    /// The archive itself was read, which can take seconds.
    pub scanned: bool,
    pub corrections: Vec<Correction>,
}

impl Search {
    /// For exactly these letters, in any case and with any spaces. Nothing in them is a filter or an operator.
    pub fn of_letters(text: &str, filter: Filter) -> Self {
        let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
        Self { text: format!("(?i){}", words.join(r"\s+")), regex: true, filter, ..Self::default() }
    }

    pub async fn run(&self, history: &History, config: &Config, page: Page) -> Result<Results> {
        let results = self.run_as_written(history, config, page).await?;
        if results.total > 0 || self.regex {
            return Ok(results);
        }

        // A pasted error may hold what reads as a filter, as in `unknown tool:grep`.
        let Some(text) = Query::with_filters_as_words(&self.text) else { return Ok(results) };
        let pasted = Self { text, ..self.clone() }.run_as_written(history, config, Page::new(0, page.end())).await?;
        let mut hits = pasted.hits;
        hits.retain(|hit| !hit.is_partial && matches!(hit.via, Via::Words | Via::Output));
        let has_more = hits.len() == page.end() && pasted.total > page.end();
        Ok(Results { total: hits.len(), has_more, hits: hits.into_iter().skip(page.offset).collect(), ..results })
    }

    async fn run_as_written(&self, history: &History, config: &Config, page: Page) -> Result<Results> {
        if self.regex {
            let pattern = Pattern::regex(&self.text, self.part)?;
            let turns = history.sources(&self.chosen()?).await?;
            let hits = scan::scan(history, config, pattern, turns, self.hits_needed(page)).await?;
            return Ok(self.scanned(hits, page));
        }

        let query = self.query()?;
        if query.is_empty() {
            return self.unranked(history, &query.filter, page).await;
        }
        if self.needs_scan(&query) {
            return self.scan_for_literals(history, config, &query, page).await;
        }
        let with_spares = Page { limit: page.limit.saturating_add(SPARE_HITS), ..page };
        let Found { hits, total, has_more, corrections } =
            history.search_index(&query, &self.manner, with_spares).await?;
        let Quoted { hits, dropped } = quote(history, config, &query, hits, page.limit).await?;
        Ok(Results { hits, total: total - dropped, has_more, scanned: false, corrections })
    }

    /// With the words that were sought in place of those that were typed.
    pub fn corrected(&self, corrections: &[Correction]) -> Self {
        let correct = |word: &'_ str| {
            let letters = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
            let correction = corrections.iter().find(|correction| correction.typed == letters);
            correction.map_or(word, |correction| &correction.sought).to_owned()
        };
        let words: Vec<String> = self.text.split(' ').map(correct).collect();
        Self { text: words.join(" "), ..self.clone() }
    }

    /// Words such as `since:lastweek`, which were taken as text.
    pub fn unread_dates(&self) -> Result<Vec<String>> {
        if self.regex { Ok(Vec::new()) } else { Ok(self.query()?.unread_dates) }
    }

    /// The words whose meaning may help this search, if any may.
    pub fn words_to_understand(&self) -> Option<String> {
        let query = self.query().ok().filter(|query| query.allows_other_words() && !self.needs_scan(query))?;
        let is_ranked = !self.regex && !self.manner.is_strict && self.manner.order == Order::Best;
        query.passage().filter(|_| is_ranked)
    }

    /// The index holds no punctuation, and of output only the words.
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
        let manner = Manner { meaning: None, ..self.manner.clone() };
        let in_other_projects = Self { filter, own_project: None, manner, ..self.clone() };
        let count = in_other_projects.count_full_matches(history, config, COUNTED).await?;
        Ok(match count {
            0 => None,
            1 => Some("1 turn in another project matches.".to_owned()),
            COUNTED => Some(format!("{COUNTED} or more turns in other projects match.")),
            _ => Some(format!("{count} turns in other projects match.")),
        })
    }

    /// Those in output are taken on the index's word.
    async fn count_full_matches(&self, history: &History, config: &Config, at_most: usize) -> Result<usize> {
        let page = Page::new(0, at_most);
        let hits = match self.query() {
            Ok(query) if !self.regex && !self.needs_scan(&query) => {
                history.search_index(&query, &self.manner, page).await?.hits
            }
            _ => self.run(history, config, page).await?.hits,
        };
        Ok(hits.iter().filter(|hit| !hit.is_partial && hit.via != Via::Spelling).count())
    }

    /// All the turns that match in full, newest first.
    pub async fn every_turn(self, history: &History, config: &Config) -> Result<Vec<TurnSummary>> {
        let newest_first = Self { manner: STRICT_AND_NEWEST, ..self };
        let results = newest_first.run(history, config, Page::ALL).await?;
        Ok(results.hits.into_iter().filter(|hit| hit.matched == Match::All).map(|hit| hit.turn).collect())
    }

    /// Finds this search's matches in any text.
    pub fn highlighter(&self) -> Result<Highlighter> {
        if self.regex {
            return Highlighter::new(None, Some(Pattern::regex(&self.text, None)?));
        }
        let query = self.query()?;
        let pattern = if self.needs_scan(&query) { Some(Pattern::literals(&query)?) } else { None };
        Highlighter::new(Some(&query), pattern)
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

    /// A scan compares letters, so the index adds the turns that hold other endings or an edit.
    async fn scan_for_literals(
        &self,
        history: &History,
        config: &Config,
        query: &Query,
        page: Page,
    ) -> Result<Results> {
        let needed = self.hits_needed(page);
        let mut hits = Vec::new();
        if query.part != Some(Part::Output) && query.needs_all() {
            let with_one_more = Page::new(0, needed.saturating_add(1));
            hits = history.search_index(query, &STRICT_AND_NEWEST, with_one_more).await?.hits;
        }

        let indexed: HashSet<&TurnId> = hits.iter().map(|hit| &hit.turn.id).collect();
        let mut turns = turns_to_scan(history, query).await?;
        turns.retain(|turn| !indexed.contains(&turn.id));
        hits.extend(scan::scan(history, config, Pattern::literals(query)?, turns, needed).await?);
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.turn.at));
        Ok(self.scanned(hits, page))
    }

    /// Any number of hits may be of one session.
    fn hits_needed(&self, page: Page) -> usize {
        if self.manner.by_session { usize::MAX } else { page.end() }
    }

    fn scanned(&self, hits: Vec<Hit>, page: Page) -> Results {
        let hits = self.grouped(hits);
        let total = hits.len().min(self.hits_needed(page));
        let has_more = hits.len() > total;
        let hits = hits.into_iter().skip(page.offset).take(page.limit).collect();
        Results { hits, total, has_more, scanned: true, ..Results::default() }
    }

    fn grouped(&self, mut hits: Vec<Hit>) -> Vec<Hit> {
        if self.manner.by_session {
            let mut seen = HashSet::new();
            hits.retain(|hit| seen.insert(hit.turn.session()));
        }
        hits
    }

    /// A query of filters alone.
    async fn unranked(&self, history: &History, filter: &Filter, page: Page) -> Result<Results> {
        if self.manner.by_session {
            let hits = history.turns(filter, Page::ALL).await?.into_iter().map(hit_on_prompt).collect();
            return Ok(Results { scanned: false, ..self.scanned(hits, page) });
        }
        let turns = history.turns(filter, page).await?;
        let total = history.count_turns(filter).await?;
        Ok(Results { hits: turns.into_iter().map(hit_on_prompt).collect(), total, ..Results::default() })
    }
}

/// Newest first. One session is quickly read whole, which also finds a text inside a longer word.
async fn turns_to_scan(history: &History, query: &Query) -> Result<Vec<TurnSource>> {
    let candidates = if query.filter.session.is_some() { None } else { history.turns_that_may_hold(query).await? };
    let Some(ids) = candidates else { return history.sources(&query.filter).await };

    let sources = history.sources_of(&ids).await?;
    let mut by_id: HashMap<TurnId, TurnSource> = sources.into_iter().map(|turn| (turn.id.clone(), turn)).collect();
    Ok(ids.iter().filter_map(|id| by_id.remove(id)).collect())
}

fn hit_on_prompt(turn: TurnSummary) -> Hit {
    Hit { excerpt: excerpt(&turn.prompt, &[]), message: turn.prompt.clone(), ..Hit::new(turn) }
}
