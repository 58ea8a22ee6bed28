//! Puts an archived session back where its agent looks for it.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use recall_agents::{AgentFolders, Destination, Resume};
use recall_archive::FileKey;
use recall_config::{Config, Folder, Locations, durable, private};
use recall_history::{
    Verbatim,
    roots::{Root, roots},
};
use recall_model::{Agent, Filter, Millis, SessionKey};
use recall_store::{Error, Page, Reader, Result, SessionFile, Store};

use crate::{Outgoing, Sieve, SourceFile, backup::is_sound, revive, sieve::starts_with};

/// A fork of a fork of a fork: longer chains than this are loops.
const MAX_ANCESTORS: usize = 64;

#[derive(Debug)]
pub struct Restoration {
    /// Resumes the session, when run in `cwd` with `profile`.
    pub agent_command: Vec<String>,
    /// Set if the agent, started from here, would use another folder than the session's.
    pub profile: Option<Profile>,
    pub cwd: PathBuf,
    /// The session's own folder, if that is not on this machine and nothing else was named.
    pub missing_folder: Option<String>,
    files: BTreeMap<PathBuf, FileKey>,
    /// Set in place of `files`, for a session that its agent has lost and that is kept in a journal.
    journal: Option<FileKey>,
}

/// An agent's own importer, which has yet to be run.
pub struct Import {
    /// It takes one more word, the path of a file with `content`.
    pub command: Vec<String>,
    pub content: String,
}

/// What [`Restoration::carry_out`] did, and what is left to do.
#[derive(Default)]
pub struct Restored {
    /// The files that it wrote or completed.
    pub files: Vec<PathBuf>,
    pub import: Option<Import>,
}

/// The variable that leads an agent to one of its folders, each of which has its own sign-in.
#[derive(Debug)]
pub struct Profile {
    pub variable: &'static str,
    /// `None` for the usual folder, which the agent uses when the variable is not set.
    pub folder: Option<PathBuf>,
}

impl Restoration {
    /// The whole command, with its profile.
    pub fn command(&self) -> Vec<String> {
        let setting = match &self.profile {
            None => Vec::new(),
            Some(Profile { variable, folder: None }) => vec!["env".to_owned(), "-u".to_owned(), (*variable).to_owned()],
            Some(Profile { variable, folder: Some(folder) }) => {
                vec!["env".to_owned(), format!("{variable}={}", folder.display())]
            }
        };
        [setting, self.agent_command.clone()].concat()
    }

    /// Changes nothing. `cwd` is the folder to resume in, if not the session's own.
    pub async fn plan(history: &Verbatim, config: &Config, session: &SessionKey, cwd: Option<&Path>) -> Result<Self> {
        let session_id = session.session_id.as_str();
        let mut transcripts = history.session_files(session).await?;
        transcripts.retain(|file| !file.is_superseded);
        let main = transcripts.iter().filter(|file| !file.is_subagent).max_by_key(|file| rank(file));
        let main = main.ok_or_else(|| never_archived(session_id))?;
        let agent = main.file.agent().ok_or_else(|| never_archived(session_id))?;
        refuse_odd_id(session_id)?;
        let Some(resume) = recall_agents::of(agent).resume() else {
            return Self::plan_from_journal(history, config, session, &transcripts, cwd).await;
        };

        let is_filed_under = |cwd: &str| resume.is_filed_under(main.file.path(), cwd);
        let WorkingFolder { cwd, missing_folder } =
            working_folder(history, &is_filed_under, session, main, cwd).await?;
        let own_root = roots(&history.locations, config).into_iter().find(|root| root.name == main.file.root());
        let root = profile_folder(history, resume, agent, &main.file, own_root.as_ref())?;
        let profile = profile(&history.locations, agent, &root);
        let flat_root = own_root.filter(|root| root.is_flat && root.path.is_dir());
        let destination = Destination {
            home: &root,
            flat_folder: flat_root.as_ref().map(|root| root.path.as_path()),
            cwd: &cwd.to_string_lossy(),
            has_moved: cwd != Path::new(&main.cwd),
            transcript: &main.file,
            copies: transcripts.iter().map(|copy| &copy.file).collect(),
        };

        let mut wanted = related(history, resume, agent, session_id, transcripts.clone()).await?;
        wanted.sort_by_key(rank);
        // Of those that go to the same place, the last one stays.
        let mut files = BTreeMap::new();
        for key in side_files(history, session, &main.file)? {
            files.insert(resume.place(&key, &destination), key);
        }
        for file in wanted {
            files.insert(resume.place(&file.file, &destination), file.file);
        }

        let agent_command = resume.command(session_id, &destination);
        Ok(Self { agent_command, profile, cwd, missing_folder, files, journal: None })
    }

