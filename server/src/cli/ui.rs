//! All that reaches the terminal passes through here, and loses its control characters on the way.

use std::{
    io::{self, BufWriter, IsTerminal, Read, StdoutLock, Write},
    process::ExitCode,
};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use recall_config::{dates, private};
use recall_ingest::Problem;
use recall_model::{
    Excerpt, Millis, TurnSummary,
    text::{grouped, one_line, printable},
};
use recall_store::{Error, MAX_TEXT_BYTES};
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default();

/// How much of a project's or a machine's name is shown.
pub const NAME_CHARS: usize = 40;
/// How much of a prompt a list shows.
pub const PROMPT_CHARS: usize = 200;
/// The same, in a warning or a preview.
pub const SHORT_PROMPT_CHARS: usize = 70;
const COLUMN_GAP: usize = 2;

/// Standard output.
pub struct Out {
    stream: BufWriter<StdoutLock<'static>>,
    has_colour: bool,
}

impl Out {
    pub fn new() -> Self {
        let has_colour = AutoStream::auto(io::stdout()).current_choice() == anstream::ColorChoice::AlwaysAnsi;
        Self { stream: BufWriter::new(io::stdout().lock()), has_colour }
    }

    pub fn line(&mut self, pieces: &[(Style, &str)]) -> Result<()> {
        for (style, text) in pieces {
            let style = if self.has_colour { *style } else { PLAIN };
            write!(self.stream, "{style}{}{style:#}", printable(text))?;
        }
        Ok(writeln!(self.stream)?)
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.line(&[(PLAIN, text)])
    }

    /// Labels and their values, in two columns.
    pub fn table(&mut self, rows: &[(&str, String)]) -> Result<()> {
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + COLUMN_GAP;
        for (label, value) in rows {
            self.line(&[(QUIET, &format!("{label:width$}")), (PLAIN, value)])?;
        }
        Ok(())
    }

    /// A turn's id, time, project and marks.
    pub fn heading(&mut self, turn: &TurnSummary) -> Result<()> {
        self.heading_with(turn, "")
    }

    /// The same, with a remark at its end.
    pub fn heading_with(&mut self, turn: &TurnSummary, remark: &str) -> Result<()> {
        let mut facts = vec![time(turn.at), one_line(&turn.project_name, NAME_CHARS), turn.agent.to_string()];
        if let Some(name) = &turn.machine_name {
            facts.push(one_line(name, NAME_CHARS));
        }
        if turn.bookmarked {
            facts.push("★".to_owned());
        }
        if turn.rewound {
            facts.push("rewound".to_owned());
        }
        if turn.deleted {
            facts.push("deleted".to_owned());
        }
        facts.extend(turn.tags.iter().map(|tag| format!("#{tag}")));
        facts.push(remark.to_owned());
        facts.retain(|fact| !fact.is_empty());

        self.line(&[(ID, turn.id.as_str()), (QUIET, &format!("  {}", facts.join(" · ")))])
    }

    /// A turn's heading, and the start of its prompt.
    pub fn turn(&mut self, turn: &TurnSummary) -> Result<()> {
        self.heading(turn)?;
        self.text(&format!("  {}", one_line(turn.caption(), PROMPT_CHARS)))
    }

    pub fn turn_on_one_line(&mut self, turn: &TurnSummary, text: &str) -> Result<()> {
        let mark = if turn.rewound { "(rewound) " } else { "" };
        self.one_line(turn.id.as_str(), turn.at, &turn.project_name, &format!("{mark}{text}"))
    }

    /// What `--oneline` prints of a turn or a session.
    pub fn one_line(&mut self, id: &str, at: Millis, project: &str, text: &str) -> Result<()> {
        let facts = format!("  {}  {}  ", time(at), one_line(project, NAME_CHARS));
        self.line(&[(ID, &one_line(id, PROMPT_CHARS)), (QUIET, &facts), (PLAIN, &one_line(text, PROMPT_CHARS))])
    }

    pub fn excerpt(&mut self, excerpt: &Excerpt, around: Style) -> Result<()> {
        let mut pieces = vec![(PLAIN, "  ")];
        for piece in excerpt.pieces() {
            let style = if piece.is_marked { MATCH } else { around };
            pieces.push((style, piece.text));
        }
        self.line(&pieces)
    }

    /// A row of headings, then rows that each have a name and then numbers.
    pub fn columns(&mut self, rows: &[Vec<String>]) -> Result<()> {
        let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        for (number, row) in rows.iter().enumerate() {
            let style = if number == 0 { QUIET } else { PLAIN };
            self.line(&[(style, &aligned(row, &widths))])?;
        }
        Ok(())
    }

    /// Reports a failed write, which dropping would hide.
    pub fn finish(mut self) -> Result<ExitCode> {
        self.stream.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The name is aligned to the left, and the numbers to the right.
fn aligned(row: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (column, text) in row.iter().enumerate() {
        let padding = widths[column] - text.width();
        if column == 0 {
            line.push_str(text);
            line.push_str(&" ".repeat(padding));
        } else {
            line.push_str(&" ".repeat(COLUMN_GAP + padding));
            line.push_str(text);
        }
    }
    line
}

pub fn say(text: &str) -> Result<ExitCode> {
    let mut out = Out::new();
    out.text(text)?;
    out.finish()
}

pub fn json(value: &impl serde::Serialize) -> Result<ExitCode> {
    say(&crate::json::printable(value)?)
}

pub fn json_list<T>(items: &[T], shape: impl Fn(&T) -> serde_json::Value) -> Result<ExitCode> {
    json(&items.iter().map(shape).collect::<Vec<_>>())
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
