//! All that belongs to a barred turn inside a transcript: its own records, and the echoes, reports, summaries and
//! titles that repeat it. Exclusion and `forget` both go through here.

use std::collections::{HashMap, HashSet};

use aho_corasick::AhoCorasick;
use recall_agents::{Depth, Entry, Purpose, Survey, SurveyedTurn, is_blanked, prompt_forms};
use recall_archive::Clock;
use recall_model::{
    Agent, Millis, SessionKey,
    text::{gist, retells},
};
use recall_store::Verdict;

use super::{Sieve, losses::Losses, plan::Plan};

/// Enough of a prompt to know it again in the client's bookkeeping.
const ECHO_CHARS: usize = 40;
/// A shorter id could stand in a report by chance.
const MIN_ID_BYTES: usize = 6;

/// What other files say of this one.
#[derive(Default)]
pub struct Inherited {
    /// From this time on, its summaries may retell something that was barred in another file.
    pub tainted_from: Option<Millis>,
    /// Records of other files that follow something barred.
    pub tainted_records: HashSet<String>,
}

/// Which records of one transcript are barred.
pub struct Judgement<'a> {
    sieve: &'a Sieve,
    survey: &'a Survey,
    session: SessionKey,
    /// For each turn.
    pub barred_turns: Vec<bool>,
    /// For each entry, how much of it goes.
    pub depths: Vec<Option<Depth>>,
    /// The first entry that is barred in its own right, and not for repeating another.
    pub first_barred: Option<usize>,
    tainted_from: Option<Millis>,
}

impl<'a> Judgement<'a> {
    pub fn new(sieve: &'a Sieve, agent: Agent, survey: &'a Survey, inherited: &Inherited) -> Self {
        let session = SessionKey::new(agent, &survey.head.session_id);
        let parent = survey.head.forked_from.as_ref().map(|parent| SessionKey::new(agent, parent));
        let forgotten_from =
            [&session].into_iter().chain(&parent).filter_map(|key| sieve.rule.first_losses.get(&key.to_string()));
        let tainted_from = forgotten_from.copied().chain(inherited.tainted_from).min();
        let mut judgement = Self {
            sieve,
            survey,
            session,
            barred_turns: Vec::new(),
            depths: Vec::new(),
            first_barred: None,
            tainted_from,
        };
        judgement.barred_turns = survey.turns.iter().map(|turn| judgement.bars_turn(turn)).collect();
        judgement.depths = survey.entries.iter().map(|entry| judgement.own_depth(entry)).collect();
        judgement.first_barred = judgement.depths.iter().position(Option::is_some);
        judgement.add_preambles();
        judgement.add_echoes_and_reports();
        judgement.add_summaries(inherited);
        judgement.add_titles(inherited);
        judgement
    }

    pub fn plan(&self) -> Plan {
        let entries = &self.survey.entries;
        let blanked =
            entries.iter().zip(&self.depths).filter_map(|(entry, depth)| Some((entry.bytes.start, (*depth)?)));
        let mut plan = Plan { blanked: blanked.collect(), ..Plan::default() };
        plan.blanks_torn =
            !plan.blanked.is_empty() || self.tainted_from.is_some() || self.sieve.rule.touches(&self.session);
        plan.stop_at(self.survey.length);
        if self.sieve.exclusions.is_empty() && self.tainted_from.is_none() {
            return plan;
        }
        self.stop_before_unplaced_records(&mut plan);
        self.stop_before_denied_folder(&mut plan);
        plan
    }

    /// Until the next record comes, nobody knows what the last ones lead into.
    fn stop_before_unplaced_records(&self, plan: &mut Plan) {
        let unplaced =
            self.survey.entries.iter().rev().take_while(|entry| looks_ahead(entry) || entry.folder.is_empty());
        if let Some(first) = unplaced.last()
            && (looks_ahead(first) || self.survey.turns.is_empty())
        {
            plan.stop_at(first.bytes.start);
        }
    }

