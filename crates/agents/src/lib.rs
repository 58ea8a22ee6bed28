//! Turns an agent's transcript into turns. No I/O of its own: it reads what it is handed.
//!
//! Parsing streams, and never fails on content: it returns what it read and an account of every
//! record. When a change makes the same bytes give other turns, raise the index's version. Adding an agent means one module with a [`Format`], and one entry in [`format`].

mod blank;
mod builder;
mod claude;
mod codex;
mod commits;
mod files;
mod history;
mod json;
mod patch;
mod pi;
mod records;
mod survey;
mod tool_input;

use std::io::{self, BufRead};

pub use blank::{Depth, PAYLOADS, STRUCTURE, blank, is_blanked};
pub use builder::MAX_INDEXED_BYTES;
use builder::{Builder, Mode};
pub use files::{is_transcript, owner, role};
pub use history::{History, HistoryLine, ListLine, Paste, list_lines, parse_history, parse_titles};
pub use json::{Json, Object};
use recall_model::{Account, Agent, Millis, Turn, TurnId};
pub use records::{MAX_LINE_BYTES, Record, records_on};
pub use survey::{Entry, Purpose, Survey, SurveyedTurn, survey};
pub use tool_input::input_text;

/// A record that holds one of these may have more of its text in a side file.
pub const SPILL_MARKS: [&str; 2] = ["<persisted-output>", "fullOutputPath"];

/// What a file under an agent's folder is to Recall.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Transcript,
    /// Every line that was typed: `history.jsonl`.
    History,
    /// Session titles, kept apart from the transcripts.
    Titles,
    /// Kept, and read only when a turn points to it.
    Side,
}

/// All that Recall knows about one agent's files.
pub trait Format: Sync {
    /// The files and folders, under the agent's own, that hold history.
    fn entries(&self) -> &'static [&'static str];

    /// `None` for a file that must not be archived. `path` is relative, with `/` between its parts.
    fn role(&self, path: &str) -> Option<Role>;

    /// Where the file that a result spilled into is kept, given the transcript's path and session.
    fn spill_path(&self, _transcript: &str, _session_id: &str, name: &str) -> String {
        format!("spilled/{name}")
    }

    /// The session that a side file, or a subagent's transcript, is filed under.
    fn owner<'a>(&self, _path: &'a str) -> Option<&'a str> {
        None
    }

    #[doc(hidden)]
    fn reader(&self, path: &str, head: &mut Head) -> Box<dyn RecordReader>;
}

pub fn format(agent: Agent) -> &'static dyn Format {
    match agent {
        Agent::Claude => &claude::Claude,
        Agent::Codex => &codex::Codex,
        Agent::Pi => &pi::Pi,
    }
}

#[doc(hidden)]
pub trait RecordReader {
    fn read(&mut self, record: &Object<'_>, out: &mut Builder<'_>) -> Verdict;

    /// Asked after the record was read.
    fn purpose(&self, record: &Object<'_>) -> Purpose;
}

#[doc(hidden)]
pub enum Verdict {
    Used,
    Ignored,
    Unknown(String),
}

/// What a transcript says about itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    /// For a subagent's transcript, the session or subagent that started it.
    pub session_id: String,
    /// Set if this is a subagent's transcript.
    pub subagent_id: Option<String>,
    pub cwd: String,
    pub first_at: Option<Millis>,
    pub last_at: Millis,
    pub title: Option<String>,
    /// A person chose the title.
    pub title_is_custom: bool,
    pub forked_from: Option<String>,
    /// It opens with a summary, which is then of some other session.
    pub is_continuation: bool,
    /// Turns of this session's earlier transcripts are undone from this ordinal on.
    pub undoes_from: Option<i64>,
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub head: Head,
    /// What was handed to no sink: a subagent's work, or the span that was asked for.
    pub rest: Turn,
    pub rewound: Vec<TurnId>,
    /// Files outside the agent's folder that results spilled into.
    pub outside_files: Vec<String>,
    pub account: Account,
}

