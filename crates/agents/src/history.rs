//! The agents' lists beside the transcripts: every line that was typed, and session titles.

use std::{
    collections::HashMap,
    io::{self, BufRead},
};

use recall_model::{Account, Agent, Prompt, TurnId};

use crate::{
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
}

#[derive(Debug)]
pub struct HistoryLine {
    /// Empty in the oldest files.
    pub session_id: String,
    pub prompt: Prompt,
    pub pastes: Vec<(String, Paste)>,
    /// Where it is in the file, and then where it is repeated.
    pub offsets: Vec<u64>,
}

/// What a placeholder such as `[Pasted text #1 +39 lines]` stands for.
#[derive(Debug, PartialEq)]
pub enum Paste {
    Text(String),
    /// A side file, by its path under the agent's folder.
    File(String),
}

/// The prompts in a `history.jsonl`, without built-in commands, `!` lines and repeated lines.
pub fn parse_history(agent: Agent, input: impl BufRead) -> io::Result<History> {
    let mut history = History::default();
    let mut typed_at: HashMap<(String, i64), Vec<usize>> = HashMap::new();
    let (losses, _) = records::each(input, &mut |&Record { fields: record, offset, .. }| {
        let either = |claude, codex| if record.has(claude) { record.get(claude) } else { record.get(codex) };
        let (Some(text), Some(at)) = (either("display", "text").string(), either("timestamp", "ts").time()) else {
            return history.account.note_unknown("history/(no text or time)", 1);
        };
        let (text, session_id) = (text.trim(), either("sessionId", "session_id").text().into_owned());
        let same_moment = typed_at.entry((session_id.clone(), at)).or_default();
        let repeated =
            same_moment.iter().find(|line| history.lines[**line].prompt.text == text && !crate::is_blanked(text));
        if !is_prompt(text) || repeated.inspect(|line| history.lines[**line].offsets.push(offset)).is_some() {
            return history.account.ignored += 1;
        }
        let id = TurnId::of_history(agent, &session_id, at, same_moment.len() as u32);
        let cwd = record.get("project").text().into_owned();
        let prompt = Prompt { id, text: text.to_owned(), at, prompt_id: None, cwd };
        same_moment.push(history.lines.len());
        history.lines.push(HistoryLine { session_id, pastes: pastes(record, text), prompt, offsets: vec![offset] });
        history.account.used += 1;
    })?;
    history.account += &losses;
    Ok(history)
}

/// Any line of a `history.jsonl` or of a list of titles, prompt or not.
pub struct ListLine {
    pub bytes: std::ops::Range<u64>,
    pub session_id: String,
    /// Codex names none.
    pub folder: String,
    pub at: Option<i64>,
    pub text: String,
    /// The client handles it, and it holds nobody's words.
    pub is_bare_command: bool,
}

pub fn list_lines(path: &str, input: impl BufRead) -> io::Result<Vec<ListLine>> {
    let mut lines = Vec::new();
    records::each(input, &mut |record| {
        let first = |keys: &[&str]| {
            keys.iter().map(|key| record.fields.get(key)).find(|value| value.is_present()).unwrap_or_default()
        };
        let folder_name = || path.rsplit('/').nth(1).map(str::to_owned);
        let text = first(&["display", "text", "thread_name", "customTitle"]).text().trim().to_owned();
        lines.push(ListLine {
            bytes: record.offset..record.offset + record.source.len() as u64,
            session_id: first(&["sessionId", "session_id", "id"]).string().or_else(folder_name).unwrap_or_default(),
            folder: first(&["project"]).text().into_owned(),
            at: first(&["timestamp", "ts", "updated_at"]).time(),
            is_bare_command: text.starts_with('/') && !text.contains(' ') && !is_prompt(&text),
            text,
        });
    })?;
    Ok(lines)
}

fn is_prompt(text: &str) -> bool {
    let command = text.strip_prefix('/').and_then(|line| line.split_whitespace().next());
    let is_built_in = command.is_some_and(|name| BUILT_IN.split_whitespace().any(|built_in| built_in == name));
    !(text.is_empty() || text.starts_with('!') || is_built_in)
}

fn pastes(record: &Object<'_>, text: &str) -> Vec<(String, Paste)> {
    let paste = |number: &str, paste: Object<'_>| {
        let start = [" ", "]"].iter().find_map(|after| text.find(&format!("[Pasted text #{number}{after}")))?;
        let placeholder = &text[start..=start + text[start..].find(']')?];
        let hash = paste.get("contentHash").string().filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let file = hash.map(|hash| Paste::File(format!("paste-cache/{hash}.txt")));
        Some((placeholder.to_owned(), paste.get("content").string().map(Paste::Text).or(file)?))
    };
    record
        .get("pastedContents")
        .object()
        .entries()
        .filter_map(|(number, value)| paste(number, value.object()))
        .collect()
}

/// Sessions and their titles, from Codex's `session_index.jsonl` or Claude Code's `custom-title.json`.
pub fn parse_titles(path: &str, input: impl BufRead) -> io::Result<Vec<(String, String)>> {
    let mut titles = HashMap::new();
    records::each(input, &mut |&Record { fields: record, .. }| {
        let folder = || path.rsplit('/').nth(1).map(str::to_owned);
        let title = record.get("thread_name").string().or_else(|| record.get("customTitle").string());
        titles.extend(record.get("id").string().or_else(folder).zip(title));
    })?;
    Ok(titles.into_iter().filter(|(_, title)| !crate::is_blanked(title)).collect())
}
