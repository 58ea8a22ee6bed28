//! Standard output. On a terminal it has colour, fits the width, and is paged if it is long.

use std::{
    io::{self, BufWriter, StdoutLock, Write},
    process::ExitCode,
};

use anstream::AutoStream;
use anstyle::Style;
use anyhow::Result;
use recall_model::{
    Excerpt, Millis, TurnSummary,
    text::{one_line, printable},
};
use unicode_width::UnicodeWidthStr;

use super::{
    screen::{self, Screen},
    ui::{ID, MATCH, NAME_CHARS, PLAIN, PROMPT_CHARS, QUIET, time},
};

const COLUMN_GAP: usize = 2;
/// A name in a table is not cut shorter than this.
const MIN_NAME_WIDTH: usize = 12;

pub struct Out {
    stream: BufWriter<StdoutLock<'static>>,
    has_colour: bool,
    /// `None` unless it is a terminal.
    screen: Option<Screen>,
    /// What has been written so far, while it may yet go to a pager.
    held: Option<String>,
}

impl Out {
    pub fn new() -> Self {
        let has_colour = AutoStream::auto(io::stdout()).current_choice() == anstream::ColorChoice::AlwaysAnsi;
        Self { stream: BufWriter::new(io::stdout().lock()), has_colour, screen: Screen::of_stdout(), held: None }
    }

    /// For output that may be long. On a terminal, nothing shows until [`Self::finish`].
    pub fn paged() -> Self {
        let out = Self::new();
        Self { held: out.screen.map(|_| String::new()), ..out }
    }

    /// `None` unless it is a terminal.
    pub fn width(&self) -> Option<usize> {
        self.screen.map(|screen| screen.width)
    }

    pub fn line(&mut self, pieces: &[(Style, &str)]) -> Result<()> {
        let mut line = String::new();
        for (style, text) in pieces {
            let style = if self.has_colour { *style } else { PLAIN };
            line += &format!("{style}{}{style:#}", printable(text));
        }
        line.push('\n');
        match &mut self.held {
            Some(held) => held.push_str(&line),
            None => self.stream.write_all(line.as_bytes())?,
        }
        Ok(())
    }

    /// A line of a list. What a terminal has no room for gives way to an ellipsis.
    pub fn fitted(&mut self, pieces: &[(Style, &str)]) -> Result<()> {
        let mut room = self.width().unwrap_or(usize::MAX);
        let mut kept = Vec::new();
        for (position, (style, text)) in pieces.iter().enumerate() {
            let is_last = position + 1 == pieces.len();
            if text.width() > room || (text.width() == room && !is_last) {
                kept.extend([(*style, screen::start_within(text, room.saturating_sub(1))), (*style, "…")]);
                break;
            }
            room -= text.width();
            kept.push((*style, text));
        }
        self.line(&kept)
    }

    /// Prose, after `indent` on each line. On a terminal it breaks between words.
    pub fn wrapped(&mut self, indent: (Style, &str), style: Style, text: &str) -> Result<()> {
        for line in text.lines() {
            let Some(width) = self.width() else {
                self.line(&[indent, (style, line)])?;
                continue;
            };
            let room = width.saturating_sub(indent.1.width()).max(MIN_NAME_WIDTH);
            for part in textwrap::wrap(line, room) {
                self.line(&[indent, (style, &part)])?;
            }
        }
        Ok(())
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

        self.fitted(&[(ID, turn.id.as_str()), (QUIET, &format!("  {}", facts.join(" · ")))])
    }

    /// A turn's heading, and the start of its prompt.
    pub fn turn(&mut self, turn: &TurnSummary) -> Result<()> {
        self.heading(turn)?;
        self.fitted(&[(PLAIN, "  "), (PLAIN, &one_line(turn.caption(), PROMPT_CHARS))])
    }

    pub fn turn_on_one_line(&mut self, turn: &TurnSummary, text: &str) -> Result<()> {
        let mark = if turn.rewound { "(rewound) " } else { "" };
        self.one_line(turn.id.as_str(), turn.at, &turn.project_name, &format!("{mark}{text}"))
    }

    /// What `--oneline` prints of a turn or a session.
    pub fn one_line(&mut self, id: &str, at: Millis, project: &str, text: &str) -> Result<()> {
        let facts = format!("  {}  {}  ", time(at), one_line(project, NAME_CHARS));
        self.fitted(&[(ID, &one_line(id, PROMPT_CHARS)), (QUIET, &facts), (PLAIN, &one_line(text, PROMPT_CHARS))])
    }

    pub fn excerpt(&mut self, excerpt: &Excerpt, around: Style) -> Result<()> {
        self.fitted(&marked(excerpt, around))
    }

    /// Whether a table's numbers leave room for its names.
    pub fn has_room_for(&self, rows: &[Vec<String>]) -> bool {
        let widths = column_widths(rows);
        self.width().is_none_or(|width| numbers_width(&widths) + widths[0].min(2 * MIN_NAME_WIDTH) <= width)
    }

    /// A row of headings, then rows that each have a name and then numbers.
    pub fn columns(&mut self, rows: &[Vec<String>]) -> Result<()> {
        let mut widths = column_widths(rows);
        let room_for_names = self.width().unwrap_or(usize::MAX).saturating_sub(numbers_width(&widths));
        widths[0] = widths[0].min(room_for_names.max(MIN_NAME_WIDTH));
        for (number, row) in rows.iter().enumerate() {
            let style = if number == 0 { QUIET } else { PLAIN };
            self.line(&[(style, &aligned(row, &widths))])?;
        }
        Ok(())
    }

    /// Reports a failed write, which dropping would hide.
    pub fn finish(mut self) -> Result<ExitCode> {
        if let Some((held, screen)) = self.held.take().zip(self.screen)
            && !screen.page(&held)
        {
            self.stream.write_all(held.as_bytes())?;
        }
        self.stream.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Indented, with its matches standing out.
pub fn marked(excerpt: &Excerpt, around: Style) -> Vec<(Style, &str)> {
    let pieces = excerpt.pieces().into_iter().map(|piece| (if piece.is_marked { MATCH } else { around }, piece.text));
    [(PLAIN, "  ")].into_iter().chain(pieces).collect()
}

fn column_widths(rows: &[Vec<String>]) -> Vec<usize> {
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    (0..rows[0].len()).map(width).collect()
}

fn numbers_width(widths: &[usize]) -> usize {
    widths[1..].iter().map(|width| COLUMN_GAP + width).sum()
}

/// The name is aligned to the left, and the numbers to the right.
fn aligned(row: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (column, text) in row.iter().enumerate() {
        let is_too_wide = text.width() > widths[column];
        let text =
            &if is_too_wide { format!("{}…", screen::start_within(text, widths[column] - 1)) } else { text.clone() };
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
