//! Judges the files that name no folder of their own, by the transcripts in their agent's folder.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use recall_agents::{FileRole, Files, Head, Placeholder, Purpose, Role, Survey, parse_history, role, survey};
use recall_archive::portable_path;
use recall_config::dates;
use recall_model::{Agent, HOUR, Millis, text::file_name};

use super::{
    Admission, Sieve, locked,
    losses::Losses,
    transcript::{Inherited, Judgement},
};
use crate::{
    SourceFile,
    sources::{NANOS_PER_MILLI, modified, open},
};

/// A transcript names its folder within its first few records.
const FIRST_LINES: usize = 200;
/// A transcript that has said nothing of a file by then never will.
const FILE_NAMED_WITHIN: Millis = HOUR;
/// A fork of a fork of a fork: longer chains than this are loops.
const MAX_ANCESTORS: usize = 16;

/// Transcripts by the session or subagent that each is named for.
type TranscriptsByName = HashMap<String, Vec<PathBuf>>;

/// What was read during one sweep.
#[derive(Default)]
pub struct Known {
    /// By agent's folder.
    transcripts: Mutex<HashMap<PathBuf, Arc<TranscriptsByName>>>,
    losses: Mutex<HashMap<PathBuf, Arc<Losses>>>,
    /// By `history.jsonl`, the pasted texts that its kept lines use.
    kept_pastes: Mutex<HashMap<PathBuf, Arc<BTreeSet<String>>>>,
}

/// The neighbours of one source.
pub struct Relatives<'a> {
    sieve: &'a Sieve,
    file: &'a SourceFile,
    agent: Agent,
    role: Role,
}

fn remembered<T>(known: &Mutex<HashMap<PathBuf, Arc<T>>>, path: &Path, find: impl FnOnce() -> T) -> Arc<T> {
    if let Some(found) = locked(known).get(path) {
        return Arc::clone(found);
    }
    let found = Arc::new(find());
    locked(known).insert(path.to_owned(), Arc::clone(&found));
    found
}

impl<'a> Relatives<'a> {
    pub fn of(sieve: &'a Sieve, file: &'a SourceFile) -> Option<Self> {
        role(&file.key).map(|FileRole { agent, role }| Self { sieve, file, agent, role })
    }

    pub fn admission(&self) -> Admission {
        let path = self.file.key.path();
        let owner = self.files().owner(path);
        match (self.role, owner) {
            (Role::Transcript, _) => self.transcript(&self.file.path),
            (Role::Side | Role::Titles, Some(session)) => self.side_file(session),
            (Role::Side, None) if let Some(list) = self.files().list_naming(path) => self.paste(list),
            _ => Admission::Admitted,
        }
    }

    fn transcript(&self, path: &Path) -> Admission {
        let head = self.head(path);
        if self.began_excluded(&head) {
            return Admission::Barred;
        }
        let Some(subagent) = &head.subagent_id else { return Admission::Admitted };
        let Some(caller) = self.session(&head.session_id) else { return Admission::Admitted };
        let started = head.first_at.unwrap_or(Millis::MAX);
        if caller.is_whole || caller.barred_names.contains(subagent) {
            Admission::Barred
        } else if caller.kept_names.contains(subagent) {
            Admission::Admitted
        } else if caller.last_at < started && !caller.is_delegating && self.is_young() {
            Admission::Waiting
        } else if caller.covers_time(started) {
            Admission::Barred
        } else {
            Admission::Admitted
        }
    }

