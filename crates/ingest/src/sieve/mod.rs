//! The sieve: the filter between an agent's files and the archive, which keeps out what was forgotten, and excluded
//! projects. Such content is called *barred*, and a file that has been through the sieve is *sifted*.
//!
//! Every byte passes through here before it is compared with the archive or written to it, and comes out at the same
//! offset: barred words are overwritten, never cut out. What cannot be judged yet waits: the agent still has it.
//!
//! A file goes through three steps:
//!
//! 1. `relatives` decides its [`Admission`]: whether any of it may be kept.
//! 2. `transcript` or `lists` makes a `Plan` of the records that lose their words.
//! 3. `blanking` follows the plan as the file is read, and masks forgotten texts wherever they stand.

mod blanking;
mod lists;
mod losses;
mod plan;
mod relatives;
mod transcript;

use std::{
    collections::HashMap,
    io::{self, BufReader, Read},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use blanking::{Blanking, Spaces};
use lists::{List, ListSource};
use plan::Plan;
use recall_agents::{FileRole, RecordShape, Role, Survey, role, survey};
use recall_archive::{ArchiveReader, FileKey, Rule};
use recall_config::{Locations, private::if_present};
use recall_model::{Agent, Millis};
use recall_secrets::Masker;
use recall_store::{Exclusions, library::Rows};
use relatives::{Known, Relatives};
use transcript::{Inherited, Judgement};

use crate::{SourceFile, sources::is_compressed};

pub(crate) use losses::Losses;

pub type Bytes = Box<dyn Read>;

/// Reads a file from its start, as often as it is called.
type Opener<'a> = &'a dyn Fn() -> io::Result<Bytes>;

/// Parses a transcript into the list of records that the sieve judges.
type Surveyor<'a> = &'a dyn Fn(Agent, &FileKey, Bytes) -> io::Result<Survey>;

/// Takes what was forgotten, and excluded projects, out of the files that are read through it.
///
/// Make one for each sweep: it remembers what it has read of the agents' files.
#[derive(Default)]
pub struct Sieve {
    rule: Rule,
    masker: Masker,
    exclusions: Arc<Exclusions>,
    /// Set if sources are read into this archive.
    archive: Option<ArchiveReader>,
    known: Known,
    /// The sources of which a part is waiting, each with the folder that could not be looked into, if that is why.
    waiting: Mutex<HashMap<FileKey, Option<String>>>,
}

/// Whether any of a file may be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Admitted,
    Barred,
    /// The record that would tell has yet to be written.
    Waiting,
}

impl Sieve {
    /// For reading sources into the archive.
    pub fn load(locations: &Locations) -> io::Result<Self> {
        let exclusions = Exclusions::load(locations);
        exclusions.remember(locations)?;
        let archive = Some(ArchiveReader::open(&locations.data)?);
        Ok(Self { exclusions: Arc::new(exclusions), archive, ..Self::of(Rule::load(&locations.data)?) })
    }

