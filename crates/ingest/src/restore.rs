//! Puts an archived session back where its agent looks for it.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
    time::SystemTime,
};

use recall_agents::claude_folder;
use recall_archive::FileKey;
use recall_config::{Config, Locations, durable, private};
use recall_history::roots::{Root, roots};
use recall_model::{Agent, Filter, Millis, SessionKey, text::file_name};
use recall_store::{Error, Page, Result, SessionFile, Store, Verbatim};

use crate::{Outgoing, Sieve, SourceFile, sieve::starts_with};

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
    pub async fn plan(store: &Verbatim, config: &Config, session: &SessionKey, cwd: Option<&Path>) -> Result<Self> {
        let session_id = session.session_id.as_str();
        let transcripts = store.session_files(session).await?;
        let main = transcripts.iter().filter(|file| !file.is_subagent).max_by_key(|file| rank(file));
        let (main, agent) = main.and_then(|main| Some((main, main.file.agent()?))).ok_or_else(|| {
            Error::refused(
                format!("no transcript of {session_id} was ever archived"),
                "`recall export` gives what is known of it.",
            )
        })?;
        if session_id.starts_with('-') || session_id.contains(['/', '\\']) || session_id.contains(char::is_control) {
            return Err(Error::refused(
                format!("{session_id:?} is not an id that an agent would give"),
                "`recall export` gives its text.",
            ));
        }
        let (cwd, missing_folder) = folder(store, session, main, cwd).await?;
        let own_root = roots(&store.locations, config).into_iter().find(|root| root.name == main.file.root());
        let root = profile_folder(store, agent, &main.file, own_root.as_ref())?;
        let profile = profile(&store.locations, agent, &root);
        let own_name = claude_folder(&cwd.to_string_lossy());
        let place = Place {
            has_copy_here: transcripts.iter().any(|copy| copy.file.path().split('/').nth(1) == Some(&own_name)),
            agent,
            root,
            own_root: own_root.filter(|root| root.is_flat && root.path.is_dir()),
            folder: cwd.to_string_lossy().into_owned(),
            has_moved: cwd != Path::new(&main.cwd),
        };
        let main_path = place.of(main.file.path(), &main.file);
        let mut wanted = related(store, agent, session_id, transcripts.clone()).await?;
        wanted.sort_by_key(rank);
        let mut files: BTreeMap<_, _> = side_files(store, session, &main.file)?
            .into_iter()
            .map(|key| (place.of(main.file.path(), &key), key))
            .collect();
        files.extend(wanted.into_iter().map(|file| (place.of(main.file.path(), &file.file), file.file)));
        Ok(Self { agent_command: place.command(session_id, &main_path), profile, cwd, missing_folder, files })
    }

    /// Returns the files that it wrote or completed. If any is already there with other content, it writes none.
    pub async fn carry_out(&self, store: &Store) -> Result<Vec<PathBuf>> {
        let outgoing = Outgoing::load(store).await?;
        let sieve = Sieve::load(&store.locations)?;
        let mut files = Vec::new();
        for (path, key) in self.files.iter().filter(|(_, key)| !outgoing.withholds(key)) {
            let presence = presence(store, &sieve, path, key)?;
            let is_sound = || store.archive.verify(key).is_ok_and(|(_, damage)| damage.is_none());
            if presence != Presence::Whole && !is_sound() {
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
                    // Claude Code's cleanup goes by this time alone.
                    to_append()?.file().set_modified(SystemTime::now())?;
                    continue;
                }
            }
            written.push(path.clone());
        }
        Ok(written)
    }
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
    let archived = || store.archive.read(key).map(|file| file.reader(0..u64::MAX, None));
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
fn profile_folder(store: &Store, agent: Agent, main: &FileKey, own_root: Option<&Root>) -> Result<PathBuf> {
    let active = store.locations.active_folder(agent);
    let is_anothers_usual_folder = main.root() == agent.key() && !store.archive.is_own(main.machine());
    match own_root {
        _ if main.root() == recall_archive::IMPORTED || is_anothers_usual_folder => Ok(active),
        Some(root) if root.is_flat => Ok(active),
        Some(root) => Ok(root.path.clone()),
        // A pi session needs no sign-in of its own, and a variable is the person's own choice.
        None if agent == Agent::Pi || store.locations.moved_agents.contains_key(&agent) => Ok(active),
        None => Err(Error::refused(
            format!("this session came from another of {agent}'s folders, which is not known here"),
            format!("Set {} to the folder that it should go to, then try again.", Locations::variable_of(agent)),
        )),
    }
}

fn profile(locations: &Locations, agent: Agent, folder: &Path) -> Option<Profile> {
    let is = |other: PathBuf| recall_config::Folder::at(other).is(&recall_config::Folder::at(folder));
    let named = (!is(locations.usual_folder(agent))).then(|| folder.to_owned());
    (!is(locations.active_folder(agent))).then(|| Profile { variable: Locations::variable_of(agent), folder: named })
}

/// Of several copies of a file, the one that ended last is restored, and of those the fullest.
fn rank(file: &SessionFile) -> (Millis, i64, bool) {
    (file.last_at, file.length, file.file.generation().is_none())
}

