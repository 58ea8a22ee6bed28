//! Works out everything by which some turns, and all that belongs to them, could be known again.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    io::{self, BufReader},
};

use recall_agents::{
    FileRole, Head, Placeholder, Purpose, Role, Survey, list_lines, owner, parse_history, role, survey,
};
use recall_archive::{ArchiveReader, FileKey, PromptTime, Rule, SessionName};
use recall_config::{dates, private::if_present};
use recall_history::{Contents, Verbatim};
use recall_model::{Filter, Millis, Segment, SessionKey, TurnId, TurnSummary, text::file_name};
use recall_store::{Page, Result, SessionFile};

use crate::{Sieve, sieve::Losses};

/// What is to go.
#[derive(Default)]
pub struct Doomed {
    pub turns: Vec<TurnSummary>,
    /// Sessions that go even if they hold no turn.
    pub sessions: BTreeSet<SessionKey>,
    /// Folders that go with all that was written or noted in them.
    pub folders: BTreeSet<String>,
}

/// When each prompt that stays in a session was typed, by its key.
type KeptPrompts = HashMap<String, Vec<Millis>>;

pub async fn rule_for(history: &Verbatim, doomed: &Doomed) -> Result<Rule> {
    let ids: Vec<TurnId> = doomed.turns.iter().map(|turn| turn.id.clone()).collect();
    let mut by_session: BTreeMap<SessionKey, Vec<&TurnSummary>> =
        doomed.sessions.iter().map(|key| (key.clone(), Vec::new())).collect();
    for turn in &doomed.turns {
        by_session.entry(turn.session()).or_default().push(turn);
    }
    // Another machine's clock may be ahead.
    let until = doomed.turns.iter().map(|turn| turn.ended_at).fold(dates::now(), Millis::max);
    let archived = history.archive.file_keys()?;

    let mut rule = Rule::default();
    rule.turns.extend(history.ids_with_parts(&ids).await?.into_iter().map(TurnId::stored));
    rule.exact_turns = rule.turns.clone();
    for folder in &doomed.folders {
        rule.add_folder(folder, until);
    }
    let sessions: Vec<SessionKey> = by_session.keys().cloned().collect();
    let transcripts = history.files_by_session(&sessions).await?;
    let mut kept_by_session = kept_prompts(history, &sessions, &ids).await?;
    let owned = by_owner(&archived);
    for (session, turns) in &by_session {
        let kept = kept_by_session.remove(session).unwrap_or_default();
        if kept.is_empty() {
            let own_transcripts: &[SessionFile] = transcripts.get(session).map_or(&[], Vec::as_slice);
            let own_side_files: &[&FileKey] = owned.get(session).map_or(&[], Vec::as_slice);
            add_whole_session(&mut rule, session, turns, own_transcripts, own_side_files);
        } else if turns.is_empty() {
            continue;
        }
        rule.sessions.insert(SessionName::Key(session.clone()));
        add_prompts(&mut rule, history, turns, &kept).await?;
    }
    add_first_losses(&mut rule, history.heirs(&sessions).await?, &by_session);

    rule.files.extend(side_files(history, by_session.values().flatten().copied().collect()).await?);
    let losses = losses(&history.archive, &rule, sessions, transcripts)?;
    add_side_files(&mut rule, &losses, &archived);
    add_retellings(&mut rule, &history.archive, &losses, &archived)?;
    // A line that was shortened past recognition is known only as the nearest to its turn.
    let all_ids = history.all_ids(&ids).await?.into_iter().map(TurnId::stored).collect();
    add_history(&mut rule, &history.archive, &all_ids, &archived)?;
    add_listed(&mut rule, &history.archive, &losses, until, &archived)?;
    Ok(rule)
}

/// The side files of each session.
fn by_owner(archived: &[FileKey]) -> HashMap<SessionKey, Vec<&FileKey>> {
    let mut owned: HashMap<SessionKey, Vec<&FileKey>> = HashMap::new();
    for key in archived {
        if let Some(session) = owner(key) {
            owned.entry(session).or_default().push(key);
        }
    }
    owned
}

/// For each of `sessions` in which any stays. Those in the trash count.
async fn kept_prompts(
    history: &Verbatim,
    sessions: &[SessionKey],
    doomed: &[TurnId],
) -> Result<HashMap<SessionKey, KeptPrompts>> {
    const SESSIONS_AT_ONCE: usize = 200;
    let doomed: HashSet<&TurnId> = doomed.iter().collect();
    let mut kept: HashMap<SessionKey, KeptPrompts> = HashMap::new();
    for batch in sessions.chunks(SESSIONS_AT_ONCE) {
        let in_batch = Filter { among_sessions: Some(batch.to_vec()), ..Filter::default() };
        let mut turns = history.turns(&in_batch, Page::ALL).await?;
        turns.extend(history.turns(&Filter { deleted: true, ..in_batch }, Page::ALL).await?);
        for turn in turns.iter().filter(|turn| !doomed.contains(&turn.id)) {
            let key = prompt_key(history, turn).await?;
            kept.entry(turn.session()).or_default().entry(key).or_default().push(turn.at);
        }
    }
    Ok(kept)
}