    /// One that excludes nothing.
    pub fn of(rule: Rule) -> Self {
        Self { masker: rule.masker(), rule, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.masker.is_empty() && !self.rule.takes_records() && self.rule.files.is_empty() && self.exclusions.is_empty()
    }

    pub fn masker(&self) -> &Masker {
        &self.masker
    }

    pub fn exclusions(&self) -> &Exclusions {
        &self.exclusions
    }

    pub fn has_forgotten(&self, turn: &recall_model::TurnId) -> bool {
        self.rule.turns.contains(turn)
    }

    pub fn excludes(&self, folder: &str) -> bool {
        self.exclusions.hold(folder)
    }

    fn bars_folder(&self, folder: &str, at: Millis) -> bool {
        self.excludes(folder) || self.rule.covers_folder(folder, at)
    }

    pub fn admission(&self, file: &SourceFile) -> Admission {
        match self.relatives(file) {
            Some(relatives) => relatives.admission(),
            None => Admission::Admitted,
        }
    }

    /// `None` if nothing is excluded, since only exclusions make one file depend on another.
    fn relatives<'a>(&'a self, file: &'a SourceFile) -> Option<Relatives<'a>> {
        if self.exclusions.is_empty() { None } else { Relatives::of(self, file) }
    }

    pub fn admits(&self, file: &SourceFile) -> bool {
        self.admission(file) == Admission::Admitted
    }

    /// Whether part of a source was held back, for a reason that can pass without the file changing.
    pub fn is_waiting(&self, key: &FileKey) -> bool {
        locked(&self.waiting).contains_key(key)
    }

    /// The folder that part of a source is waiting for, because it could not be looked into.
    pub fn denied_folder(&self, key: &FileKey) -> Option<String> {
        locked(&self.waiting).get(key)?.clone()
    }

    /// Returns whether anything in them was forgotten.
    pub fn rows(&self, rows: &mut Rows) -> bool {
        rows.prompts.retain(|prompt| !self.excludes(&prompt.cwd));
        rows.forget(&self.rule, &self.masker)
    }

    pub fn open(&self, file: &SourceFile) -> io::Result<Bytes> {
        self.open_surveying(file, &survey_alone)
    }

    /// If the file is a transcript that has to be judged, `surveyor` is what parses it.
    pub(crate) fn open_surveying(&self, file: &SourceFile, surveyor: Surveyor<'_>) -> io::Result<Bytes> {
        match self.sift(&file.key, Some(file), &|| file.open_raw(), surveyor)? {
            Some(sifted) => Ok(sifted),
            None => file.open_raw(),
        }
    }

    /// For bytes that are complete, such as the archive's own.
    pub fn sifted(&self, key: &FileKey, open: Opener<'_>) -> io::Result<Bytes> {
        match self.sift(key, None, open, &survey_alone)? {
            Some(sifted) => Ok(sifted),
            None => open(),
        }
    }

    /// What `open` gives, sifted. `None` if that would change nothing.
    pub fn changed(&self, key: &FileKey, open: Opener<'_>) -> io::Result<Option<Bytes>> {
        let Some(mut sifted) = self.sift(key, None, open, &survey_alone)? else { return Ok(None) };
        if starts_with(&mut open()?, &mut sifted)? { Ok(None) } else { self.sift(key, None, open, &survey_alone) }
    }

    /// What a transcript would lose.
    pub(crate) fn losses(&self, agent: Agent, survey: &Survey) -> Losses {
        Judgement::new(self, agent, survey, &Inherited::default()).losses()
    }

    /// `None` if no rule could apply.
    fn sift(
        &self,
        key: &FileKey,
        source: Option<&SourceFile>,
        open: Opener<'_>,
        surveyor: Surveyor<'_>,
    ) -> io::Result<Option<Bytes>> {
        if self.is_empty() {
            return Ok(None);
        }
        if self.rule.covers_file(key.path()) {
            return Ok(Some(Box::new(Spaces(open()?))));
        }
        let holds_records = key.path().ends_with(".jsonl") || role(key).is_some_and(|file| file.role == Role::Titles);
        if !holds_records && self.masker.is_empty() {
            return Ok(None);
        }
        if !holds_records {
            return Ok(Some(Box::new(self.masker.reader(open()?))));
        }
        let plan = self.plan(key, source, open, surveyor)?;
        // A source may still have an end to hold back, and an exclusion also blanks torn records that no plan names.
        let is_untouched = plan.blanks_nothing() && self.masker.is_empty() && self.exclusions.is_empty();
        if is_untouched && source.is_none() {
            return Ok(None);
        }
        let mut archived = None;
        if let Some(archive) = &self.archive
            && let Some(source) = source
        {
            let length = archive.length(key)?;
            // A source that has shrunk starts a new generation, of which nothing is archived yet.
            let has_shrunk = (source.size as u64) < length && !is_compressed(&source.path);
            archived = Some(if has_shrunk { 0 } else { length });
            if plan.is_waiting {
                locked(&self.waiting).insert(key.clone(), plan.denied_folder.clone());
            }
        }

        let exclusions = Arc::clone(&self.exclusions);
        let is_excluded = Box::new(move |folder: &str| exclusions.hold(folder));
        let shape = key.agent().map_or(&RecordShape::COMMON, |agent| recall_agents::of(agent).shape());
        Ok(Some(Box::new(Blanking::new(open()?, plan, shape, self.masker.clone(), archived, is_excluded))))
    }

    fn plan(
        &self,
        key: &FileKey,
        source: Option<&SourceFile>,
        open: Opener<'_>,
        surveyor: Surveyor<'_>,
    ) -> io::Result<Plan> {
        let takes_records = self.rule.takes_records() || !self.exclusions.is_empty();
        if !takes_records {
            return Ok(Plan::default());
        }
        let Some(FileRole { agent, role }) = role(key) else { return Ok(Plan::default()) };
        let relatives = source.and_then(|file| self.relatives(file));
        match role {
            Role::Transcript => {
                let survey = surveyor(agent, key, open()?)?;
                let inherited = relatives.as_ref().map(|relatives| relatives.inherited(&survey)).unwrap_or_default();
                let judgement = Judgement::new(self, agent, &survey, &inherited);
                if let Some(relatives) = relatives {
                    relatives.remember(&judgement);
                }
                Ok(judgement.plan())
            }
            Role::History | Role::Titles => {
                let mut bytes = Vec::new();
                open()?.read_to_end(&mut bytes)?;
                let source = match relatives {
                    Some(relatives) => Some(ListSource { relatives, archived: self.archived(key)? }),
                    None => None,
                };
                List { agent, role, path: key.path(), bytes: &bytes }.plan(self, source)
            }
            Role::Side => Ok(Plan::default()),
        }
    }

    /// Empty if nothing of the file is archived yet.
    fn archived(&self, key: &FileKey) -> io::Result<Vec<u8>> {
        let Some(archive) = &self.archive else { return Ok(Vec::new()) };
        match if_present(archive.read(key))? {
            Some(file) => file.read_all(),
            None => Ok(Vec::new()),
        }
    }
}

/// Whether `whole` begins with all of `start`.
pub fn starts_with(whole: &mut impl Read, start: &mut impl Read) -> io::Result<bool> {
    const CHUNK_BYTES: u64 = 1 << 18;
    let mut expected = Vec::new();
    let mut found = Vec::new();
    loop {
        let length = start.take(CHUNK_BYTES).read_to_end(&mut expected)?;
        whole.take(length as u64).read_to_end(&mut found)?;
        if length == 0 || expected != found {
            return Ok(length == 0);
        }
        expected.clear();
        found.clear();
    }
}

pub(crate) fn survey_alone(agent: Agent, key: &FileKey, bytes: Bytes) -> io::Result<Survey> {
    survey(agent, key.path(), BufReader::new(bytes))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
