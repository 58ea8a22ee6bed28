//! All that reaches the terminal passes through here, and loses its control characters on the way.

use std::{
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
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
        facts.extend(turn.machine_name.iter().map(|name| one_line(name, 40)));
        let marks = [(turn.bookmarked, "★"), (turn.rewound, "rewound"), (turn.deleted, "deleted")];
        facts.extend(marks.iter().filter(|(is_set, _)| *is_set).map(|(_, mark)| (*mark).to_owned()));
        facts.extend(turn.tags.iter().map(|tag| format!("#{tag}")));
        facts.retain(|fact| !fact.is_empty());
        self.line(&[(ID, turn.id.as_str()), (QUIET, &format!("  {}", facts.join(" · ")))])
    }

    /// A turn's heading, and the start of its prompt.
    pub fn turn(&mut self, turn: &TurnSummary) -> Result<()> {
        self.heading(turn)?;
        self.text(&format!("  {}", one_line(&turn.prompt, 200)))
    }

    pub fn excerpt(&mut self, excerpt: &Excerpt, around: Style) -> Result<()> {
        let pieces = excerpt.pieces().into_iter().map(|(text, is_match)| (if is_match { MATCH } else { around }, text));
        self.line(&[(PLAIN, "  ")].into_iter().chain(pieces).collect::<Vec<_>>())
    }

    /// A row of headings, then rows that each have a name and then numbers.
    pub fn columns(&mut self, rows: &[Vec<String>]) -> Result<()> {
        let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
        for (number, row) in rows.iter().enumerate() {
            let cell = |(column, text): (usize, &String)| {
                let gap = " ".repeat(widths[column] - text.width());
                if column == 0 { format!("{text}{gap}") } else { format!("  {gap}{text}") }
            };
            self.line(&[(
                if number == 0 { QUIET } else { PLAIN },
                &row.iter().enumerate().map(cell).collect::<String>(),
            )])?;
        }
        Ok(())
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

pub fn fail(error: &anyhow::Error) -> ExitCode {
    let cause = if let Some(Error::Io(cause)) = error.downcast_ref() { Some(cause) } else { error.downcast_ref() };
    if cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    note(&format!("Error: {error:#}"));
    let settings_hint = error.downcast_ref().and_then(recall_config::Error::hint);
    if let Some(hint) = error.downcast_ref().and_then(Error::hint).or(settings_hint) {
        note(&format!("Hint: {hint}"));
    }
    ExitCode::FAILURE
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
    Ok(has_terminal().then(|| rpassword::prompt_password(question)).transpose()?)
}

pub fn confirm(question: &str) -> Result<Option<bool>> {
    Ok(ask(&format!("{question} [y/N] "))?.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// For what needs `-y` or a person's word. `done` is what would happen, as in "deleted".
pub fn is_agreed(has_said_yes: bool, question: &str, done: &str) -> Result<bool> {
    let refusal = || Error::refused(format!("there is no terminal to ask on, so nothing was {done}"), "Add -y.");
    Ok(has_said_yes || confirm(question)?.ok_or_else(refusal)?)
}

/// All of stdin but its last line break.
pub fn piped_text() -> Result<String> {
    let mut bytes = Vec::new();
    io::Read::read_to_end(&mut io::Read::take(io::stdin(), MAX_TEXT_BYTES as u64 + 1), &mut bytes)?;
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
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