async fn prompt_key(history: &Verbatim, turn: &TurnSummary) -> Result<String> {
    let typed = if turn.edited { history.source(&turn.id).await?.prompt } else { turn.prompt.clone() };
    Ok(Rule::prompt_key(&turn.session(), &typed))
}

async fn add_prompts(rule: &mut Rule, history: &Verbatim, turns: &[&TurnSummary], kept: &KeptPrompts) -> Result<()> {
    for turn in turns {
        let key = prompt_key(history, turn).await?;
        let time = PromptTime::new(turn.at, kept.get(&key).map_or(&[], Vec::as_slice), turn.has_transcript);
        rule.prompts.entry(key).or_default().push(time);
    }
    Ok(())
}

/// A fork may retell what its ancestor loses, from the time of that one's first doomed turn.
fn add_first_losses(
    rule: &mut Rule,
    heirs: Vec<(SessionKey, SessionKey)>,
    doomed: &BTreeMap<SessionKey, Vec<&TurnSummary>>,
) {
    for (ancestor, heir) in heirs {
        let turns = doomed.get(&ancestor).into_iter().flatten();
        if let Some(first) = turns.map(|turn| turn.at).min() {
            let earliest = rule.first_losses.entry(heir.to_string()).or_insert(first);
            *earliest = first.min(*earliest);
        }
    }
}

/// Their subagents' files, and output that was too long for a transcript.
async fn side_files(history: &Verbatim, mut turns: Vec<&TurnSummary>) -> Result<Vec<String>> {
    turns.sort_by_key(|turn| (&turn.session_id, turn.at));
    let mut contents = Contents::expecting(history, turns.iter().map(|turn| turn.id.clone()).collect());
    let mut files = Vec::new();
    for turn in turns {
        let source = contents.source(&turn.id).await?;
        files.extend(source.subagents.iter().flat_map(|subagent| subagent_files(&subagent.file)));
        let Some(transcript) = &source.file else { continue };
        let content = contents.read_from(&source).await?;
        for name in Segment::walk(&content.segments).filter_map(|segment| segment.spill.as_deref()) {
            let path = recall_agents::of(turn.agent).files().spill_path(transcript.path(), &turn.session_id, name);
            files.push(ending(&path));
        }
    }
    Ok(files)
}

/// The names of a subagent's transcript, and of the side file that goes with it.
fn subagent_files(transcript: &FileKey) -> Vec<String> {
    let name = file_name(transcript.path());
    // Some agents call every such file the same, and tell them apart by their folders.
    if !name.contains(|c: char| c.is_ascii_digit() || c == '-') {
        return vec![ending(transcript.path())];
    }
    let side_file = transcript.agent().and_then(|agent| recall_agents::of(agent).files().subagents_side_file(name));
    [name.to_owned()].into_iter().chain(side_file).collect()
}

fn add_whole_session(
    rule: &mut Rule,
    session: &SessionKey,
    turns: &[&TurnSummary],
    transcripts: &[SessionFile],
    side_files: &[&FileKey],
) {
    // The session may have gone on, on another machine, with turns that nobody has chosen.
    let ends = transcripts.iter().map(|file| file.last_at).chain(turns.iter().map(|turn| turn.ended_at));
    let until = ends.max().unwrap_or(0);
    let subagents = transcripts.iter().filter(|file| file.is_subagent);
    rule.files.extend(subagents.flat_map(|file| subagent_files(&file.file)));
    rule.files.extend(side_files.iter().map(|key| ending(key.path())));
    rule.emptied_sessions.insert(SessionName::Key(session.clone()));
    rule.whole_sessions.insert(session.to_string(), until);
}

/// What one session loses, and the folders in the archive that hold its transcripts.
struct SessionLosses {
    losses: Losses,
    folders: BTreeSet<String>,
    subagents: Vec<(FileKey, Head)>,
}

fn losses(
    archive: &ArchiveReader,
    rule: &Rule,
    sessions: Vec<SessionKey>,
    mut transcripts: HashMap<SessionKey, Vec<SessionFile>>,
) -> Result<BTreeMap<SessionKey, SessionLosses>> {
    let sieve = Sieve::of(rule.clone());
    let mut all = BTreeMap::new();
    for session in sessions {
        let mut found = SessionLosses { losses: Losses::default(), folders: BTreeSet::new(), subagents: Vec::new() };
        for file in transcripts.remove(&session).unwrap_or_default() {
            let Some(survey) = read_survey(archive, &file.file)? else { continue };
            if !file.is_subagent {
                found.losses.add(&sieve.losses(session.agent, &survey));
                found.folders.insert(folder_of(&file.file).to_owned());
            } else {
                found.subagents.push((file.file, survey.head));
            }
        }
        all.insert(session, found);
    }
    Ok(all)
}

