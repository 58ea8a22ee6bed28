//! Pairs sightings of a prompt with the turns that they are sightings of.
//!
//! The agent's id counts only when the text agrees, since a prompt typed mid-turn carries the
//! running turn's id. Failing that, text and time decide. Each side is used at most once.

use std::collections::{HashMap, VecDeque};

use recall_model::{DAY, MINUTE, Millis, Prompt, TurnId, text::gist};
use recall_store::index::{MatchedBy, Sighting, Source};

/// A prompt can wait in the queue for as long as a turn runs, but is never recorded long before it is seen.
const EARLIEST: Millis = -MINUTE / 2;
const LATEST: Millis = DAY;

/// For a prompt whose stored form differs from what was typed.
const AT_ONCE: Millis = 5000;
const COMPARED_CHARS: usize = 1000;

/// How many turns on each side of a sighting's time are considered, among those with its text or id.
const NEARBY: usize = 8;

struct Pairing<'a> {
    sightings: &'a [&'a Prompt],
    turns: &'a [&'a Prompt],
    partners: Vec<Option<(usize, MatchedBy)>>,
    is_taken: Vec<bool>,
}

/// For each sighting, its turn's position in `turns` and how they were matched.
pub fn partners(sightings: &[&Prompt], turns: &[&Prompt]) -> Vec<Option<(usize, MatchedBy)>> {
    if sightings.is_empty() {
        return Vec::new();
    }
    Pairing::new(sightings, turns).by_id_text_and_time().partners
}

/// Older tools may name the very record. Their clocks are doubtful, so order decides what time cannot.
pub fn older_partners(sightings: &[&Sighting], turns: &[&Prompt]) -> Vec<Option<(usize, MatchedBy)>> {
    let Some(first) = sightings.first() else { return Vec::new() };
    let prompts: Vec<_> = sightings.iter().map(|sighting| &sighting.prompt).collect();
    let mut pairing = Pairing::new(&prompts, turns);
    let by_record = (
        |sighting: usize| sightings[sighting].same_as.as_ref().map(TurnId::as_str),
        |turn: usize| Some(turns[turn].id.as_str()),
    );
    pairing.pair(MatchedBy::Id, by_record, |_, _| true);
    if first.source == Source::OlderHook {
        pairing = pairing.by_id_text_and_time();
    }
    let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
    for (turn, gist) in gists(turns).into_iter().enumerate().filter(|(turn, _)| !pairing.is_taken[*turn]) {
        free.entry(gist).or_default().push_back(turn);
    }
    let in_order = |(partner, gist): (Option<_>, String)| {
        partner.or_else(|| Some((free.get_mut(&gist)?.pop_front()?, MatchedBy::Text)))
    };
    pairing.partners.into_iter().zip(gists(&prompts)).map(in_order).collect()
}

fn gists(prompts: &[&Prompt]) -> Vec<String> {
    prompts.iter().map(|prompt| gist(&prompt.text, COMPARED_CHARS)).collect()
}

