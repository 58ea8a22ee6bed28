//! Which lines of `history.jsonl`, and of a list of titles, lose their words.

use std::{
    collections::{HashMap, HashSet},
    io,
};

use recall_agents::{Depth, ListLine, Role, is_blanked, list_lines, parse_history};
use recall_archive::Clock;
use recall_config::dates;
use recall_model::{Agent, MINUTE, Millis, SessionKey};

use super::{Sieve, losses::Losses, plan::Plan, relatives::Relatives};

/// An agent has written a prompt to its transcript by then, if it ever will.
const PROMPT_WRITTEN_WITHIN: Millis = 10 * MINUTE;

/// What a session's transcripts say of one of its lines.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Finding {
    Kept,
    Barred,
    /// They do not reach that far.
    Untold,
    NoTranscript,
}

/// What becomes of a line.
enum Fate {
    Keep,
    Blank,
    /// Its transcript may yet tell.
    Wait,
}

/// What more is known of a list that is read from its agent's folder while something is excluded.
pub struct ListSource<'a> {
    pub relatives: Relatives<'a>,
    /// What the archive has of it.
    pub archived: Vec<u8>,
}

pub struct List<'a> {
    pub agent: Agent,
    pub role: Role,
    pub path: &'a str,
    pub bytes: &'a [u8],
}

impl List<'_> {
    pub fn plan(&self, sieve: &Sieve, source: Option<ListSource<'_>>) -> io::Result<Plan> {
        let lines = list_lines(self.agent, self.path, self.bytes)?;
        let forgotten = self.forgotten_prompts(sieve)?;
        // A torn line could be from any session.
        let mut plan = Plan { blanks_torn: true, ..Plan::default() };
        plan.stop_at(self.bytes.len() as u64);
        for line in &lines {
            if forgotten.contains(&line.bytes.start) || self.is_barred(sieve, line) {
                plan.blanked.insert(line.bytes.start, Depth::Folder);
            }
        }
        if let Some(ListSource { relatives, archived }) = source {
            self.add_by_transcripts(&mut plan, &lines, &relatives, &archived)?;
        }

        Ok(plan)
    }

    fn forgotten_prompts(&self, sieve: &Sieve) -> io::Result<HashSet<u64>> {
        let mut offsets = HashSet::new();
        for line in parse_history(self.agent, self.bytes)?.lines {
            let session = SessionKey::new(self.agent, line.session_id);
            let prompt = &line.prompt;
            if sieve.rule.turns.contains(&prompt.id)
                || sieve.rule.covers_prompt(&sieve.masker, &session, &prompt.text, prompt.at, Clock::Trusted)
            {
                offsets.extend(line.offsets);
            }
        }
        Ok(offsets)
    }

    fn is_barred(&self, sieve: &Sieve, line: &ListLine) -> bool {
        let session = SessionKey::new(self.agent, &line.session_id);
        let at = line.at.unwrap_or(0);
        sieve.bars_folder(&line.folder, at)
            || sieve.rule.has_emptied(&session, at)
            || (self.role == Role::Titles && sieve.rule.covers_title(&session, at))
            || (self.role == Role::History && sieve.rule.covers_typed(&session, at))
    }

    /// The archive remembers the verdicts: a line that it has whole was kept, and needs no transcript again.
    fn add_by_transcripts(
        &self,
        plan: &mut Plan,
        lines: &[ListLine],
        relatives: &Relatives<'_>,
        archived: &[u8],
    ) -> io::Result<()> {
        let archived: HashMap<u64, bool> = list_lines(self.agent, self.path, archived)?
            .iter()
            .map(|line| (line.bytes.start, is_blanked(&line.text)))
            .collect();
        let mut sessions: HashMap<&str, Option<Losses>> = HashMap::new();
        for line in lines {
            let was_blanked = archived.get(&line.bytes.start).copied();
            let is_settled = was_blanked == Some(false) && self.role == Role::History;
            if is_settled || line.is_bare_command || plan.blanked.contains_key(&line.bytes.start) {
                continue;
            }
            let losses = sessions.entry(&line.session_id).or_insert_with(|| relatives.session(&line.session_id));
            match self.fate(line, losses.as_ref(), was_blanked) {
                Fate::Keep => {}
                Fate::Blank => {
                    plan.blanked.insert(line.bytes.start, Depth::Folder);
                }
                Fate::Wait => {
                    plan.stop_at(line.bytes.start);
                    plan.is_waiting = true;
                    break;
                }
            }
        }
        Ok(())
    }

    /// `was_blanked` is `None` for a line that is not archived yet.
    fn fate(&self, line: &ListLine, losses: Option<&Losses>, was_blanked: Option<bool>) -> Fate {
        let names_folders = recall_agents::of(self.agent).lists().is_some_and(|lists| lists.names_folders());
        let is_young = line.at.is_some_and(|at| dates::now() - at < PROMPT_WRITTEN_WITHIN);
        match self.find(line, losses) {
            Finding::Kept => Fate::Keep,
            Finding::Barred => Fate::Blank,
            _ if was_blanked == Some(true) => Fate::Blank,
            _ if was_blanked == Some(false) => Fate::Keep,
            Finding::NoTranscript if names_folders => Fate::Keep,
            _ if is_young => Fate::Wait,
            // The session ended before it took the line up, so it was typed where that left off.
            Finding::Untold if losses.is_some_and(has_ended_in_kept_folder) => Fate::Keep,
            // Nothing says where it was typed. The agent still has it.
            _ => Fate::Blank,
        }
    }

    fn find(&self, line: &ListLine, losses: Option<&Losses>) -> Finding {
        let Some(losses) = losses else { return Finding::NoTranscript };
        if losses.is_whole {
            return Finding::Barred;
        }
        let at = line.at.unwrap_or(0);
        let is_title = self.role == Role::Titles;
        // A person can name a session long after its last record.
        let expects_later_record = !is_title || losses.is_cut_short;
        if losses.last_at < at && expects_later_record {
            return Finding::Untold;
        }

        let is_barred =
            if is_title { losses.taints_title(&line.text, line.at) } else { losses.covers_typed(&line.text, at) };
        if is_barred { Finding::Barred } else { Finding::Kept }
    }
}

fn has_ended_in_kept_folder(losses: &Losses) -> bool {
    let is_at_rest = dates::now() - losses.written_at >= PROMPT_WRITTEN_WITHIN;
    is_at_rest && !losses.is_cut_short && losses.last_at > 0 && !losses.covers_time(losses.last_at)
}
