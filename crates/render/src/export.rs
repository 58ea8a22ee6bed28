//! Turns as a file to hand to someone: Markdown, plain text, or one HTML page that loads nothing.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use recall_model::{
    Segment, SegmentKind,
    text::{one_line, printable, size},
};

use crate::{
    Renderer,
    inert::{fenced, inert},
    label, without_escapes,
};

const STYLES: [&str; 4] = [
    include_str!("../../../style/1-base.css"),
    include_str!("../../../style/4-reader.css"),
    include_str!("../../../style/5-content.css"),
    "html, body { height: auto; } h1 { margin: 28px 0 4px; font-size: 20px; line-height: 28px; } .turn { margin-top: 28px; }",
];
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// SVG is not among them, since it can hold a script.
pub const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_MARKDOWN_BYTES: usize = 200_000;
const CHEVRON: &str = r#"<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="M10 6l6 6-6 6"/></svg>"#;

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
    fn remarks(&self) -> impl Iterator<Item = &str> {
        self.is_rewound
            .then_some("This turn was rewound, and the session went on without it.")
            .into_iter()
            .chain(self.note)
    }
}

/// Writes as it goes, so an export of any size takes the memory of one turn.
pub struct Exporter<W> {
    out: W,
    layout: Layout,
}

impl<W: Write> Exporter<W> {
    pub fn begin(out: W, layout: Layout, title: &str) -> io::Result<Self> {
        let mut exporter = Self { out, layout };
        if layout == Layout::Html {
            write!(
                exporter.out,
                "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
                 <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\"><title>{}</title><style>{}</style><main class=\"column\">",
                escaped(title),
                STYLES.concat()
            )?;
        }
        Ok(exporter)
    }

    /// `notice` says whether secrets were redacted.
    pub fn session(&mut self, session: &SessionHeading<'_>, notice: &str) -> io::Result<()> {
        let [id, title, project] = [session.id, session.title, session.project].map(|text| one_line(text, 500));
        let started = session.started;
        match self.layout {
            Layout::Markdown => {
                self.passage(&format!("# Session: {id}\n\n**Project:** {project}"))?;
                self.plain(&format!("**Started:** {started}\n\n> {notice}\n\n"))
            }
            Layout::Text => self.plain(&format!("Session: {id}\nProject: {project}\n{notice}\n\n")),
            Layout::Html => {
                let facts = escaped(&format!("{project} · {started} · {id}"));
                write!(
                    self.out,
                    "<h1>{}</h1><p class=\"hint\">{facts}</p><p class=\"hint\">{notice}</p>",
                    escaped(&title)
                )
            }
        }
    }

    pub fn turn(&mut self, turn: &ExportedTurn<'_>) -> io::Result<()> {
        let ExportedTurn { prompt, typed_at, ended_at, .. } = turn;
        let (asked, answered) = match self.layout {
            Layout::Html => return self.html_turn(turn),
            Layout::Markdown => (format!("## User\n\n*{typed_at}*\n\n"), format!("## Assistant\n\n*{ended_at}*\n\n")),
            Layout::Text => (format!("[user] {typed_at} "), format!("[assistant] {ended_at} ")),
        };
        self.plain(&asked)?;
        self.passage(prompt)?;
        for remark in turn.remarks() {
            self.passage(&format!("Note: {remark}"))?;
        }
        if !turn.segments.is_empty() {
            self.plain(&answered)?;
        }
        Segment::walk(turn.segments).try_for_each(|segment| self.segment(segment, turn.folder))
    }

    fn segment(&mut self, segment: &Segment, folder: &str) -> io::Result<()> {
        let body = match segment.kind {
            SegmentKind::Image => String::new(),
            _ => without_escapes(segment.body.trim_end()),
        };
        if segment.kind == SegmentKind::Text {
            return self.passage(&body);
        }
        let (name, summary) = heading(segment, folder);
        if self.layout == Layout::Text {
            return self.plain(&format!("[{}]\n{body}\n\n", format!("{name} {summary}").trim_end()));
        }
        self.passage(&format!("**{name}**"))?;
        if body.is_empty() { Ok(()) } else { self.plain(&format!("{}\n\n", fenced(&body))) }
    }

    /// Text from a transcript, which must not act on a viewer or on the rest of the file.
    fn passage(&mut self, text: &str) -> io::Result<()> {
        let text = printable(text);
        let text = if self.layout == Layout::Markdown { inert(&text) } else { text.as_ref().into() };
        write!(self.out, "{text}\n\n")
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.write_all(if self.layout == Layout::Html { b"</main></html>\n" } else { b"" })?;
        self.out.flush()
    }

