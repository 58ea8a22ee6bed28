//! Turns as a file to hand to someone: Markdown, plain text, or one HTML page that loads nothing.

mod web_page;

use std::io::{self, Write};

use recall_model::{
    Segment, SegmentKind, notice,
    text::{one_line, printable, size},
};

use crate::{
    PlainBlock,
    inert::{fenced_as, inert},
    label, plain_input, without_escapes,
};

/// SVG is not among them, since it can hold a script.
pub const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_SESSION_FACT_CHARS: usize = 500;
const MAX_STEP_NAME_CHARS: usize = 60;
const MAX_NOTICE_SUMMARY_CHARS: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Markdown,
    Text,
    Html,
}

pub struct SessionHeading<'a> {
    pub id: &'a str,
    pub title: &'a str,
    pub project: &'a str,
    pub started: &'a str,
}

pub struct ExportedTurn<'a> {
    pub prompt: &'a str,
    pub typed_at: &'a str,
    pub ended_at: &'a str,
    pub note: Option<&'a str>,
    pub is_rewound: bool,
    pub segments: &'a [Segment],
    /// Paths inside it are shown without it.
    pub folder: &'a str,
}

impl ExportedTurn<'_> {
    fn remarks(&self) -> Vec<&str> {
        let mut remarks = Vec::new();
        if self.is_rewound {
            remarks.push("This turn was rewound, and the session went on without it.");
        }
        if let Some(note) = self.note {
            remarks.push(note);
        }
        remarks
    }
}

/// Writes as it goes, so an export of any size takes the memory of one turn.
pub struct Exporter<W> {
    out: W,
    layout: Layout,
}

impl<W: Write> Exporter<W> {
    pub fn begin(mut out: W, layout: Layout, title: &str) -> io::Result<Self> {
        if layout == Layout::Html {
            web_page::begin(&mut out, title)?;
        }
        Ok(Self { out, layout })
    }

    /// `notice` says whether secrets were redacted.
    pub fn session(&mut self, session: &SessionHeading<'_>, notice: &str) -> io::Result<()> {
        let id = one_line(session.id, MAX_SESSION_FACT_CHARS);
        let project = one_line(session.project, MAX_SESSION_FACT_CHARS);
        let started = session.started;
        match self.layout {
            Layout::Markdown => {
                self.passage(&format!("# Session: {id}\n\n**Project:** {project}"))?;
                self.plain(&format!("**Started:** {started}\n\n> {notice}\n\n"))
            }
            Layout::Text => self.plain(&format!("Session: {id}\nProject: {project}\n{notice}\n\n")),
            Layout::Html => {
                let title = one_line(session.title, MAX_SESSION_FACT_CHARS);
                let facts = format!("{project} · {started} · {id}");
                web_page::session(&mut self.out, &title, &facts, notice)
            }
        }
    }

    pub fn turn(&mut self, turn: &ExportedTurn<'_>) -> io::Result<()> {
        match self.layout {
            Layout::Markdown => {
                let prompt_heading = format!("## User\n\n*{}*\n\n", turn.typed_at);
                let answer_heading = format!("## Assistant\n\n*{}*\n\n", turn.ended_at);
                self.headed_turn(turn, &prompt_heading, &answer_heading)
            }
            Layout::Text => {
                let prompt_heading = format!("[user] {} ", turn.typed_at);
                let answer_heading = format!("[assistant] {} ", turn.ended_at);
                self.headed_turn(turn, &prompt_heading, &answer_heading)
            }
            Layout::Html => web_page::turn(&mut self.out, turn),
        }
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.layout == Layout::Html {
            web_page::finish(&mut self.out)?;
        }
        self.out.flush()
    }

    /// A turn in Markdown or in plain text.
    fn headed_turn(&mut self, turn: &ExportedTurn<'_>, prompt_heading: &str, answer_heading: &str) -> io::Result<()> {
        self.plain(prompt_heading)?;
        self.passage(turn.prompt)?;
        for remark in turn.remarks() {
            self.passage(&format!("Note: {remark}"))?;
        }
        if !turn.segments.is_empty() {
            self.plain(answer_heading)?;
        }
        for segment in Segment::walk(turn.segments) {
            self.segment(segment, turn.folder)?;
        }
        Ok(())
    }

    fn segment(&mut self, segment: &Segment, folder: &str) -> io::Result<()> {
        if segment.kind == SegmentKind::Text {
            return self.passage(&without_escapes(segment.body.trim_end()));
        }
        let blocks = match segment.kind {
            SegmentKind::ToolUse => plain_input(segment, folder),
            SegmentKind::Image => Vec::new(),
            _ => vec![PlainBlock { language: "", text: segment.body.clone() }],
        };

        let name = step_name(segment);
        if self.layout == Layout::Text {
            // A notice's summary would only repeat it.
            let summary =
                if segment.kind == SegmentKind::Notice { String::new() } else { step_summary(segment, folder) };
            let heading = format!("{name} {summary}");
            self.plain(&format!("[{}]\n", heading.trim_end()))?;
        } else {
            self.passage(&format!("**{name}**"))?;
        }
        for PlainBlock { language, text } in blocks {
            let text = without_escapes(text.trim_end());
            if self.layout == Layout::Text {
                self.plain(&format!("{text}\n"))?;
            } else if !text.is_empty() {
                self.plain(&format!("{}\n\n", fenced_as(language, &text)))?;
            }
        }
        if self.layout == Layout::Text { self.plain("\n") } else { Ok(()) }
    }

    /// Text from a transcript, which must not act on a viewer or on the rest of the file.
    fn passage(&mut self, text: &str) -> io::Result<()> {
        let shown = printable(text);
        if self.layout == Layout::Markdown {
            write!(self.out, "{}\n\n", inert(&shown))
        } else {
            write!(self.out, "{shown}\n\n")
        }
    }

    /// Writes `text` as it is, but for control characters: it may be going to a terminal.
    fn plain(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(printable(text).as_bytes())
    }
}

/// What a segment that is not text is called.
fn step_name(segment: &Segment) -> String {
    let mut name = match segment.kind {
        SegmentKind::Notice if segment.name == notice::TYPED => "Typed by the user".to_owned(),
        SegmentKind::ToolUse | SegmentKind::Notice => one_line(&segment.name, MAX_STEP_NAME_CHARS),
        SegmentKind::ToolResult => "Output".to_owned(),
        kind => format!("{kind:?}"),
    };
    if segment.is_refused {
        name.push_str(" (refused)");
    } else if segment.is_error {
        name.push_str(" (failed)");
    }
    name
}

/// The line that stands beside its name.
fn step_summary(segment: &Segment, folder: &str) -> String {
    match segment.kind {
        SegmentKind::ToolUse => label(segment, folder),
        SegmentKind::ToolResult => size(segment.body.len() as u64),
        SegmentKind::Notice => one_line(&without_escapes(&segment.body), MAX_NOTICE_SUMMARY_CHARS),
        _ => String::new(),
    }
}