    /// A folder that cannot be looked into may be a worktree of an excluded project.
    fn stop_before_denied_folder(&self, plan: &mut Plan) {
        let entries = &self.survey.entries;
        let is_denied = |entry: &Entry| self.sieve.exclusions.judge(&entry.folder) == Verdict::Unknown;
        let Some(denied) = entries.iter().position(is_denied) else { return };

        let lead_in = entries[..denied].iter().rev().take_while(|entry| looks_ahead(entry)).count();
        plan.stop_at(entries[denied - lead_in].bytes.start);
        plan.is_waiting = true;
        plan.denied_folder = Some(entries[denied].folder.to_string());
    }

    pub fn losses(&self) -> Losses {
        Losses::of(self.survey, self)
    }

    fn bars_turn(&self, turn: &SurveyedTurn) -> bool {
        let Sieve { rule, masker, .. } = self.sieve;
        let prompt = &turn.prompt;
        let was_unseen = |text: &str| rule.covers_unseen_turn(masker, &self.session, text, prompt.at);
        rule.turns.contains(&prompt.id)
            || turn.holder.as_ref().is_some_and(|holder| rule.exact_turns.contains(holder))
            || turn.former_id.as_ref().is_some_and(|former| rule.covers_former_turn(former))
            || prompt_forms(self.session.agent, &prompt.text).any(was_unseen)
            || (self.survey.head.is_provisional && self.is_forgotten_prompt(&prompt.text, prompt.at))
            || self.sieve.bars_folder(&prompt.cwd, prompt.at)
    }

    fn is_forgotten_prompt(&self, text: &str, at: Millis) -> bool {
        let Sieve { rule, masker, .. } = self.sieve;
        prompt_forms(self.session.agent, text)
            .any(|text| rule.covers_prompt(masker, &self.session, text, at, Clock::Trusted))
    }

    /// How much of a record goes because of where and when it was written, whatever it repeats.
    fn own_depth(&self, entry: &Entry) -> Option<Depth> {
        let is_header = entry.purpose == Purpose::Header;
        if self.sieve.bars_folder(&entry.folder, entry.at) {
            return Some(if is_header { Depth::Header } else { Depth::Folder });
        }
        let is_in_barred_session = !is_header && self.sieve.rule.covers_session(&self.session, entry.at);
        // The other folders that a forgotten project's session passed through would give its name away.
        if is_in_barred_session && self.sieve.rule.covers_folder(&self.survey.head.cwd, entry.at) {
            return Some(Depth::Folder);
        }
        let is_in_barred_turn =
            !looks_ahead(entry) && self.barred_turns.get(entry.turn).is_some_and(|is_barred| *is_barred);
        let is_judged_apart = is_header || matches!(entry.purpose, Purpose::Title { of: Some(_), .. });
        let goes = (is_in_barred_turn && !is_judged_apart) || is_in_barred_session;
        goes.then_some(Depth::Words)
    }

    fn bar(&mut self, position: usize) {
        self.depths[position].get_or_insert(Depth::Words);
    }

    /// A record that leads into a turn shares the fate of the record that follows it.
    fn add_preambles(&mut self) {
        // In a file that ends early, the last of them may have led into a forgotten turn.
        let mut next = self.tainted_from.map(|_| Depth::Words);
        for (entry, depth) in self.survey.entries.iter().zip(&mut self.depths).rev() {
            if looks_ahead(entry) {
                *depth = next.max(*depth);
            } else if !matches!(entry.purpose, Purpose::Echo(_) | Purpose::FileList) {
                next = depth.map(|depth| depth.min(Depth::Folder));
            }
        }
    }

