//! Makes sightings of the lines in an agent's prompt history.

use std::{io::Read, path::Path};

use recall_agents::{HistoryLine, Paste};
use recall_archive::{ArchiveReader, FileKey};
use recall_config::dates;
use recall_history::roots::short_hash;
use recall_model::{Agent, Prompt, SessionKey};
use recall_store::index::{Sighting, SightingSource};

use super::job::Job;
use crate::{Sieve, SourceFile};

pub struct HistoryFile<'a> {
    pub agent: Agent,
    pub job: &'a Job,
    pub archive: &'a ArchiveReader,
    pub sieve: &'a Sieve,
}

impl HistoryFile<'_> {
    pub fn sighting(&self, line: HistoryLine) -> Sighting {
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
