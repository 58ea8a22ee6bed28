//! The agents' lists beside the transcripts: every line that was typed, and session titles.

use std::{
    collections::HashMap,
    io::{self, BufRead},
    ops::Range,
};

use recall_model::{Account, Agent, Millis, Prompt, TurnId};

use crate::{
    Role, is_blanked,
    json::Object,
    records::{self, Record},
};

/// Commands that the clients handle themselves. Any other `/name` is a custom command or a skill.
const BUILT_IN: &str = "add-dir agent agents approvals apps bashes branch btw bug cd chrome clear color compact config \
    context copy cost desktop diff doctor effort exit experimental export extra-usage fast feedback fork help hooks \
    ide install-github-app install-slack-app keybindings login logout mcp memory mention migrate-installer mobile \
    model new output-style passes permissions personality plan plugin plugins privacy-settings ps quit release-notes \
    reload-plugins remote-control remote-env rename reset resume rewind sandbox settings skills stats status \
    statusline tasks teleport terminal-setup theme todos undo upgrade usage vim voice";

#[derive(Debug, Default)]
pub struct History {
    pub lines: Vec<HistoryLine>,
    pub account: Account,
    /// The last line has no end, so more of it may follow.
    pub is_mid_line: bool,
}

#[derive(Debug)]
pub struct HistoryLine {
    /// Empty in the oldest files.
    pub session_id: String,
    pub prompt: Prompt,
    pub pastes: Vec<Placeholder>,
    /// Where it is in the file, and then where it is repeated.
    pub offsets: Vec<u64>,
}

/// Stands in a typed line for something that was pasted.
#[derive(Debug, PartialEq)]
pub struct Placeholder {
    /// Such as `[Pasted text #1 +39 lines]`.
    pub text: String,
    pub paste: Paste,
}

impl Placeholder {
    /// The path of the side file that holds the paste, if one does.
    pub fn into_file(self) -> Option<String> {
        match self.paste {
            Paste::File(path) => Some(path),
            Paste::Text(_) => None,
        }
    }
}

/// What a [`Placeholder`] stands for.
#[derive(Debug, PartialEq)]
pub enum Paste {
    Text(String),
    /// A side file, by its path under the agent's folder.
    File(String),
}

/// How to read one agent's lists.
pub trait Lists: Sync {
    /// A line of the list of all that was typed.
    fn typed(&self, record: &Object<'_>) -> Listed;

    /// A line of the list of titles at `path`.
    fn titled(&self, path: &str, record: &Object<'_>) -> Listed;

    /// Each placeholder in a typed line, and what it stands for.
    fn pastes(&self, _record: &Object<'_>, _text: &str) -> Vec<Placeholder> {
        Vec::new()
    }

    /// Whether its typed lines say where they were typed.
    fn names_folders(&self) -> bool;

    /// Whether a listed title is always one that a person chose.
    fn lists_chosen_titles(&self) -> bool;
}

/// What a line says. Any part may be empty.
pub struct Listed {
    pub session_id: String,
    pub folder: String,
    pub at: Option<Millis>,
    pub text: String,
}

/// The prompts in a list of typed lines, without built-in commands, `!` lines and repeated lines.
pub fn parse_history(agent: Agent, input: impl BufRead) -> io::Result<History> {
    let Some(lists) = crate::of(agent).lists() else { return Ok(History::default()) };
    let mut reader = HistoryReader { agent, lists, history: History::default(), typed_at: HashMap::new() };
    let scan = records::each(input, &mut |record| reader.read(record))?;
    reader.history.account += &scan.losses;
    reader.history.is_mid_line = scan.is_mid_line;
    Ok(reader.history)
}

struct HistoryReader {
    agent: Agent,
    lists: &'static dyn Lists,
    history: History,
    /// The positions in `history` of the lines that were typed at each moment.
    typed_at: HashMap<Moment, Vec<usize>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Moment {
    session_id: String,
    at: Millis,
}

impl HistoryReader {
    fn read(&mut self, record: &Record<'_>) {
        let History { lines, account, .. } = &mut self.history;
        let Listed { session_id, folder, at, text } = self.lists.typed(record.fields);
        let at = match at {
            Some(at) if !text.is_empty() => at,
            _ => {
                account.note_unknown("history/(no text or time)", 1);
                return;
            }
        };
        let text = text.trim();
        if !is_prompt(text) {
            account.ignored += 1;
            return;
        }

        let moment = Moment { session_id: session_id.clone(), at };
        let same_moment = self.typed_at.entry(moment).or_default();
        let same_text = same_moment.iter().find(|line| lines[**line].prompt.text == text);
        // Blanked lines all look alike, and each must still keep its own id.
        if let Some(earlier) = same_text
            && !is_blanked(text)
        {
            lines[*earlier].offsets.push(record.offset);
            account.ignored += 1;
            return;
        }

        let id = TurnId::of_history(self.agent, &session_id, at, same_moment.len() as u32);
        same_moment.push(lines.len());
        lines.push(HistoryLine {
            session_id,
            prompt: Prompt { id, text: text.to_owned(), at, prompt_id: None, cwd: folder },
            pastes: self.lists.pastes(record.fields, text),
            offsets: vec![record.offset],
        });
        account.used += 1;
    }
}

/// Any line of a `history.jsonl` or of a list of titles, prompt or not.
pub struct ListLine {
    pub bytes: Range<u64>,
    pub session_id: String,
    /// Empty if the agent names none.
    pub folder: String,
    pub at: Option<Millis>,
    pub text: String,
    /// The client handles it, and it holds nobody's words.
    pub is_bare_command: bool,
}

pub fn list_lines(agent: Agent, path: &str, input: impl BufRead) -> io::Result<Vec<ListLine>> {
    let description = crate::of(agent);
    let Some(lists) = description.lists() else { return Ok(Vec::new()) };
    let holds_titles = description.files().role(path) == Some(Role::Titles);
    let mut lines = Vec::new();
    records::each(input, &mut |record| {
        let listed = if holds_titles { lists.titled(path, record.fields) } else { lists.typed(record.fields) };
        let text = listed.text.trim();
        lines.push(ListLine {
            bytes: record.bytes(),
            session_id: listed.session_id,
            folder: listed.folder,
            at: listed.at,
            text: text.to_owned(),
            is_bare_command: text.starts_with('/') && !text.contains(' ') && !is_prompt(text),
        });
    })?;
    Ok(lines)
}

fn is_prompt(text: &str) -> bool {
    let is_shell_line = text.starts_with('!');
    !text.is_empty() && !is_shell_line && !is_built_in_command(text)
}

fn is_built_in_command(text: &str) -> bool {
    let Some(line) = text.strip_prefix('/') else { return false };
    let Some(name) = line.split_whitespace().next() else { return false };
    BUILT_IN.split_whitespace().any(|built_in| built_in == name)
}

/// By session, the last title that a list gives it.
pub fn parse_titles(agent: Agent, path: &str, input: impl BufRead) -> io::Result<HashMap<String, String>> {
    let mut titles = HashMap::new();
    for line in list_lines(agent, path, input)? {
        if !line.session_id.is_empty() && !line.text.is_empty() {
            titles.insert(line.session_id, line.text);
        }
    }
    titles.retain(|_, title| !is_blanked(title));
    Ok(titles)
}