    fn files(&self) -> &'static dyn Files {
        recall_agents::of(self.agent).files()
    }

    fn began_excluded(&self, head: &Head) -> bool {
        if !head.cwd.is_empty() {
            return self.sieve.exclusions.hold(&head.cwd);
        }
        // A name with dashes is ambiguous, so it is only the last resort.
        let dashed_project = self.files().dashed_project(self.file.key.path());
        dashed_project.is_some_and(|name| self.sieve.exclusions.hold_dashed(name))
    }

    fn side_file(&self, session: &str) -> Admission {
        let path = self.file.key.path();
        if let Some(name) = self.files().subagents_transcript(file_name(path)) {
            let transcript = self.file.path.with_file_name(name);
            if transcript.exists() {
                return self.transcript(&transcript);
            }
        }
        let Some(mut losses) = self.session(session) else {
            return if self.began_excluded(&Head::default()) { Admission::Barred } else { self.unclaimed(false) };
        };
        if losses.is_whole {
            return Admission::Barred;
        }
        if self.role == Role::Titles {
            return Admission::Admitted;
        }
        let has_losses = self.add_subagents_names(session, &mut losses);
        let names = self.files().side_names(path);
        if names.iter().any(|name| losses.barred_names.contains(*name)) {
            Admission::Barred
        } else if names.iter().any(|name| losses.kept_names.contains(*name)) {
            Admission::Admitted
        } else {
            self.unclaimed(has_losses)
        }
    }

    /// Returns whether the session or any of its subagents lost anything.
    fn add_subagents_names(&self, session: &str, losses: &mut Losses) -> bool {
        let mut has_losses = losses.first_at().is_some();
        let Some(subagents) = self.files().subagents_folder() else { return has_losses };
        let folder = self.file.path.ancestors().find(|folder| folder.ends_with(session)).unwrap_or(&self.file.path);
        for path in transcripts_under(&folder.join(subagents)) {
            let own = self.losses(&path, 0);
            let is_barred = self.transcript(&path) == Admission::Barred;
            has_losses |= is_barred || own.first_at().is_some();
            losses.barred_names.extend(own.barred_names.iter().cloned());
            let names = if is_barred { &mut losses.barred_names } else { &mut losses.kept_names };
            names.extend(own.kept_names.iter().cloned());
        }
        has_losses
    }

    /// For a side file that no record points to, as yet.
    fn unclaimed(&self, has_losses: bool) -> Admission {
        if self.is_young() {
            Admission::Waiting
        } else if has_losses {
            Admission::Barred
        } else {
            Admission::Admitted
        }
    }

    fn is_young(&self) -> bool {
        dates::now() - self.file.modified / NANOS_PER_MILLI < FILE_NAMED_WITHIN
    }

    /// A paste is kept once a kept line names it.
    fn paste(&self, list: &str) -> Admission {
        let path = self.root().join(list);
        // A list that cannot be read vouches for nothing.
        let kept =
            remembered(&self.sieve.known.kept_pastes, &path, || self.kept_pastes(list, &path).unwrap_or_default());
        if kept.contains(self.file.key.path()) { Admission::Admitted } else { self.unclaimed(true) }
    }

    fn kept_pastes(&self, list: &str, path: &Path) -> io::Result<BTreeSet<String>> {
        let key = self.file.key.sibling(list).ok_or(io::ErrorKind::NotFound)?;
        let history = SourceFile::new(key, path.to_owned(), &path.metadata()?);
        let lines = parse_history(self.agent, BufReader::new(self.sieve.open(&history)?))?.lines;

        let placeholders = lines.into_iter().flat_map(|line| line.pastes);
        Ok(placeholders.filter_map(Placeholder::into_file).collect())
    }

    /// What this transcript's parent, or the files that its summaries point into, lost.
    pub fn inherited(&self, survey: &Survey) -> Inherited {
        let mut inherited = self.ancestry(&survey.head, 0);
        let pointers = survey.entries.iter().filter_map(|entry| match &entry.purpose {
            Purpose::Summary { after: other } | Purpose::Title { of: other, .. } => other.as_ref(),
            _ => None,
        });
        let mut foreign: BTreeSet<&String> = pointers.collect();
        for id in survey.entries.iter().filter_map(|entry| entry.id.as_ref()) {
            foreign.remove(id);
        }
        if !foreign.is_empty()
            && let Some(folder) = self.file.path.parent()
        {
            for sibling in transcripts_under(folder).filter(|path| path.parent() == Some(folder)) {
                let losses = self.losses(&sibling, 0);
                let tainted = foreign.iter().copied().filter(|&id| losses.tainted_records.contains(id));
                inherited.tainted_records.extend(tainted.cloned());
            }
        }
        inherited
    }

    fn ancestry(&self, head: &Head, depth: usize) -> Inherited {
        let parent = if head.subagent_id.is_some() { Some(&head.session_id) } else { head.forked_from.as_ref() };
        let mut inherited = Inherited::default();
        if depth < MAX_ANCESTORS
            && let Some(parent) = parent
            && let Some(losses) = self.session_at_depth(parent, depth + 1)
        {
            inherited.tainted_from = losses.first_at();
        }
        inherited
    }

    /// Spares reading this transcript again for its relatives.
    pub fn remember(&self, judgement: &Judgement<'_>) {
        locked(&self.sieve.known.losses).insert(self.file.path.clone(), Arc::new(judgement.losses()));
    }

    /// `None` if the agent has no transcript of it.
    pub fn session(&self, session_id: &str) -> Option<Losses> {
        self.session_at_depth(session_id, 0)
    }

    fn session_at_depth(&self, session_id: &str, depth: usize) -> Option<Losses> {
        let root = self.root();
        let transcripts = remembered(&self.sieve.known.transcripts, &root, || self.list_transcripts(&root));
        let mut losses = Losses::default();
        for path in transcripts.get(session_id)? {
            if self.sieve.exclusions.hold(&self.head(path).cwd) {
                losses.is_whole = true;
            } else {
                losses.add(&self.losses(path, depth));
            }
            let written_at = path.metadata().map(|file| modified(&file) / NANOS_PER_MILLI);
            losses.written_at = losses.written_at.max(written_at.unwrap_or(Millis::MAX));
        }
        Some(losses)
    }

    fn losses(&self, path: &Path, depth: usize) -> Arc<Losses> {
        let read = || -> io::Result<Losses> {
            let survey = survey(self.agent, &portable_path(path), BufReader::new(open(path)?))?;
            Ok(Judgement::new(self.sieve, self.agent, &survey, &self.ancestry(&survey.head, depth)).losses())
        };
        // One that cannot be read reaches no time, so whatever depends on it waits.
        remembered(&self.sieve.known.losses, path, || read().unwrap_or_default())
    }

    fn head(&self, path: &Path) -> Head {
        let read = || -> io::Result<Head> {
            let mut input = BufReader::new(open(path)?);
            let mut start = Vec::new();
            let mut head = Head::default();
            // Most files tell in their first line.
            for lines in [1, 8, FIRST_LINES] {
                for _ in 0..lines {
                    input.by_ref().take(recall_agents::MAX_LINE_BYTES).read_until(b'\n', &mut start)?;
                }
                head = recall_agents::parse(self.agent, &portable_path(path), &start[..], &mut |_, _| {})?.head;
                if !head.cwd.is_empty() {
                    break;
                }
            }
            Ok(head)
        };
        read().unwrap_or_default()
    }

    /// The agent's folder. For a file that was imported by name, the folder that it lay in.
    fn root(&self) -> PathBuf {
        let is_imported = self.file.key.root() == recall_archive::IMPORTED;
        let levels = self.file.key.path().split('/').count().saturating_sub(if is_imported { 2 } else { 0 });
        self.file.path.ancestors().nth(levels.max(1)).unwrap_or(&self.file.path).to_owned()
    }

    fn list_transcripts(&self, root: &Path) -> TranscriptsByName {
        let entries: Vec<PathBuf> =
            self.files().entries().iter().map(|entry| root.join(entry)).filter(|path| path.is_dir()).collect();
        let is_bare_folder = entries.is_empty();
        let paths: Vec<PathBuf> = if is_bare_folder {
            recall_config::private::list(root).into_iter().flatten().filter(|path| is_records(path)).collect()
        } else {
            entries.iter().flat_map(|entry| transcripts_under(entry)).collect()
        };

        let mut transcripts = TranscriptsByName::new();
        for path in paths {
            let name = portable_path(&path);
            let name = name.trim_end_matches(".zst").trim_end_matches(".gz");
            // Given no bytes, the parser tells what the name alone says.
            let named = recall_agents::parse(self.agent, name, io::empty(), &mut |_, _| {}).unwrap_or_default().head;
            if named.subagent_id.is_none() {
                transcripts.entry(named.session_id).or_default().push(path);
            }
        }
        transcripts
    }
}

fn is_records(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().contains(".jsonl") && !recall_config::private::is_litter(name) && path.is_file()
}

fn transcripts_under(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| is_records(path))
}