fn read_survey(archive: &ArchiveReader, key: &FileKey) -> io::Result<Option<Survey>> {
    let Some(file) = if_present(archive.read(key))? else { return Ok(None) };
    let Some(agent) = key.agent() else { return Ok(None) };
    survey(agent, key.path(), BufReader::new(file.whole_reader())).map(Some)
}

fn folder_of(key: &FileKey) -> &str {
    key.path().rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Those that the index does not tie to a turn: an earlier copy of a subagent, or a file that a record only names.
fn add_side_files(rule: &mut Rule, sessions: &BTreeMap<SessionKey, SessionLosses>, archived: &[FileKey]) {
    for SessionLosses { losses, subagents, .. } in sessions.values() {
        for (file, head) in subagents {
            let id = head.subagent_id.as_deref().unwrap_or_default();
            let began_in_barred_work =
                !losses.kept_names.contains(id) && head.first_at.is_some_and(|at| losses.covers_time(at));
            if losses.barred_names.contains(id) || began_in_barred_work {
                rule.files.extend(subagent_files(file));
            }
        }
    }
    for key in archived {
        let Some(session) = owner(key) else { continue };
        let Some(SessionLosses { losses, .. }) = sessions.get(&session) else { continue };
        let names = recall_agents::of(session.agent).files().side_names(key.path());
        if names.iter().any(|name| losses.barred_names.contains(*name)) {
            rule.files.insert(ending(key.path()));
        }
    }
}

/// An agent may write the title of one session, and the summary that continues it, into the file of another.
fn add_retellings(
    rule: &mut Rule,
    archive: &ArchiveReader,
    sessions: &BTreeMap<SessionKey, SessionLosses>,
    archived: &[FileKey],
) -> Result<()> {
    let folders: HashSet<&str> = sessions.values().flat_map(|session| &session.folders).map(String::as_str).collect();
    let tainted: HashSet<&String> = sessions.values().flat_map(|session| &session.losses.tainted_records).collect();
    for key in archived {
        let is_neighbour = recall_agents::is_transcript(key) && folders.contains(folder_of(key));
        if tainted.is_empty() || !is_neighbour {
            continue;
        }
        for entry in read_survey(archive, key)?.unwrap_or_default().entries {
            if let Purpose::Summary { after: Some(other) } | Purpose::Title { of: Some(other), .. } = entry.purpose
                && tainted.contains(&other)
            {
                rule.records.insert(other);
            }
        }
    }
    // One that is written later will speak of the last record.
    rule.records.extend(sessions.values().flat_map(|session| session.losses.last_tainted_records.iter().cloned()));
    Ok(())
}

/// Their lines in `history.jsonl`, and the pasted texts that no other line uses.
fn add_history(rule: &mut Rule, archive: &ArchiveReader, ids: &BTreeSet<TurnId>, archived: &[FileKey]) -> Result<()> {
    let mut theirs = BTreeSet::new();
    let mut others = BTreeSet::new();
    for key in archived {
        let Some(FileRole { agent, role: Role::History }) = role(key) else { continue };
        for line in parse_history(agent, archive.read(key)?.whole_reader())?.lines {
            let files = line.pastes.into_iter().filter_map(Placeholder::into_file);
            if ids.contains(&line.prompt.id) || rule.covers_folder(&line.prompt.cwd, line.prompt.at) {
                theirs.extend(files);
                rule.turns.insert(line.prompt.id);
            } else {
                others.extend(files);
            }
        }
    }
    rule.files.extend(&theirs - &others);
    Ok(())
}

/// The titles that may speak of them, and the `!` and `/` lines that were typed during them.
fn add_listed(
    rule: &mut Rule,
    archive: &ArchiveReader,
    sessions: &BTreeMap<SessionKey, SessionLosses>,
    until: Millis,
    archived: &[FileKey],
) -> Result<()> {
    for key in archived {
        let Some(FileRole { agent, role: role @ (Role::History | Role::Titles) }) = role(key) else { continue };
        for line in list_lines(agent, key.path(), archive.read(key)?.whole_reader())? {
            let session = SessionKey::new(agent, line.session_id);
            let Some(SessionLosses { losses, .. }) = sessions.get(&session) else { continue };
            let is_emptied = rule.whole_sessions.contains_key(&session.to_string());
            if role == Role::Titles && (is_emptied || losses.taints_title(&line.text, line.at)) {
                rule.titles.insert(session.to_string(), until.max(line.at.unwrap_or(0)));
            } else if let Some(at) = line.at
                && line.text.starts_with(['!', '/'])
                && (is_emptied || losses.covers_typed(&line.text, at))
            {
                rule.typed.entry(session.to_string()).or_default().insert(at);
            }
        }
    }
    Ok(())
}

/// The last three parts of a path, which stay the same when a session moves.
fn ending(path: &str) -> String {
    path.rmatch_indices('/').nth(2).map_or(path, |(at, _)| &path[at + 1..]).to_owned()
}