/// Hands each turn to `sink` as it ends, without the bodies that are never indexed: results,
/// thinking and images. The only errors are `input`'s own.
pub fn parse(agent: Agent, path: &str, input: impl BufRead, sink: &mut dyn FnMut(&Head, Turn)) -> io::Result<Parsed> {
    run(agent, path, input, Mode::Outline(sink), &mut |_, _, _| {})
}

/// Like [`parse`], and shows `watch` each record before the turn that holds it goes to `sink`.
pub fn parse_watching(
    agent: Agent,
    path: &str,
    input: impl BufRead,
    watch: &mut dyn FnMut(&Head, &Record<'_>),
    sink: &mut dyn FnMut(&Head, Turn),
) -> io::Result<Parsed> {
    run(agent, path, input, Mode::Outline(sink), &mut |record, _, builder| watch(&builder.head, record))
}

/// Reads the bytes of one turn's span, or of a whole subagent's transcript, with every body.
pub fn read_span(agent: Agent, path: &str, input: impl BufRead) -> io::Result<Parsed> {
    run(agent, path, input, Mode::Whole, &mut |_, _, _| {})
}

/// Which agent wrote a transcript that starts with these bytes.
pub fn sniff(start: &[u8]) -> Option<Agent> {
    let mut found = None;
    let mut look = |&Record { fields: record, .. }: &Record<'_>| {
        found = found.or(match record.get("type").text().as_ref() {
            "session_meta" | "response_item" | "event_msg" => Some(Agent::Codex),
            "" if record.has("id") && record.has("timestamp") => Some(Agent::Codex),
            "session" if record.has("id") => Some(Agent::Pi),
            _ if record.has("sessionId") && record.has("type") || record.has("parentUuid") => Some(Agent::Claude),
            _ => None,
        });
    };
    records::each(start, &mut look).ok()?;
    found
}

/// The name of the folder in which Claude Code keeps the sessions of `cwd`. A name that it has to
/// cut also gets a hash, but a session is found in any folder.
pub fn claude_folder(cwd: &str) -> String {
    recall_model::text::head(&recall_model::text::dashed(cwd), 200).to_owned()
}

/// Whether the client started this subagent for its own ends, and gave it a copy of the conversation.
pub fn is_clients_subagent(subagent_id: &str) -> bool {
    ["acompact-", "aprompt_suggestion-"].iter().any(|kind| subagent_id.starts_with(kind))
}

/// Whether a tool of this name starts a subagent.
pub fn is_subagent_tool(name: &str) -> bool {
    matches!(name, "Agent" | "Task" | "spawn_agent")
}

/// Whether text that reached a prompt hook was written by the client, not typed by a person.
pub fn is_notification(text: &str) -> bool {
    ["<task-notification>", "<subagent_notification>", "<hook_prompt"]
        .iter()
        .any(|tag| text.trim_start().starts_with(tag))
}

type Watcher<'a> = &'a mut dyn FnMut(&Record<'_>, &dyn RecordReader, &Builder<'_>);

fn run(agent: Agent, path: &str, input: impl BufRead, mode: Mode<'_>, watch: Watcher<'_>) -> io::Result<Parsed> {
    let mut builder = Builder::new(agent, mode);
    let mut reader = format(agent).reader(path, &mut builder.head);
    let (losses, length) = records::each(input, &mut |record| {
        builder.begin_record(record.fields, record.offset);
        let verdict = reader.read(record.fields, &mut builder);
        builder.end_record(verdict);
        watch(record, reader.as_ref(), &builder);
    })?;
    let mut parsed = builder.finish(length);
    parsed.account += &losses;
    Ok(parsed)
}

/// The file's name up to `.jsonl`.
fn stem(path: &str) -> &str {
    recall_model::text::file_name(path).trim_end_matches(".jsonl")
}

/// The trimmed text of the first `<tag>` element.
fn element<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>")).map_or(rest, |(inside, _)| inside).trim())
}
