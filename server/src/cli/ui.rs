//! All that reaches the terminal passes through here, and loses its control characters on the way.

use std::{
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
    process::ExitCode,
};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use recall_ingest::Problem;
use recall_model::{
    Millis, TurnSummary,
    text::{grouped, one_line, printable},
};
use recall_store::{Error, dates};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const QUIET: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const MATCH: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default();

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
        let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + 2;
        rows.iter().try_for_each(|(label, value)| self.line(&[(QUIET, &format!("{label:width$}")), (PLAIN, value)]))
    }

    /// A turn's id, time, project and marks.
    pub fn heading(&mut self, turn: &TurnSummary) -> Result<()> {
        let mut facts = vec![time(turn.at), one_line(&turn.project_name, 40), turn.agent.to_string()];
        let marks = [(turn.bookmarked, "★"), (turn.rewound, "rewound"), (turn.deleted, "deleted")];
        facts.extend(marks.iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| (*mark).to_owned()));
        facts.extend(turn.tags.iter().map(|tag| format!("#{tag}")));
        facts.retain(|fact| !fact.is_empty());
        self.line(&[(ID, turn.id.as_str()), (QUIET, &format!("  {}", facts.join(" · ")))])
    }

    /// Reports a failed write, which dropping would hide.
    pub fn finish(mut self) -> Result<ExitCode> {
        self.stream.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

pub fn say(text: &str) -> Result<ExitCode> {
    let mut out = Out::new();
    out.text(text)?;
    out.finish()
}

pub fn json(value: &impl serde::Serialize) -> Result<ExitCode> {
    let mut text = serde_json::to_string_pretty(value)?;
    // JSON escapes only the first 32 control characters.
    if printable(&text) != text {
        let is_safe = |c: char| printable(c.encode_utf8(&mut [0; 4])).starts_with(c);
        text = text.chars().map(|c| if is_safe(c) { c.to_string() } else { format!("\\u{:04x}", c as u32) }).collect();
    }
    say(&text)
}

pub fn json_list<T>(items: &[T], shape: impl Fn(&T) -> serde_json::Value) -> Result<ExitCode> {
    json(&items.iter().map(shape).collect::<Vec<_>>())
}

pub fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

pub fn problem(problem: &Problem) {
    note(&format!("Warning: {}: {}", problem.path, problem.message));
}

pub fn fail(error: &anyhow::Error) -> ExitCode {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    note(&format!("Error: {error:#}"));
    if let Some(hint) = error.downcast_ref().and_then(Error::hint) {
        note(&format!("Hint: {hint}"));
    }
    ExitCode::FAILURE
}

/// `None` without a terminal, where nothing asks.
pub fn confirm(question: &str) -> Result<Option<bool>> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{} [y/N] ", printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}

pub fn time(at: Millis) -> String {
    dates::local(at).strftime("%Y-%m-%d %H:%M").to_string()
}

/// "1 turn", "2,048 turns".
pub fn count(count: impl TryInto<i64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(i64::MAX);
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