    async fn plan_from_journal(
        history: &Verbatim,
        config: &Config,
        session: &SessionKey,
        journals: &[SessionFile],
        cwd: Option<&Path>,
    ) -> Result<Self> {
        let main = journals.iter().max_by_key(|file| rank(file)).ok_or_else(|| never_archived(&session.session_id))?;
        let WorkingFolder { cwd, missing_folder } = working_folder(history, &|_| false, session, main, cwd).await?;
        let plan = revive::plan(history, config, session, journals, main, &cwd).await?;
        let journal = plan.is_lost.then(|| main.file.clone());
        Ok(Self { agent_command: plan.command, profile: None, cwd, missing_folder, files: BTreeMap::new(), journal })
    }

    /// If any file is already there with other content, it writes none.
    pub async fn carry_out(&self, store: &Store, session: &SessionKey) -> Result<Restored> {
        let outgoing = Outgoing::load(store).await?;
        if let Some(journal) = &self.journal {
            return revive::carry_out(store, &outgoing, session, journal, &self.cwd);
        }
        let sieve = Sieve::load(&store.locations)?;
        let mut files = Vec::new();
        for (path, key) in self.files.iter().filter(|(_, key)| !outgoing.withholds(key)) {
            let presence = presence(store, &sieve, path, key)?;
            if presence != Presence::Whole && !is_sound(&store.archive, key) {
                return Err(Error::refused(
                    format!("{} is damaged", store.archive.path(key).display()),
                    "`recall export` gives the parts that can be read.",
                ));
            }
            files.push((path, key, presence));
        }

        let mut written = Vec::new();
        for (path, key, presence) in files {
            let archived = || outgoing.open(&store.archive, key);
            let to_append = || fs_err::OpenOptions::new().append(true).open(path);
            match presence {
                Presence::Missing => private::create_with(path, |draft| io::copy(&mut archived()?, draft).map(drop))?,
                Presence::Start { length } => {
                    let mut rest = archived()?;
                    io::copy(&mut rest.by_ref().take(length), &mut io::sink())?;
                    let mut file = to_append()?;
                    io::copy(&mut rest, &mut file)?;
                    durable::flush(file.file())?;
                }
                Presence::Whole => {
                    // An agent's own cleanup goes by this time alone.
                    to_append()?.file().set_modified(SystemTime::now())?;
                    continue;
                }
            }
            written.push(path.clone());
        }
        Ok(Restored { files: written, import: None })
    }
}

fn never_archived(session_id: &str) -> Error {
    Error::refused(
        format!("no transcript of {session_id} was ever archived"),
        "`recall export` gives what is known of it.",
    )
}

/// It must be safe in a command and in a path.
fn refuse_odd_id(session_id: &str) -> Result<()> {
    if session_id.starts_with(['-', '.']) || session_id.contains(['/', '\\']) || session_id.contains(char::is_control) {
        let problem = format!("{session_id:?} is not an id that an agent would give");
        return Err(Error::refused(problem, "`recall export` gives its text."));
    }
    Ok(())
}

/// How much of an archived file its agent has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Missing,
    /// The session went on elsewhere.
    Start {
        length: u64,
    },
    /// Or more: a file that has gone on from the archived one is the same session, only fuller.
    Whole,
}

fn presence(store: &Store, sieve: &Sieve, path: &Path, key: &FileKey) -> Result<Presence> {
    if path.symlink_metadata().is_err() {
        return Ok(Presence::Missing);
    }
    let there = SourceFile::new(key.clone(), path.to_owned(), &fs_err::metadata(path)?);
    let archived = || store.archive.read(key).map(|file| file.whole_reader());
    if starts_with(&mut sieve.open(&there)?, &mut archived()?)?
        || starts_with(&mut there.open_raw()?, &mut archived()?)?
    {
        return Ok(Presence::Whole);
    }
    let mut sifted = sieve.sifted(key, &|| there.open_raw())?;
    if starts_with(&mut archived()?, &mut sifted)? || starts_with(&mut archived()?, &mut there.open_raw()?)? {
        return Ok(Presence::Start { length: there.size as u64 });
    }
    Err(Error::refused(
        format!("{} is already there, and differs from the archived file", path.display()),
        "Move it away, then try again. Nothing was written.",
    ))
}

