//! Keeps out what was forgotten, and excluded projects. Every byte passes through here before it is compared with the
//! archive or written to it, and comes out at the same offset. What cannot be judged yet waits: the agent still has it.

mod blanking;
mod lists;
mod losses;
mod plan;
mod relatives;
mod transcript;

use std::{
    collections::HashMap,
    io::{self, BufReader, Read},
    sync::{Arc, Mutex, PoisonError},
};

use blanking::{Blanking, Spaces};
use lists::List;
use plan::Plan;
use recall_agents::{RecordShape, Role, Survey, role, survey};
use recall_archive::{ArchiveReader, FileKey, Rule};
use recall_config::{Locations, private::if_present};
use recall_model::{Agent, Millis};
use recall_secrets::Masker;
use recall_store::{Exclusions, library::Rows};
use relatives::{Known, Relatives};
use transcript::{Inherited, Judgement};

use crate::SourceFile;

pub(crate) use losses::Losses;

pub type Bytes = Box<dyn Read>;
type Opener<'a> = &'a dyn Fn() -> io::Result<Bytes>;

type Surveyor<'a> = &'a dyn Fn(Agent, &FileKey, Bytes) -> io::Result<Survey>;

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
        let relatives = Relatives::of(self, file).filter(|_| !self.exclusions.is_empty());
        relatives.map_or(Admission::Admitted, |relatives| relatives.admission())
    }

    pub fn admits(&self, file: &SourceFile) -> bool {
        self.admission(file) == Admission::Admitted
    }

    /// Whether part of a source was held back, for a reason that can pass without the file changing.
    pub fn is_waiting(&self, key: &FileKey) -> bool {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).contains_key(key)
    }

    /// The folder that part of a source is waiting for, because it could not be looked into.
    pub fn denied_folder(&self, key: &FileKey) -> Option<String> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).get(key)?.clone()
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
        self.sift(&file.key, Some(file), &|| file.open_raw(), surveyor)?.map_or_else(|| file.open_raw(), Ok)
    }

    /// For bytes that are complete, such as the archive's own.
    pub fn sifted(&self, key: &FileKey, open: Opener<'_>) -> io::Result<Bytes> {
        self.sift(key, None, open, &survey_alone)?.map_or_else(open, Ok)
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
        let holds_records = key.path().ends_with(".jsonl") || role(key).is_some_and(|(_, role)| role == Role::Titles);
        if !holds_records {
            return Ok(Some(Box::new(self.masker.reader(open()?))));
        }
        let plan = self.plan(key, source, open, surveyor)?;
        let mut archived = None;
        if let Some((archive, source)) = self.archive.as_ref().zip(source) {
            let length = archive.length(key)?;
            // A source that has shrunk starts a new generation, of which nothing is archived yet.
            let has_shrunk = (source.size as u64) < length && !crate::sources::is_compressed(&source.path);
            archived = Some(if has_shrunk { 0 } else { length });
            if plan.is_waiting {
                self.waiting
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(key.clone(), plan.denied_folder.clone());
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
        let Some((agent, role)) = role(key).filter(|_| takes_records) else { return Ok(Plan::default()) };
        let relatives = source.filter(|_| !self.exclusions.is_empty()).and_then(|file| Relatives::of(self, file));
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
                let source = relatives.map(|relatives| self.archived(key).map(|archived| (relatives, archived)));
                List { agent, role, path: key.path(), bytes: &bytes }.plan(self, source.transpose()?)
            }
            Role::Side => Ok(Plan::default()),
        }
    }

    fn archived(&self, key: &FileKey) -> io::Result<Vec<u8>> {
        let file = self.archive.as_ref().map(|archive| if_present(archive.read(key))).transpose()?.flatten();
        file.map_or(Ok(Vec::new()), |file| file.read_all())
    }
}

/// Whether `whole` begins with all of `start`.
pub fn starts_with(whole: &mut impl Read, start: &mut impl Read) -> io::Result<bool> {
    let (mut expected, mut found) = (Vec::new(), Vec::new());
    loop {
        let length = start.take(1 << 18).read_to_end(&mut expected)?;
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
