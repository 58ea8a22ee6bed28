//! All that Recall knows of each agent, a folder to each. An agent describes, and shared code acts.
//!
//! To add one, give it a variant of [`Agent`], a folder with a [`Description`], and a line in [`of`].
//! Nothing here touches the disk, except through [`Surroundings`] and [`journal::Disk`].

mod aider;
mod blank;
mod blocks;
mod builder;
mod chat_export;
mod chatgpt;
mod checkpoint;
mod claude;
mod claudeai;
mod cline;
mod codex;
mod commits;
mod copilot;
mod cowork;
mod crush;
mod cursor;
mod deeds;
mod description;
mod editors;
mod files;
mod gemini;
mod here_documents;
mod homes;
mod hooks;
pub mod journal;
mod json;
mod kilo;
mod kimi;
mod lists;
mod markup;
mod opencode;
mod output;
mod parse;
mod pi;
mod plans;
mod qwen;
mod records;
mod resume;
mod roo;
mod search_replace;
mod shape;
pub mod shell;
mod surroundings;
mod survey;
mod toolbox;
mod tools;
mod vscode;
mod wiring;
mod worktrees;
mod zed;

pub use blank::{Depth, blank, is_blanked};
pub use builder::MAX_INDEXED_BYTES;
pub use checkpoint::{Checkpoint, Stretch};
pub use claude::project_folder as claude_folder;
pub use deeds::{Ending, ShellOutput, deeds, judge, telling_lines};
pub use description::{Description, Format, Transcripts};
pub use files::{FileRole, Files, Role, is_backup, is_transcript, owner, role, spill_marks};
pub use here_documents::made_edits;
pub use homes::{AgentFolders, running_agent};
pub use hooks::{FailureEvent, Hooks, PROMPT_EVENT, usual_answer};
pub use json::{Json, Object};
pub use lists::{History, HistoryLine, ListLine, Lists, Paste, Placeholder, list_lines, parse_history, parse_titles};
pub use output::{Outputs, without_colours};
pub use parse::{Head, Parsed, parse, parse_watching, read_span, sniff};
pub use plans::{Plans, headline};
use recall_model::Agent;
pub use records::{MAX_LINE_BYTES, Record, records_on};
pub use resume::{Destination, Resume, Revival, Revive};
pub use shape::RecordShape;
pub use surroundings::Surroundings;
pub use survey::{Entry, Onlooker, Purpose, Survey, SurveyAndParse, SurveyedTurn, survey, survey_with};
pub use tools::{describe_calls, input_text};
pub use wiring::{HookEvent, HookFile, HookPosition, McpFile, Retention, SavedPrompt, Wiring};
pub use worktrees::{InWorktree, Worktrees, split_worktree, worktrees_under};

pub fn of(agent: Agent) -> &'static dyn Description {
    match agent {
        Agent::Claude => &claude::Claude,
        Agent::Codex => &codex::Codex,
        Agent::Pi => &pi::Pi,
        Agent::OpenCode => &opencode::OpenCode,
        Agent::Kilo => &kilo::Kilo,
        Agent::Gemini => &gemini::Gemini,
        Agent::Qwen => &qwen::Qwen,
        Agent::Copilot => &copilot::Copilot,
        Agent::Kimi => &kimi::Kimi,
        Agent::Crush => &crush::Crush,
        Agent::Cursor => &cursor::Cursor,
        Agent::VsCode => &vscode::VsCode,
        Agent::Cline => &cline::Cline,
        Agent::Roo => &roo::Roo,
        Agent::Aider => &aider::Aider,
        Agent::Zed => &zed::Zed,
        Agent::Cowork => &cowork::Cowork,
        Agent::ChatGpt => &chatgpt::ChatGpt,
        Agent::ClaudeAi => &claudeai::ClaudeAi,
    }
}

/// A message as it was sent, and without its wrapper if it has one. A rule may know a prompt by either.
pub fn prompt_forms(agent: Agent, message: &str) -> impl Iterator<Item = &str> {
    let unwrapped = of(agent).typed_part(message).filter(|typed| *typed != message);
    [message].into_iter().chain(unwrapped)
}