/// The folder to resume in, and the session's own if that had to be given up.
async fn folder(
    store: &Verbatim,
    session: &SessionKey,
    main: &SessionFile,
    asked: Option<&Path>,
) -> Result<(PathBuf, Option<String>)> {
    if let Some(asked) = asked {
        let real = dunce::canonicalize(asked).ok().filter(|real| real.is_dir());
        return Ok((
            real.ok_or_else(|| {
                Error::refused(format!("{} is not a folder", asked.display()), "Give --cwd a folder that exists.")
            })?,
            None,
        ));
    }
    let project = store.session(session).await.map(|session| session.project).unwrap_or_default();
    // Once resumed elsewhere, Claude Code's latest copy is filed under that folder, and found only from there.
    let turns = store.turns(&Filter::of_session(session), Page::ALL).await?;
    let is_filed_under = |cwd: &String| main.file.path().split('/').nth(1) == Some(&claude_folder(cwd));
    let places =
        turns.into_iter().map(|turn| turn.cwd).filter(is_filed_under).chain([main.cwd.clone(), project.clone()]);
    let mut places = places.chain(store.paths_of(&project).await?).map(PathBuf::from);
    match places.find(|place| place.is_dir()) {
        Some(place) => Ok((place, None)),
        None => Ok((std::env::current_dir()?, Some(main.cwd.clone()))),
    }
}

/// A Codex fork holds no copy of its past, and needs the files that it points into.
async fn related(
    store: &Store,
    agent: Agent,
    session_id: &str,
    mut files: Vec<SessionFile>,
) -> Result<Vec<SessionFile>> {
    let mut sessions = vec![session_id.to_owned()];
    while let Some(parent) = files
        .iter()
        .filter(|file| !file.is_subagent)
        .filter_map(|file| file.forked_from.clone())
        .find(|parent| !sessions.contains(parent))
        && agent == Agent::Codex
        && sessions.len() < MAX_ANCESTORS
    {
        files.extend(
            store.session_files(&SessionKey::new(agent, &parent)).await?.into_iter().filter(|file| !file.is_subagent),
        );
        sessions.push(parent);
    }
    Ok(files)
}

/// From every machine that the session was on. Those beside `main` come last, and so outrank the others.
fn side_files(store: &Store, session: &SessionKey, main: &FileKey) -> io::Result<Vec<FileKey>> {
    let mut keys: Vec<FileKey> = store.archive.files()?.into_iter().map(|(key, _)| key).collect();
    keys.retain(|key| recall_agents::owner(key).as_ref() == Some(session));
    // An earlier generation of a side file ends in a number.
    keys.retain(|key| key.as_str().rsplit('.').next().is_none_or(|end| end.parse::<u32>().is_err()));
    keys.sort_by_key(|key| key.machine() == main.machine());
    Ok(keys)
}

/// Where one agent expects a session's files.
struct Place {
    agent: Agent,
    root: PathBuf,
    /// Set if the session came from a folder that holds transcripts directly.
    own_root: Option<Root>,
    folder: String,
    has_moved: bool,
    /// Claude Code has filed the session under this folder before, though its latest copy may be from another.
    has_copy_here: bool,
}

impl Place {
    /// `main` is the path of the session's own transcript.
    fn of(&self, main: &str, key: &FileKey) -> PathBuf {
        let (parts, name): (Vec<_>, _) = (key.path().split('/').collect(), file_name(key.path()));
        let keeps_place = !self.has_moved && key.root() != recall_archive::IMPORTED;
        let inside = match self.agent {
            Agent::Claude => {
                let folder = main
                    .split('/')
                    .nth(1)
                    .filter(|_| keeps_place && !self.has_copy_here)
                    .map_or_else(|| claude_folder(&self.folder), str::to_owned);
                format!(
                    "projects/{folder}/{}",
                    parts.get(2..).filter(|rest| !rest.is_empty()).map_or(name.to_owned(), |rest| rest.join("/"))
                )
            }
            // Codex will not resume from `archived_sessions/`. Any date's folder will do.
            Agent::Codex => {
                let date =
                    name.strip_prefix("rollout-").and_then(|rest| rest.get(..10)).filter(|date| !date.contains('.'));
                format!("sessions/{}/{name}", date.unwrap_or("1970-01-01").replace('-', "/"))
            }
            Agent::Pi => match &self.own_root {
                Some(root) => return root.path.join(name),
                None if keeps_place && parts.len() > 1 => key.path().to_owned(),
                None => format!(
                    "sessions/--{}--/{name}",
                    self.folder.trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-")
                ),
            },
        };
        self.root.join(inside)
    }

    fn command(&self, session_id: &str, main: &Path) -> Vec<String> {
        let path = main.to_string_lossy();
        let words: &[&str] = match (self.agent, self.has_moved) {
            (Agent::Claude, _) => &["claude", "--resume", session_id],
            (Agent::Codex, false) => &["codex", "resume", session_id],
            (Agent::Codex, true) => &["codex", "resume", session_id, "-C", &self.folder],
            (Agent::Pi, false) => &["pi", "--session", &path],
            // pi insists on the folder in the file's header, unless it forks.
            (Agent::Pi, true) => &["pi", "--fork", &path],
        };
        words.iter().map(|word| (*word).to_owned()).collect()
    }
}
