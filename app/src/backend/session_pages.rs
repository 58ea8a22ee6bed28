//! A whole session for the reader, a page at a time, and the matches in all of it.

use std::collections::HashSet;

use recall_history::Contents;
use recall_model::{Filter, SessionKey, TurnId, TurnSummary};
use recall_store::{Error, Page, Resolved, Result, if_found};

use super::{Request, display::marked_caption};
use crate::{
    Language,
    data::{MarkedPart, OutlineItem, SessionPage, Sought, TurnView},
    route::Reading,
};

/// A page of a session ends at whichever comes first.
const TURNS_PER_PAGE: usize = 10;
const BLOCKS_PER_PAGE: usize = 200;

const OUTLINE_ITEMS: usize = 400;
const OUTLINE_PROMPT_CHARS: usize = 90;

impl Request {
    pub async fn session_page(&self, id: &str, sought: &Sought, reading: &Reading) -> Result<SessionPage> {
        let Resolved::Session(key) = self.visit().resolve(id).await? else {
            return Err(Error::NotFound(id.to_owned()));
        };
        let session = self.visit().session(&key).await?;
        let all_turns = self.visit().session_turns(&key, Page::ALL).await?;
        let matching = self.matching_turns(&key, sought).await?;
        let Some(first_turn) = all_turns.first() else {
            return Err(Error::NotFound(key.session_id));
        };

        let end = self.position_of(&reading.before, &all_turns).await?.filter(|end| *end > 0);
        let (start, turns) = match end {
            Some(end) => {
                let turns = self.page_up_to(&all_turns[..end], sought, reading).await?;
                (end - turns.len(), turns)
            }
            None => {
                let asked = self.position_of(&reading.from, &all_turns).await?;
                let first_match = || all_turns.iter().position(|turn| matching.contains(&turn.id));
                let start = asked.or_else(first_match).unwrap_or(0).min(all_turns.len() - 1);
                (start, self.page_of_turns(all_turns[start..].iter(), sought, reading).await?)
            }
        };

        let id_at = |position: usize| all_turns.get(position).map(|turn| turn.id.to_string());
        let is_first_page = start == 0;
        let links = self.links(session, is_first_page, true);
        Ok(SessionPage {
            session: self.head(first_turn, all_turns.len(), links),
            outline: outline(&all_turns, start, &matching, self.language),
            earlier: id_at(start).filter(|_| !is_first_page),
            later: id_at(start + turns.len()),
            turns,
        })
    }

    /// In reading order. `id` is a turn's or a session's.
    pub async fn marked_parts(&self, id: &str, sought: &Sought, brief: bool) -> Result<Vec<MarkedPart>> {
        let visit = self.visit();
        let turns = match visit.resolve(id).await? {
            Resolved::Turn(id) => vec![visit.turn(&id).await?],
            Resolved::Session(key) => visit.session_turns(&key, Page::ALL).await?,
        };

        let mut contents = Contents::expecting(visit, turns.iter().map(|turn| turn.id.clone()).collect());
        let mut parts = Vec::new();
        for turn in &turns {
            let content = contents.read(&turn.id).await?;
            let id = turn.id.to_string();
            parts.extend(
                self.lay_out_content(turn, content, sought, move |layout| layout.marked_parts(&id, brief)).await?,
            );
        }
        Ok(parts)
    }

    /// For a turn that has been deleted, the position of the one that followed it.
    async fn position_of(&self, id: &str, turns: &[TurnSummary]) -> Result<Option<usize>> {
        if id.is_empty() {
            return Ok(None);
        }
        let Some(asked) = if_found(self.visit().resolve_turn(id).await)? else { return Ok(None) };
        let position = turns.iter().position(|turn| turn.id == asked.id);
        Ok(Some(position.unwrap_or_else(|| turns.iter().filter(|turn| turn.at < asked.at).count())))
    }

    async fn matching_turns(&self, session: &SessionKey, sought: &Sought) -> Result<HashSet<TurnId>> {
        if sought.is_blank() {
            return Ok(HashSet::new());
        }
        let search = sought.search(Filter::of_session(session));
        // An expression that is half typed matches nothing; the list says what is wrong with it.
        let results = if_found(self.visit().search(&search, Page::ALL).await)?.unwrap_or_default();
        let full_matches = results.hits.into_iter().filter(|hit| !hit.is_partial);
        Ok(full_matches.map(|hit| hit.turn.id).collect())
    }

    /// As many of the last `turns` as fit on a page, so that none is passed over on the way back.
    async fn page_up_to(&self, turns: &[TurnSummary], sought: &Sought, reading: &Reading) -> Result<Vec<TurnView>> {
        let mut views =
            self.page_of_turns(turns.iter().rev(), sought, &Reading { open: None, ..reading.clone() }).await?;
        views.reverse();
        for view in &mut views {
            view.targets.clear();
        }
        Ok(views)
    }

    /// As many of `turns` as fit on a page. Only the first has a part that is opened or scrolled to.
    async fn page_of_turns(
        &self,
        turns: impl Iterator<Item = &TurnSummary>,
        sought: &Sought,
        reading: &Reading,
    ) -> Result<Vec<TurnView>> {
        let nothing_opened = Reading { open: None, ..reading.clone() };
        let mut views: Vec<TurnView> = Vec::new();
        let mut block_count = 0;
        for turn in turns.take(TURNS_PER_PAGE) {
            let is_first = views.is_empty();
            let reading = if is_first { reading } else { &nothing_opened };
            let mut view = self.turn_view(turn, sought, reading).await?;
            if !is_first {
                view.targets.clear();
            }

            block_count += view.blocks.len();
            views.push(view);
            if block_count >= BLOCKS_PER_PAGE {
                break;
            }
        }
        Ok(views)
    }
}

/// The prompts around the one at `start`.
fn outline(turns: &[TurnSummary], start: usize, matching: &HashSet<TurnId>, language: Language) -> Vec<OutlineItem> {
    let first = start.saturating_sub(OUTLINE_ITEMS / 2);
    let mut items = Vec::new();
    for (position, turn) in turns.iter().enumerate().skip(first).take(OUTLINE_ITEMS) {
        items.push(OutlineItem {
            id: turn.id.to_string(),
            number: position + 1,
            prompt: marked_caption(turn, OUTLINE_PROMPT_CHARS, language),
            has_match: matching.contains(&turn.id),
        });
    }
    items
}
