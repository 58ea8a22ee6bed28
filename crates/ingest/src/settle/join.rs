//! Pairs sightings of a prompt with the turns that they are sightings of.
//!
//! A sighting is a prompt as something other than its transcript recorded it: a hook, a history file or an older tool.
//!
//! The agent's id counts only when the text agrees, since a prompt typed mid-turn carries the
//! running turn's id. Failing that, text and time decide. Each side is used at most once.

use std::collections::{HashMap, VecDeque};

use recall_model::{DAY, MINUTE, Millis, Prompt, TurnId, text::gist};
use recall_store::index::{MatchedBy, Sighting, SightingSource};

/// A prompt can wait in the queue for as long as a turn runs, but is never recorded long before it is seen.
const EARLIEST: Millis = -MINUTE / 2;
const LATEST: Millis = DAY;

/// For a prompt whose stored form differs from what was typed.
const AT_ONCE: Millis = 5000;
const COMPARED_CHARS: usize = 1000;

/// How many turns on each side of a sighting's time are considered, among those with its text or id.
const NEARBY: usize = 8;

/// The turn that a sighting is of.
#[derive(Clone, Copy)]
pub struct Partner {
    /// Its position in the list of turns.
    pub turn: usize,
    pub matched_by: MatchedBy,
}

/// One answer for each sighting.
pub fn partners(sightings: &[&Prompt], turns: &[&Prompt]) -> Vec<Option<Partner>> {
    if sightings.is_empty() {
        return Vec::new();
    }
    let seen: Vec<_> = sightings.iter().map(|prompt| Compared::new(prompt, None)).collect();
    let written = compared_turns(turns);

    let mut pairing = Pairing::new(&seen, &written);
    pairing.by_id_text_and_time();
    pairing.partners
}

/// For an agent whose history may have rough times, or none. What time cannot pair goes to the nearest with its text.
pub fn partners_despite_time(sightings: &[&Prompt], turns: &[&Prompt]) -> Vec<Option<Partner>> {
    let seen: Vec<_> = sightings.iter().map(|prompt| Compared::new(prompt, None)).collect();
    let written = compared_turns(turns);

    let mut pairing = Pairing::new(&seen, &written);
    pairing.by_id_text_and_time();
    pairing.pair(Shared::Text, MatchedBy::Text, |_, _| true);
    pairing.partners
}

/// Older tools may name the very record. Their clocks are doubtful, so order decides what time cannot.
pub fn older_partners(sightings: &[&Sighting], turns: &[&Prompt]) -> Vec<Option<Partner>> {
    let Some(first) = sightings.first() else { return Vec::new() };
    let seen: Vec<_> = sightings.iter().map(|seen| Compared::new(&seen.prompt, seen.same_as.as_ref())).collect();
    let written = compared_turns(turns);

    let mut pairing = Pairing::new(&seen, &written);
    pairing.by_record();
    if first.source == SightingSource::OlderHook {
        pairing.by_id_text_and_time();
    }
    pairing.by_text_in_order();
    pairing.partners
}

/// A sighting or a turn, as the rules see it.
struct Compared<'a> {
    prompt: &'a Prompt,
    gist: String,
    /// The transcript's record that it is, or that it names.
    record: Option<&'a TurnId>,
}

impl<'a> Compared<'a> {
    fn new(prompt: &'a Prompt, record: Option<&'a TurnId>) -> Self {
        Self { prompt, gist: gist(&prompt.text, COMPARED_CHARS), record }
    }

    /// `None` if it has no such key, and so pairs with nothing.
    fn key(&self, shared: Shared) -> Option<&str> {
        match shared {
            Shared::Record => self.record.map(TurnId::as_str),
            Shared::PromptId => self.prompt.prompt_id.as_deref(),
            Shared::Text => Some(self.gist.as_str()),
            Shared::Nothing => Some(""),
        }
    }
}

fn compared_turns<'a>(turns: &[&'a Prompt]) -> Vec<Compared<'a>> {
    turns.iter().map(|&turn| Compared::new(turn, Some(&turn.id))).collect()
}

/// What a sighting and a turn must have in common before a rule looks at them.
#[derive(Clone, Copy)]
enum Shared {
    Record,
    PromptId,
    Text,
    Nothing,
}

/// A rule's test of a sighting, and a turn.
type Agree = fn(&Compared<'_>, &Compared<'_>) -> bool;

/// A pair that a rule allows. The closest in time sorts first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    distance: u64,
    sighting: usize,
    turn: usize,
}

struct Pairing<'a> {
    sightings: &'a [Compared<'a>],
    turns: &'a [Compared<'a>],
    /// For each sighting.
    partners: Vec<Option<Partner>>,
    /// For each turn.
    is_taken: Vec<bool>,
}