impl<'a> Pairing<'a> {
    fn new(sightings: &'a [&'a Prompt], turns: &'a [&'a Prompt]) -> Self {
        Self { sightings, turns, partners: vec![None; sightings.len()], is_taken: vec![false; turns.len()] }
    }

    fn by_id_text_and_time(mut self) -> Self {
        let (sightings, turns) = (self.sightings, self.turns);
        let (seen, written) = (gists(sightings), gists(turns));
        let delay = |sighting: usize, turn: usize| turns[turn].at - sightings[sighting].at;

        let by_id = (
            |sighting: usize| sightings[sighting].prompt_id.as_deref(),
            |turn: usize| turns[turn].prompt_id.as_deref(),
        );
        self.pair(MatchedBy::Id, by_id, |sighting, turn| seen[sighting] == written[turn]);
        let by_text = (|sighting: usize| Some(seen[sighting].as_str()), |turn: usize| Some(written[turn].as_str()));
        self.pair(MatchedBy::Text, by_text, |sighting, turn| (EARLIEST..LATEST).contains(&delay(sighting, turn)));
        // An editor can put context around a prompt, which the transcript keeps apart.
        self.pair(MatchedBy::Id, by_id, |sighting, turn| {
            delay(sighting, turn).abs() < AT_ONCE && sightings[sighting].text.contains(&turns[turn].text)
        });
        self.pair(MatchedBy::Text, (|_| Some(""), |_| Some("")), |sighting, turn| {
            delay(sighting, turn).abs() < AT_ONCE && may_expand_to(&seen[sighting], &written[turn])
        });
        self
    }

    /// Pairs those that share a key and `agree`, closest in time first.
    fn pair<'k, S: Fn(usize) -> Option<&'k str> + Copy, T: Fn(usize) -> Option<&'k str> + Copy>(
        &mut self,
        matched_by: MatchedBy,
        keys: (S, T),
        agree: impl Fn(usize, usize) -> bool,
    ) {
        // A long run of repeats takes several rounds, since each looks only nearby.
        while self.pair_nearby(matched_by, keys, &agree) {}
    }

    /// Returns whether it made any pair.
    fn pair_nearby<'k>(
        &mut self,
        matched_by: MatchedBy,
        (sighting_key, turn_key): (impl Fn(usize) -> Option<&'k str>, impl Fn(usize) -> Option<&'k str>),
        agree: impl Fn(usize, usize) -> bool,
    ) -> bool {
        let mut groups: HashMap<&str, Vec<usize>> = HashMap::new();
        for (turn, key) in
            (0..self.turns.len()).filter(|turn| !self.is_taken[*turn]).filter_map(|turn| Some((turn, turn_key(turn)?)))
        {
            groups.entry(key).or_default().push(turn);
        }
        groups.values_mut().for_each(|group| group.sort_by_key(|turn| self.turns[*turn].at));
        let mut pairs = Vec::new();
        for sighting in (0..self.sightings.len()).filter(|sighting| self.partners[*sighting].is_none()) {
            let Some(group) = sighting_key(sighting).and_then(|key| groups.get(key)) else { continue };
            let at = self.sightings[sighting].at;
            let after = group.partition_point(|turn| self.turns[*turn].at < at);
            let nearby =
                group[after.saturating_sub(NEARBY)..].iter().take(2 * NEARBY).filter(|turn| agree(sighting, **turn));
            pairs.extend(nearby.map(|turn| (self.turns[*turn].at.abs_diff(at), sighting, *turn)));
        }
        pairs.sort_unstable();
        for (_, sighting, turn) in pairs.iter().copied() {
            if self.partners[sighting].is_none() && !std::mem::replace(&mut self.is_taken[turn], true) {
                self.partners[sighting] = Some((turn, matched_by));
            }
        }
        !pairs.is_empty()
    }
}

/// A template is stored as its expansion, and history shortens a paste to a placeholder.
fn may_expand_to(typed: &str, stored: &str) -> bool {
    typed.starts_with('/')
        || typed.split_once("[Pasted ").is_some_and(|(before, _)| stored.starts_with(before.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Prompts are (seconds, the agent's id, text).
    #[track_caller]
    fn check(sightings: &[(i64, &str, &str)], turns: &[(i64, &str, &str)], expected: &str) {
        let prompt = |&(seconds, id, text): &(i64, &str, &str)| Prompt {
            text: text.into(),
            at: seconds * 1000,
            prompt_id: Some(id.to_owned()).filter(|id| !id.is_empty()),
            ..Prompt::default()
        };
        let [sightings, turns] = [sightings, turns].map(|prompts| prompts.iter().map(prompt).collect::<Vec<_>>());
        let found = partners(&sightings.iter().collect::<Vec<_>>(), &turns.iter().collect::<Vec<_>>());
        let found: Vec<_> = found
            .iter()
            .map(|partner| partner.map_or("-".into(), |(turn, how)| format!("{turn}:{how:?}").to_lowercase()))
            .collect();
        assert_eq!(found.join(" "), expected);
    }

    #[test]
    fn a_mid_turn_prompt_carries_the_running_turns_id() {
        check(&[(0, "a", "run it"), (9, "a", "and lint")], &[(0, "a", "run it"), (12, "", "and lint")], "0:id 1:text");
    }

    #[test]
    fn a_queued_repeat_takes_the_later_turn() {
        check(&[(0, "a", "yes"), (5, "a", "yes")], &[(0, "a", "yes"), (600, "b", "yes")], "0:id 1:text");
    }

    #[test]
    fn an_id_with_other_text_joins_nothing() {
        check(&[(0, "a", "rename the table")], &[(0, "a", "draw a map")], "-");
    }

    #[test]
    fn a_repeat_does_not_join_an_old_turn() {
        check(&[(3600, "", "go on")], &[(0, "", "go on")], "-");
        check(&[(0, "", "go on"), (4, "", "go on")], &[(0, "", "go on")], "0:text -");
    }

    #[test]
    fn templates_pastes_and_editor_context_join_their_stored_form() {
        check(&[(0, "", "/outline pricing")], &[(1, "", "Write an outline about pricing.")], "0:text");
        check(&[(0, "", "See: [Pasted text #1 +9 lines]")], &[(0, "", "See: line 1\nline 2")], "0:text");
        check(&[(0, "a", "<ide_selection>x</ide_selection>\nfix it")], &[(0, "a", "fix it")], "0:id");
        check(&[(0, "", "/outline pricing")], &[(60, "", "Something else")], "-");
    }
}
