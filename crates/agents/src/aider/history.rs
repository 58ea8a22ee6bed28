//! Gathers the sessions of one history file. They have no ids, so they are known by their times and their prompts.

use std::{io, path::Path, sync::LazyLock};

use jiff::{civil::DateTime, tz::TimeZone};
use recall_model::Millis;
use regex::Regex;

use super::log::{Launch, Passage, SESSION_START, Voice, launches};
use crate::journal::{Disk, Entry, Keeper, Session, Store, print_of, raw};

pub const TYPED: &str = "typed";
pub const PRINTED: &str = "printed";
pub const REPLY: &str = "reply";
/// A prompt as it is logged a second time, without its command.
pub const REPEAT: &str = "repeat";
pub const INPUTS_FILE: &str = ".aider.input.history";
/// The commands whose argument is a prompt.
const MODES: [&str; 4] = ["/ask", "/code", "/architect", "/context"];

/// Aider logs its command line, and masks only some of the keys in it.
static KEY_ARGUMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(--(?:[\w-]+-)?api-key|--set-env)([ =]+(?:[\w-]+=)?)\S+").ok());

pub fn store(path: &Path) -> Store {
    let project = path.parent().map(|folder| folder.display().to_string());
    Store { project, ..Store::of_many(path.to_owned(), Vec::new()) }
}

pub fn gather(store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
    let log = disk.text(&store.path)?;
    if !log.trim().is_empty() && !log.contains(SESSION_START) {
        return Err(io::Error::other("no session starts in it"));
    }
    let inputs = timed_inputs(&disk.text_if_any(&store.path.with_file_name(INPUTS_FILE))?);
    let launches = launches(&log);
    for (position, launch) in launches.iter().enumerate() {
        let passages = launch.passages();
        let Some(first_prompt) = passages.iter().position(|passage| prompt_in(passage).is_some()) else { continue };
        // What was printed tells apart the projects in which a script gave one prompt at once.
        let opening: String = passages[..=first_prompt].iter().map(|passage| without_keys(&passage.text)).collect();
        let digits: String = launch.started.chars().filter(char::is_ascii_digit).collect();
        let mut session = Session::new(format!("{digits}-{}", print_of(&opening).replace('.', "")));
        if !keeper.wants(&session.id, &launch.lines.concat()) {
            continue;
        }

        session.folder = store.project.clone().unwrap_or_default();
        session.started_at = started_at(launch);
        session.has_local_times = true;
        let ended_at = launches.get(position + 1).and_then(started_at).unwrap_or(Millis::MAX);
        let is_own = |input: &&Input| (session.started_at.unwrap_or(0)..ended_at).contains(&input.at);
        let own_inputs: Vec<&Input> = inputs.iter().filter(is_own).collect();
        add_passages(&passages, own_inputs, &mut session);
        keeper.keep(session)?;
    }
    Ok(())
}

fn add_passages(passages: &[Passage], mut inputs: Vec<&Input>, session: &mut Session) {
    // The prompt of a command such as `/ask`, until it has been logged again.
    let mut awaited: Option<&str> = None;
    for passage in passages {
        let entry = |kind: &'static str, text: &str| Entry::new(kind, "", None, &raw::text_record(text));
        match (passage.voice, prompt_in(passage)) {
            (Voice::Typed, Some(prompt)) if awaited == Some(passage.text.as_str()) => {
                awaited = None;
                session.push(entry(REPEAT, prompt));
            }
            (Voice::Typed, Some(prompt)) => {
                awaited = Some(prompt).filter(|prompt| *prompt != passage.text);
                let at = take_time(&passage.text, &mut inputs);
                session.open_turn_by_text(prompt, Entry { at, ..entry(TYPED, &passage.text) });
            }
            (Voice::Typed, None) => session.push(entry(TYPED, &passage.text)),
            (Voice::Printed, _) => session.push(entry(PRINTED, &without_keys(&passage.text))),
            (Voice::Reply, _) => {
                awaited = None;
                session.push(entry(REPLY, &passage.text));
            }
        }
    }
}

fn prompt_in(passage: &Passage) -> Option<&str> {
    if passage.voice == Voice::Typed { prompt_of(&passage.text) } else { None }
}

/// `None` for a command that asks nothing of the model.
pub fn prompt_of(typed: &str) -> Option<&str> {
    let (first_word, rest) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
    let is_command =
        first_word.starts_with('!') || first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'));
    let prompt = if MODES.contains(&first_word) {
        rest.trim()
    } else if is_command || typed == "<blank>" {
        ""
    } else {
        typed
    };
    (!prompt.is_empty()).then_some(prompt)
}

fn without_keys(printed: &str) -> String {
    match KEY_ARGUMENT.as_ref() {
        Some(argument) => argument.replace_all(printed, "$1$2...").into_owned(),
        None => String::new(),
    }
}

fn started_at(launch: &Launch<'_>) -> Option<Millis> {
    local_time(launch.started)
}

fn local_time(text: &str) -> Option<Millis> {
    let time: DateTime = text.trim().parse().ok()?;
    Some(time.to_zoned_datetime(TimeZone::system()).ok()?.timestamp().as_millisecond())
}

/// One line that was typed at a terminal.
struct Input {
    at: Millis,
    text: String,
}

/// The terminal's own history has a `# <time>` line, and then each line after a `+`.
fn timed_inputs(history: &str) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut at = None;
    for line in history.lines() {
        at = line.strip_prefix("# ").and_then(local_time).or(at);
        if let (Some(text), Some(at)) = (line.strip_prefix('+'), at) {
            inputs.push(Input { at, text: text.trim().to_owned() });
        }
    }
    inputs
}

/// The time of the first input that starts as `typed` does. That one and those before it are used up.
fn take_time(typed: &str, inputs: &mut Vec<&Input>) -> Option<Millis> {
    let first_line = typed.lines().next()?.trim();
    let position = inputs.iter().position(|input| input.text == first_line)?;
    inputs.drain(..=position).next_back().map(|input| input.at)
}
