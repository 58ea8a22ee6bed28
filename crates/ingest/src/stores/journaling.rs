//! Brings one session's journal up to date.

use std::io::{self, Cursor, Read};

use recall_agents::journal::{Journal, Session, Untold};
use recall_archive::{Archive, FileKey, KeepError, Kept};
use recall_config::{dates, private::if_present};
use recall_store::Verdict;

use super::FoundStore;
use crate::Sieve;

/// What became of a session.
pub(crate) enum Journaled {
    /// Nothing was said in it, or it belongs to an excluded project.
    Left,
    /// It may belong to an excluded project, for this reason.
    Doubtful(String),
    Kept {
        /// `None` if there was nothing to add.
        added: Option<Kept>,
        /// Some of its records are still streaming.
        is_unsettled: bool,
    },
}

impl FoundStore {
    /// `trusted` is as for [`Archive::keep`].
    pub(crate) fn journal(
        &self,
        archive: &Archive,
        sieve: &Sieve,
        mut session: Session,
        trusted: Option<u64>,
    ) -> io::Result<Journaled> {
        if !session.has_conversation() {
            return Ok(Journaled::Left);
        }
        let key = self.journal_key(archive, &session.id);
        let held = held_bytes(archive, &key)?;
        let journal = Journal::read(&held);
        self.prepare(&mut session, &journal, sieve);
        if let Some(refusal) = refusal(sieve, &session) {
            return Ok(refusal);
        }

        let draft = session.draft(&journal, dates::now());
        let sifted = sifted(sieve, &key, &draft.text)?;
        let additions = journal.additions(&draft, &sifted);
        let added = match additions.as_bytes() {
            [] => None,
            additions => Some(keep(archive, &key, [&held, additions], trusted)?),
        };
        Ok(Journaled::Kept { added, is_unsettled: draft.is_unsettled })
    }

    /// Writes a damaged journal's lost bytes again, if the session's draft starts with all that it held.
    pub(crate) fn mend(&self, archive: &Archive, sieve: &Sieve, mut session: Session) -> io::Result<()> {
        let key = self.journal_key(archive, &session.id);
        let held = held_bytes(archive, &key)?;
        let journal = Journal::read(&held);
        self.prepare(&mut session, &journal, sieve);
        if refusal(sieve, &session).is_some() {
            return Ok(());
        }

        let draft = session.draft(&journal, dates::now());
        let whole = Journal::default().additions(&draft, &sifted(sieve, &key, &draft.text)?);
        if archive.is_start_of(&key, whole.as_bytes())? {
            keep(archive, &key, [whole.as_bytes(), &[]], Some(0))?;
        }
        Ok(())
    }

    fn prepare(&self, session: &mut Session, held: &Journal<'_>, sieve: &Sieve) {
        session.inherit(held);
        session.updated_at.get_or_insert(self.modified);
        if !sieve.exclusions().is_empty() {
            session.drop_loose_title();
        }
    }

    /// Journals all of its sessions, which needs no database of Recall's.
    pub(crate) fn journal_all(&self, archive: &Archive, sieve: &Sieve) -> io::Result<()> {
        self.each_session_for(archive, &mut |session| match self.journal(archive, sieve, session, None)? {
            Journaled::Kept { added: Some(_), .. } => archive.mark_ahead_of_index(),
            _ => Ok(()),
        })
    }
}

/// Whatever is damaged reads as blank lines, so the records that stood there are appended again.
fn held_bytes(archive: &Archive, key: &FileKey) -> io::Result<Vec<u8>> {
    if_present(archive.read(key))?.map_or(Ok(Vec::new()), |file| file.read_all())
}

/// `None` if the session may be kept. The sieve then judges it turn by turn.
fn refusal(sieve: &Sieve, session: &Session) -> Option<Journaled> {
    let exclusions = sieve.exclusions();
    if exclusions.is_empty() {
        return None;
    }
    let is_excluded_by_name = matches!(&session.untold, Some(Untold::Dashed(name)) if exclusions.hold_dashed(name));
    if is_excluded_by_name
        || [&session.folder].into_iter().chain(&session.other_folders).any(|folder| exclusions.hold(folder))
    {
        return Some(Journaled::Left);
    }
    if session.untold == Some(Untold::Wholly) {
        return Some(Journaled::Doubtful(
            "its folder is not known. Add that to `project_folders` in config.toml".to_owned(),
        ));
    }
    let denied = session.folders().into_iter().find(|folder| exclusions.judge(folder) == Verdict::Unknown)?;
    Some(Journaled::Doubtful(format!("{denied} cannot be read")))
}

fn sifted(sieve: &Sieve, key: &FileKey, draft: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(draft.len());
    sieve.sifted(key, &|| Ok(Box::new(Cursor::new(draft.to_owned()))))?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn keep(archive: &Archive, key: &FileKey, [start, rest]: [&[u8]; 2], trusted: Option<u64>) -> io::Result<Kept> {
    archive
        .keep(key, || Ok(start.chain(rest)), trusted)
        .map_err(|(KeepError::Source(error) | KeepError::Archive(error))| error)
}
