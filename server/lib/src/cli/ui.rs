//! Messages, questions and input. All that reaches the terminal loses its control characters here or in [`Out`].

use std::{
    io::{self, IsTerminal, Read, Write},
    process::ExitCode,
};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use recall_config::{dates, private};
use recall_ingest::Problem;
use recall_model::{
    Millis,
    text::{grouped, printable},
};
use recall_store::{Error, MAX_TEXT_BYTES};

pub use super::out::Out;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// How much of a project's or a machine's name is shown.
pub const NAME_CHARS: usize = 40;
/// How much of a prompt a list shows.
pub const PROMPT_CHARS: usize = 200;
/// The same, in a warning or a preview.
pub const SHORT_PROMPT_CHARS: usize = 70;

pub fn say(text: &str) -> Result<ExitCode> {
    let mut out = Out::new();
    out.text(text)?;
    out.finish()
}

pub fn json(value: &impl serde::Serialize) -> Result<ExitCode> {
    say(&crate::json::printable(value)?)
}

pub fn json_list<T>(items: &[T], shape: impl Fn(&T) -> serde_json::Value) -> Result<ExitCode> {
    say(&crate::json::printable_value(&items.iter().map(shape).collect()))
}

pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

/// Says that a list was cut, if it was.
pub fn note_cut(shown: usize, total: usize) {
    if total > shown {
        note(&format!("Showing {} of {}. `--limit 0` shows all.", grouped(shown as i64), grouped(total as i64)));
    }
}

pub fn problem(problem: &Problem) {
    note(&format!("Warning: {}: {}", problem.path, problem.message));
}

pub fn exit_code(has_succeeded: bool) -> ExitCode {
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    // A reader such as `head` has all that it wanted.
    if is_broken_pipe(error) {
        return ExitCode::SUCCESS;
    }

    note(&format!("Error: {error:#}"));
    let store_hint = error.downcast_ref().and_then(Error::hint);
    let settings_hint = error.downcast_ref().and_then(recall_config::Error::hint);
    if let Some(hint) = store_hint.or(settings_hint) {
        note(&format!("Hint: {hint}"));
    }
    ExitCode::FAILURE
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref::<Error>() {
        Some(Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` without a terminal, where nothing asks.
pub fn ask(question: &str) -> Result<Option<String>> {
    if !has_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{}", printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().to_owned()))
}

pub fn ask_hidden(question: &str) -> Result<Option<String>> {
    if !has_terminal() {
        return Ok(None);
    }
    Ok(Some(rpassword::prompt_password(question)?))
}

pub fn confirm(question: &str) -> Result<Option<bool>> {
    let answer = ask(&format!("{question} [y/N] "))?;
    Ok(answer.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// For what needs `-y` or a person's word. `done` is what would happen, as in "deleted".
pub fn is_agreed(has_said_yes: bool, question: &str, done: &str) -> Result<bool> {
    if has_said_yes {
        return Ok(true);
    }
    let Some(answer) = confirm(question)? else {
        let problem = format!("there is no terminal to ask on, so nothing was {done}");
        return Err(Error::refused(problem, "Add -y.").into());
    };
    Ok(answer)
}

/// All of stdin but its last line break.
pub fn piped_text() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_TEXT_BYTES {
        let problem = format!("the input is over {} MiB", MAX_TEXT_BYTES >> 20);
        return Err(Error::refused(problem, "Give a shorter text. Nothing was changed.").into());
    }
    Ok(private::decode(&bytes).trim_end_matches(['\r', '\n']).to_owned())
}

pub fn time(at: Millis) -> String {
    dates::local(at).strftime("%Y-%m-%d %H:%M").to_string()
}

/// "1 turn", "2,048 turns".
pub fn count(count: impl TryInto<i64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(i64::MAX);
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", grouped(count))
}
