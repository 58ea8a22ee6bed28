//! What a session's transcripts lost, in the terms by which its other files can be judged.

use std::{collections::HashSet, ops::RangeInclusive};

use recall_agents::{Purpose, Survey};
use recall_model::{Millis, text::gist};

use super::transcript::Judgement;

const LINE_BREAK_BYTES: u64 = 2;
/// A history line may shorten the rest.
const COMPARED_CHARS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Losses {
    /// It began in an excluded project.
    pub is_whole: bool,
    /// When barred work was going on.
    pub times: Vec<RangeInclusive<Millis>>,
    /// The ids of barred calls and subagents, and the names of the side files that barred records point to.
    pub barred_names: HashSet<String>,
    pub kept_names: HashSet<String>,
    /// The records from the first barred one on, which a summary elsewhere may speak of.
    pub tainted_records: HashSet<String>,
    /// The last of those in each transcript.
    pub last_tainted_records: Vec<String>,
    /// Left empty if nothing is barred.
    pub prompts: Vec<JudgedPrompt>,
    pub last_at: Millis,
    /// When one of its files was last written.
    pub written_at: Millis,
    /// It ends in the middle of a record, or before its first prompt.
    pub is_cut_short: bool,
    /// Its latest turn has started a subagent.
    pub is_delegating: bool,
}

#[derive(Clone, Debug)]
pub struct JudgedPrompt {
    pub text: String,
    pub at: Millis,
    pub is_barred: bool,
}

impl Losses {
    pub fn of(survey: &Survey, judgement: &Judgement<'_>) -> Self {
        let placed = survey.entries.iter().filter(|entry| entry.purpose == Purpose::Conversation);
        let ends_in_torn_record =
            survey.entries.last().is_some_and(|last| survey.length > last.bytes.end + LINE_BREAK_BYTES);
        let mut losses = Self {
            last_at: placed.map(|entry| entry.at).max().unwrap_or(0),
            times: barred_times(survey, judgement),
            is_cut_short: survey.turns.is_empty() || ends_in_torn_record,
            is_delegating: survey.turns.last().is_some_and(|turn| turn.starts_subagents),
            ..Self::default()
        };
        for (turn, is_barred) in survey.turns.iter().zip(&judgement.barred_turns) {
            losses.names(*is_barred).extend(turn.work_ids.iter().cloned());
        }
        for (entry, depth) in survey.entries.iter().zip(&judgement.depths) {
            // A list of files names every backup so far, and each belongs to where it was named first.
            let is_new = |name: &&String| entry.purpose != Purpose::FileList || !losses.kept_names.contains(*name);
            let names: Vec<String> = entry.spills.iter().filter(is_new).cloned().collect();
            losses.names(depth.is_some()).extend(names);
        }

        let Some(first) = judgement.first_barred else { return losses };
        losses.tainted_records.extend(survey.entries[first..].iter().filter_map(|entry| entry.id.clone()));
        losses.last_tainted_records.extend(survey.entries[first..].iter().rev().find_map(|entry| entry.id.clone()));
        for (turn, is_barred) in survey.turns.iter().zip(&judgement.barred_turns) {
            losses.prompts.push(JudgedPrompt {
                text: turn.prompt.text.clone(),
                at: turn.prompt.at,
                is_barred: *is_barred,
            });
        }
        losses
    }

    fn names(&mut self, is_barred: bool) -> &mut HashSet<String> {
        if is_barred { &mut self.barred_names } else { &mut self.kept_names }
    }

    pub fn add(&mut self, more: &Self) {
        self.is_whole |= more.is_whole;
        self.is_cut_short |= more.is_cut_short;
        self.times.extend(more.times.iter().cloned());
        self.barred_names.extend(more.barred_names.iter().cloned());
        self.kept_names.extend(more.kept_names.iter().cloned());
        self.tainted_records.extend(more.tainted_records.iter().cloned());
        self.last_tainted_records.extend(more.last_tainted_records.iter().cloned());
        self.prompts.extend(more.prompts.iter().cloned());
        self.last_at = self.last_at.max(more.last_at);
        self.is_delegating |= more.is_delegating;
    }

    pub fn first_at(&self) -> Option<Millis> {
        if self.is_whole { Some(0) } else { self.times.iter().map(|times| *times.start()).min() }
    }

    pub fn covers_time(&self, at: Millis) -> bool {
        self.is_whole || self.times.iter().any(|times| times.contains(&at))
    }

    /// Whether a line that was typed at `at` is barred: as the nearest prompt with its text is, or else by its time.
    pub fn covers_typed(&self, text: &str, at: Millis) -> bool {
        let typed = gist(text, COMPARED_CHARS);
        let same = self.prompts.iter().filter(|prompt| gist(&prompt.text, COMPARED_CHARS) == typed);
        let distance = |prompt: &&JudgedPrompt| prompt.at.abs_diff(at);
        match same.min_by_key(distance) {
            Some(prompt) => prompt.is_barred,
            None => {
                self.covers_time(at) || self.prompts.iter().min_by_key(distance).is_some_and(|prompt| prompt.is_barred)
            }
        }
    }

    /// Whether a title that is listed apart from the transcript may speak of what was barred.
    pub fn taints_title(&self, title: &str, written_at: Option<Millis>) -> bool {
        let prompts = |barred: bool| -> Vec<String> {
            self.prompts.iter().filter(|prompt| prompt.is_barred == barred).map(|prompt| prompt.text.clone()).collect()
        };
        let follows_loss = self.first_at().is_some_and(|lost| written_at.is_some_and(|written| lost <= written));
        self.is_whole || follows_loss || recall_model::text::retells(title, &prompts(true), &prompts(false))
    }
}

/// Each runs from a barred record of the conversation until the next one that is kept.
fn barred_times(survey: &Survey, judgement: &Judgement<'_>) -> Vec<RangeInclusive<Millis>> {
    let mut times = Vec::new();
    let mut barred_since: Option<Millis> = None;
    for (entry, depth) in survey.entries.iter().zip(&judgement.depths) {
        if entry.purpose != Purpose::Conversation || entry.report.is_some() {
            continue;
        }
        if depth.is_some() {
            barred_since.get_or_insert(entry.at);
        } else if let Some(since) = barred_since.take() {
            times.push(since..=since.max(entry.at - 1));
        }
    }
    if let Some(since) = barred_since {
        times.push(since..=Millis::MAX);
    }
    times
}