/// The agent's folder that a session goes back to: the one that it came from.
fn profile_folder(
    reader: &Reader,
    resume: &dyn Resume,
    agent: Agent,
    main: &FileKey,
    own_root: Option<&Root>,
) -> Result<PathBuf> {
    let active = reader.locations.active_folder(agent).unwrap_or_default();
    let is_anothers_usual_folder = main.root() == agent.key() && !reader.archive.is_own(main.machine());
    if main.root() == recall_archive::IMPORTED || is_anothers_usual_folder {
        return Ok(active);
    }
    match own_root {
        Some(root) if root.is_flat || root.is_abandoned => Ok(active),
        Some(root) => Ok(root.path.clone()),
        // A variable is the person's own choice.
        None if !resume.needs_own_home() || reader.locations.moved_folder(agent).is_some() => Ok(active),
        None => Err(Error::refused(
            format!("this session came from another of {agent}'s folders, which is not known here"),
            format!(
                "Set {} to the folder that it should go to, then try again.",
                recall_agents::of(agent).home_variable().unwrap_or_default()
            ),
        )),
    }
}

fn profile(locations: &Locations, agent: Agent, folder: &Path) -> Option<Profile> {
    let is_same_as = |other: Option<PathBuf>| other.is_some_and(|other| Folder::at(other).is(&Folder::at(folder)));
    if is_same_as(locations.active_folder(agent)) {
        return None;
    }
    let named = if is_same_as(locations.usual_folder(agent)) { None } else { Some(folder.to_owned()) };
    Some(Profile { variable: recall_agents::of(agent).home_variable()?, folder: named })
}

/// Of several copies of a file, the one that ended last is restored, and of those the fullest.
fn rank(file: &SessionFile) -> (Millis, i64, bool) {
    (file.last_at, file.length, file.file.generation().is_none())
}

/// The folder to resume in.
struct WorkingFolder {
    cwd: PathBuf,
    /// The session's own, if that had to be given up.
    missing_folder: Option<String>,
}

async fn working_folder(
    history: &Verbatim,
    is_filed_under: &(dyn Fn(&str) -> bool + Sync),
    session: &SessionKey,
    main: &SessionFile,
    asked: Option<&Path>,
) -> Result<WorkingFolder> {
    if let Some(asked) = asked {
        return match dunce::canonicalize(asked) {
            Ok(cwd) if cwd.is_dir() => Ok(WorkingFolder { cwd, missing_folder: None }),
            _ => {
                Err(Error::refused(format!("{} is not a folder", asked.display()), "Give --cwd a folder that exists."))
            }
        };
    }

    // The project is only one more place to try.
    let project = history.session(session).await.map(|session| session.project).unwrap_or_default();
    // Once resumed elsewhere, the latest copy may be filed under that folder, and found only from there.
    let turns = history.turns(&Filter::of_session(session), Page::ALL).await?;
    let mut places: Vec<String> = turns.into_iter().map(|turn| turn.cwd).collect();
    places.retain(|cwd| is_filed_under(cwd));
    places.extend([main.cwd.clone(), project.clone()]);
    places.extend(history.paths_of(&project).await?);

    match places.into_iter().map(PathBuf::from).find(|place| place.is_dir()) {
        Some(cwd) => Ok(WorkingFolder { cwd, missing_folder: None }),
        None => Ok(WorkingFolder { cwd: std::env::current_dir()?, missing_folder: Some(main.cwd.clone()) }),
    }
}

/// `files`, and those of the session's ancestors if the agent needs them.
async fn related(
    reader: &Reader,
    resume: &dyn Resume,
    agent: Agent,
    session_id: &str,
    mut files: Vec<SessionFile>,
) -> Result<Vec<SessionFile>> {
    let mut sessions = vec![session_id.to_owned()];
    while resume.needs_ancestors() && sessions.len() < MAX_ANCESTORS {
        let Some(parent) = unvisited_parent(&files, &sessions) else { break };
        let parents_files = reader.session_files(&SessionKey::new(agent, &parent)).await?;
        files.extend(parents_files.into_iter().filter(|file| !file.is_subagent));
        sessions.push(parent);
    }
    Ok(files)
}

fn unvisited_parent(files: &[SessionFile], visited: &[String]) -> Option<String> {
    let mut parents = files.iter().filter(|file| !file.is_subagent).filter_map(|file| file.forked_from.clone());
    parents.find(|parent| !visited.contains(parent))
}

/// From every machine that the session was on. Those beside `main` come last, and so outrank the others.
fn side_files(reader: &Reader, session: &SessionKey, main: &FileKey) -> io::Result<Vec<FileKey>> {
    let mut keys = reader.archive.file_keys()?;
    keys.retain(|key| recall_agents::owner(key).as_ref() == Some(session));
    keys.retain(|key| !is_earlier_generation(key));
    keys.sort_by_key(|key| key.machine() == main.machine());
    Ok(keys)
}

/// [`FileKey::generation`] knows only those of JSON files. For any other side file, the number stays in its path.
fn is_earlier_generation(key: &FileKey) -> bool {
    let ends_in_number = key.path().rsplit_once('.').is_some_and(|(_, end)| end.parse::<u32>().is_ok());
    key.generation().is_some() || ends_in_number
}