    fn barred(&self) -> impl Iterator<Item = &'a SurveyedTurn> {
        self.survey.turns.iter().zip(&self.barred_turns).filter(|(_, is_barred)| **is_barred).map(|(turn, _)| turn)
    }

    fn add_echoes_and_reports(&mut self) {
        let starts: HashSet<String> = self.barred().map(|turn| gist(&turn.prompt.text, ECHO_CHARS)).collect();
        let work_ids: Vec<&String> =
            self.barred().flat_map(|turn| &turn.work_ids).filter(|id| id.len() >= MIN_ID_BYTES).collect();
        let work_ids = std::cell::LazyCell::new(|| AhoCorasick::new(work_ids));
        // If there are too many to look for, every report goes.
        let names_barred_work = |report: &String| work_ids.as_ref().map_or(true, |ids| ids.is_match(report));
        let mut has_left_barred_folder = false;
        for (position, entry) in self.survey.entries.iter().enumerate() {
            has_left_barred_folder |= self.depths[position] >= Some(Depth::Folder);
            let repeats = match &entry.purpose {
                Purpose::Queued(text) | Purpose::Echo(text) if !text.is_empty() => {
                    starts.contains(&gist(text, ECHO_CHARS)) || self.is_forgotten_prompt(text, entry.at)
                }
                Purpose::FileList => has_left_barred_folder,
                _ => false,
            };
            let reports = entry.report.as_ref().is_some_and(names_barred_work);
            if repeats || reports {
                self.bar(position);
            }
        }
    }

    fn follows_loss(&self, position: usize) -> bool {
        let entry = &self.survey.entries[position];
        self.first_barred.is_some_and(|first| first <= position)
            || self.tainted_from.is_some_and(|from| entry.may_be_later || from <= entry.at)
    }

    fn is_tainted_record(&self, id: &str, inherited: &Inherited) -> bool {
        self.sieve.rule.records.contains(id) || inherited.tainted_records.contains(id)
    }

    /// A summary may retell anything before it, in any words.
    fn add_summaries(&mut self, inherited: &Inherited) {
        let is_all_copy = self.survey.head.is_agents_own;
        for (position, entry) in self.survey.entries.iter().enumerate() {
            let after = match &entry.purpose {
                Purpose::Summary { after } => after.as_deref(),
                _ if is_all_copy => None,
                _ => continue,
            };
            if after.into_iter().chain(entry.id.as_deref()).any(|id| self.is_tainted_record(id, inherited)) {
                self.first_barred = Some(self.first_barred.map_or(position, |first| first.min(position)));
            }
            if self.follows_loss(position) {
                self.bar(position);
            }
        }
    }

    /// A title is judged where it is first written, since clients write it again and again.
    fn add_titles(&mut self, inherited: &Inherited) {
        let entries = &self.survey.entries;
        let mut verdicts: HashMap<&String, bool> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            let Purpose::Title { text, is_chosen, of } = &entry.purpose else { continue };
            let judge = || match of {
                Some(last) => {
                    let described = entries.iter().position(|entry| entry.id.as_ref() == Some(last));
                    self.is_tainted_record(last, inherited)
                        || described.is_some_and(|described| self.follows_loss(described))
                }
                None if *is_chosen => self.retells_barred(text, entry.turn),
                None => self.follows_loss(position),
            };
            let is_barred = *verdicts.entry(text).or_insert_with(|| self.depths[position].is_some() || judge());
            if is_barred && !is_blanked(text) {
                self.bar(position);
            }
        }
    }

    fn retells_barred(&self, title: &str, last_turn: usize) -> bool {
        let turns = || self.survey.turns.iter().zip(&self.barred_turns).take(last_turn + 1);
        let prompts = |barred: bool| -> Vec<String> {
            turns().filter(|(_, is_barred)| **is_barred == barred).map(|(turn, _)| turn.prompt.text.clone()).collect()
        };
        retells(title, &prompts(true), &prompts(false))
    }
}

/// Whether a record belongs to the turn that comes after it.
fn looks_ahead(entry: &Entry) -> bool {
    matches!(entry.purpose, Purpose::Preamble | Purpose::Queued(_))
}