impl<'a> Pairing<'a> {
    fn new(sightings: &'a [Compared<'a>], turns: &'a [Compared<'a>]) -> Self {
        Self { sightings, turns, partners: vec![None; sightings.len()], is_taken: vec![false; turns.len()] }
    }

    /// The surest rule comes first, and each sees only what the others left.
    fn by_id_text_and_time(&mut self) {
        self.by_id_and_text();
        self.by_text_and_time();
        self.by_id_despite_editor_context();
        self.by_expansion();
    }

    fn by_record(&mut self) {
        self.pair(Shared::Record, MatchedBy::Id, |_, _| true);
    }

    fn by_id_and_text(&mut self) {
        self.pair(Shared::PromptId, MatchedBy::Id, |seen, turn| seen.gist == turn.gist);
    }

    fn by_text_and_time(&mut self) {
        self.pair(Shared::Text, MatchedBy::Text, |seen, turn| (EARLIEST..LATEST).contains(&delay(seen, turn)));
    }

    /// An editor can put context around a prompt, which the transcript keeps apart.
    fn by_id_despite_editor_context(&mut self) {
        self.pair(Shared::PromptId, MatchedBy::Id, |seen, turn| {
            delay(seen, turn).abs() < AT_ONCE && seen.prompt.text.contains(&turn.prompt.text)
        });
    }

    fn by_expansion(&mut self) {
        self.pair(Shared::Nothing, MatchedBy::Text, |seen, turn| {
            delay(seen, turn).abs() < AT_ONCE && may_expand_to(&seen.gist, &turn.gist)
        });
    }

    /// Gives each sighting that is left the first free turn with its text, whatever the time.
    fn by_text_in_order(&mut self) {
        let mut free = self.free_turns(Shared::Text);
        for (position, seen) in self.sightings.iter().enumerate() {
            if self.partners[position].is_none()
                && let Some(turns) = free.get_mut(seen.gist.as_str())
                && let Some(turn) = turns.pop_front()
            {
                self.join(position, Partner { turn, matched_by: MatchedBy::Text });
            }
        }
    }

    /// Pairs those that share a key and `agree`, closest in time first.
    fn pair(&mut self, shared: Shared, matched_by: MatchedBy, agree: Agree) {
        // A long run of repeats takes several rounds, since each looks only nearby.
        loop {
            let candidates = self.candidates(shared, agree);
            if candidates.is_empty() {
                return;
            }
            for Candidate { sighting, turn, .. } in candidates {
                if self.partners[sighting].is_none() && !self.is_taken[turn] {
                    self.join(sighting, Partner { turn, matched_by });
                }
            }
        }
    }

    fn join(&mut self, sighting: usize, partner: Partner) {
        self.is_taken[partner.turn] = true;
        self.partners[sighting] = Some(partner);
    }

    /// Sorted.
    fn candidates(&self, shared: Shared, agree: Agree) -> Vec<Candidate> {
        let time_of = |turn: usize| self.turns[turn].prompt.at;
        let mut groups = self.free_turns(shared);
        for group in groups.values_mut() {
            group.make_contiguous().sort_by_key(|&turn| time_of(turn));
        }

        let mut candidates = Vec::new();
        for (sighting, seen) in self.sightings.iter().enumerate() {
            if self.partners[sighting].is_some() {
                continue;
            }
            let Some(group) = seen.key(shared).and_then(|key| groups.get(key)) else { continue };
            let first_later = group.partition_point(|&turn| time_of(turn) < seen.prompt.at);
            for &turn in group.range(first_later.saturating_sub(NEARBY)..).take(2 * NEARBY) {
                if agree(seen, &self.turns[turn]) {
                    candidates.push(Candidate { distance: time_of(turn).abs_diff(seen.prompt.at), sighting, turn });
                }
            }
        }
        candidates.sort_unstable();
        candidates
    }

    /// The positions of the turns that have no sighting yet, by key.
    fn free_turns(&self, shared: Shared) -> HashMap<&'a str, VecDeque<usize>> {
        let mut groups: HashMap<&'a str, VecDeque<usize>> = HashMap::new();
        for (position, turn) in self.turns.iter().enumerate() {
            if !self.is_taken[position]
                && let Some(key) = turn.key(shared)
            {
                groups.entry(key).or_default().push_back(position);
            }
        }
        groups
    }
}

/// How long after the sighting the turn was recorded.
fn delay(seen: &Compared<'_>, turn: &Compared<'_>) -> Millis {
    turn.prompt.at - seen.prompt.at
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
        let describe = |Partner { turn, matched_by }: Partner| format!("{turn}:{matched_by:?}").to_lowercase();
        let found: Vec<_> = found.iter().map(|partner| partner.map_or("-".into(), describe)).collect();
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
