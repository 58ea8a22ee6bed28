//! Makes sightings of the lines in an agent's prompt history.

use std::{io::Read, path::Path};

use recall_agents::{History, HistoryLine, Paste, is_blanked, parse_history};
use recall_archive::{ArchiveReader, ByteReader, FileKey};
use recall_config::dates;
use recall_history::roots::short_hash;
use recall_model::{Agent, Millis, Prompt, SessionKey};
use recall_store::{
    Result,
    index::{FileRow, Sighting, SightingSource},
};

use super::{
    job::{HeadStart, Job, Worker},
    shortcut::{HistoryPlace, Place},
    timed::Timed,
};
use crate::{Sieve, SourceFile};

struct HistoryFile<'a> {
    agent: Agent,
    job: &'a Job,
    archive: &'a ArchiveReader,
    sieve: &'a Sieve,
}

/// The lines that the index may lack, with the account of the whole file.
struct NewLines {
    history: History,
    /// The latest time of any prompt in the file.
    latest: Millis,
}

impl Worker {
    /// Returns where its reading can go on.
    pub(super) fn history(
        &mut self,
        agent: Agent,
        job: &Job,
        head_start: HeadStart<'_>,
        input: &mut Timed<ByteReader>,
        row: &mut FileRow,
    ) -> Result<Option<Place>> {
        let NewLines { history, latest } = self.new_lines(agent, head_start, input)?;
        let place = HistoryPlace { offset: input.inner.length(), latest, account: history.account.clone() };

        let file = HistoryFile { agent, job, archive: &self.archive, sieve: &self.sieve };
        let shown = history.lines.into_iter().filter(|line| !is_blanked(&line.prompt.text));
        row.sightings = shown.map(|line| file.sighting(line)).collect();
        row.account = Some(history.account);
        Ok((!history.is_mid_line).then_some(Place::History(place)))
    }

    fn new_lines(
        &mut self,
        agent: Agent,
        head_start: HeadStart<'_>,
        input: &mut Timed<ByteReader>,
    ) -> Result<NewLines> {
        if let HeadStart::Shortcut(shortcut) = head_start
            && let Place::History(from) = shortcut.place
        {
            input.inner.move_to(from.offset..u64::MAX);
            let mut history = parse_history(agent, &mut *input)?;
            // A line's id depends on the earlier lines that have its time.
            if history.lines.iter().all(|line| line.prompt.at > from.latest) {
                self.report.files_resumed += 1;
                history.account += &from.account;
                let latest = latest_time(&history).unwrap_or(from.latest);
                return Ok(NewLines { history, latest });
            }
            input.inner.move_to(0..u64::MAX);
        }

        let mut history = parse_history(agent, input)?;
        let latest = latest_time(&history).unwrap_or(Millis::MIN);
        let known = self.runtime.block_on(self.index.history_ids())?;
        history.lines.retain(|line| !known.contains(&line.prompt.id));
        Ok(NewLines { history, latest })
    }
}

fn latest_time(history: &History) -> Option<Millis> {
    history.lines.iter().map(|line| line.prompt.at).max()
}

impl HistoryFile<'_> {
    fn sighting(&self, line: HistoryLine) -> Sighting {
        let mut prompt = line.prompt;
        for placeholder in line.pastes {
            let pasted = match placeholder.paste {
                Paste::Text(text) => Some(text),
                Paste::File(path) => self.pasted_file(&path),
            };
            if let Some(pasted) = pasted {
                prompt.text = prompt.text.replacen(&placeholder.text, &pasted, 1);
            }
        }

        let is_stray = line.session_id.is_empty();
        let session_id = if is_stray { stray_session_id(&prompt) } else { line.session_id };
        Sighting {
            source: SightingSource::History,
            session: SessionKey { agent: self.agent, session_id },
            is_stray,
            machine: self.job.key.machine().to_owned(),
            prompt,
            same_as: None,
        }
    }

    /// `None` if it cannot be read, in which case the prompt keeps its placeholder.
    fn pasted_file(&self, path: &str) -> Option<String> {
        let key = self.job.key.sibling(path)?;
        // The source comes first, since another thread may not have archived it yet.
        let bytes = self.read_source(&key, path).or_else(|| self.read_archived(&key))?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn read_source(&self, key: &FileKey, path: &str) -> Option<Vec<u8>> {
        let history = self.job.source.as_ref()?;
        let paste = SourceFile { key: key.clone(), path: history.path.with_file_name(path), ..*history };
        let mut bytes = Vec::new();
        self.sieve.open(&paste).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn read_archived(&self, key: &FileKey) -> Option<Vec<u8>> {
        let Ok(Some(file)) = self.archive.read_from_any_machine(key) else { return None };
        file.read_all().ok()
    }
}

/// Lines that name no session are grouped by day and folder.
fn stray_session_id(prompt: &Prompt) -> String {
    let time = dates::rfc3339(prompt.at);
    let day = &time[.."YYYY-MM-DD".len()];
    format!("history-{day}-{}", short_hash(Path::new(&prompt.cwd)))
}