    /// It may be going to a terminal.
    fn plain(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(printable(text).as_bytes())
    }

    fn html_turn(&mut self, turn: &ExportedTurn<'_>) -> io::Result<()> {
        let renderer = Renderer { marks: &|_| Vec::new(), folder: turn.folder, copy_label: "", is_whole: true };
        let note: String = turn.remarks().map(|note| format!("<p class=\"note\">{}</p>", escaped(note))).collect();
        write!(
            self.out,
            "<article class=\"turn\"><div class=\"prompt\"><div class=\"text\"><div class=\"plain long\">{}</div></div>\
             <div class=\"turn-facts\">{}</div>{note}</div>{}</article>",
            escaped(turn.prompt),
            turn.typed_at,
            blocks(&renderer, turn.segments)
        )
    }
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    crate::html::escape(text, &mut html);
    html
}

fn heading(segment: &Segment, folder: &str) -> (String, String) {
    let failed = if segment.is_error { " (failed)" } else { "" };
    let (name, summary) = match segment.kind {
        SegmentKind::ToolUse => (one_line(&segment.name, 60), label(segment, folder)),
        SegmentKind::ToolResult => ("Output".to_owned(), size(segment.body.len() as u64)),
        SegmentKind::Notice => (one_line(&segment.name, 60), one_line(&without_escapes(&segment.body), 120)),
        kind => (format!("{kind:?}"), String::new()),
    };
    (name + failed, summary)
}

/// By the position of each call, those of its results. And for each segment, whether it is one of those.
fn pair_results(segments: &[Segment]) -> (HashMap<usize, Vec<usize>>, Vec<bool>) {
    let mut latest_calls: HashMap<&str, usize> = HashMap::new();
    let mut results: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut is_paired = vec![false; segments.len()];
    for (position, segment) in segments.iter().enumerate() {
        match (segment.kind, latest_calls.get(segment.call_id.as_str())) {
            (SegmentKind::ToolUse, _) => _ = latest_calls.insert(&segment.call_id, position),
            (SegmentKind::ToolResult, Some(call)) => {
                results.entry(*call).or_default().push(position);
                is_paired[position] = true;
            }
            _ => {}
        }
    }
    (results, is_paired)
}

fn blocks(renderer: &Renderer<'_>, segments: &[Segment]) -> String {
    let (results, is_paired) = pair_results(segments);
    let output = |segment: &Segment| {
        format!(
            "<div class=\"output\"><div class=\"text\"><div class=\"plain\">{}</div></div></div>",
            renderer.terminal(&segment.body)
        )
    };
    let block = |(position, segment): (usize, &Segment)| match segment.kind {
        SegmentKind::Text if segment.body.len() <= MAX_MARKDOWN_BYTES => {
            format!("<div class=\"prose\">{}</div>", renderer.markdown(&segment.body))
        }
        SegmentKind::Text => format!("<div class=\"plain\">{}</div>", escaped(&segment.body)),
        SegmentKind::Image if IMAGE_TYPES.contains(&segment.name.as_str()) => {
            format!(
                "<span class=\"image\"><img alt=\"Image\" src=\"data:{};base64,{}\"></span>",
                segment.name,
                escaped(segment.body.trim())
            )
        }
        SegmentKind::Image | SegmentKind::Interrupt => {
            format!("<p class=\"notice\"><span>{}</span></p>", heading(segment, "").0)
        }
        _ if is_paired[position] => String::new(),
        kind => {
            let (name, summary) = heading(segment, renderer.folder);
            let input = if kind == SegmentKind::ToolUse {
                format!("<div class=\"input\">{}</div>", renderer.tool_input(segment))
            } else {
                output(segment)
            };
            let inside = if segment.segments.is_empty() { String::new() } else { blocks(renderer, &segment.segments) };
            let own_results = results.get(&position).into_iter().flatten();
            let results: String = own_results.map(|result| output(&segments[*result])).collect();
            format!(
                "<details class=\"step\"><summary>{CHEVRON}<span class=\"name\">{}</span><span class=\"label\">{}</span></summary>\
                 <div class=\"step-body\">{input}{inside}{results}</div></details>",
                escaped(&name),
                escaped(&summary)
            )
        }
    };
    format!("<div class=\"blocks\">{}</div>", segments.iter().enumerate().map(block).collect::<String>())
}
