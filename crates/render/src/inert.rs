//! Makes one message safe to put in a Markdown file: it stays Markdown, but holds no HTML, loads no image, and leaves
//! no block open. It changes as little as it can, and parses the result again to see that nothing is left.

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

use comrak::{
    Arena, Node, Options, ResolvedReference,
    nodes::{LineColumn, NodeValue},
    options::BrokenLinkReference,
};

/// An escape changes how the text around it is read, which can bring more HTML to light.
const ROUNDS: usize = 5;
/// A line that shows as nothing. Without it, an indented start would go on with a list that the last message ended in.
const END_OF_LIST: &str = "[//]: #";
const MAX_PARSED_BYTES: usize = 1 << 20;
/// How a tag, an image and a block of code start. A text that has none of these is safe as it is.
const OPENINGS: [&str; 4] = ["<", "![", "```", "~~~"];
const MIN_FENCE_LENGTH: usize = 3;
/// A deeper indent makes a line code.
const MAX_INDENT: usize = 3;

/// `text` must break its lines with `\n` alone. If it cannot be mended, all of it becomes a block of code.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !OPENINGS.iter().any(|opening| text.contains(opening)) {
        return Cow::Borrowed(text);
    }
    if text.len() > MAX_PARSED_BYTES {
        return Cow::Owned(fenced(text));
    }
    let is_indented = text.trim_start_matches('\n').starts_with([' ', '\t']);
    let mut safer = if is_indented { format!("{END_OF_LIST}\n\n{text}") } else { text.to_owned() };
    for _ in 0..ROUNDS {
        let faults = Faults::of(&safer, Viewer::WithTables).or_else(|| Faults::of(&safer, Viewer::WithoutTables));
        match faults {
            Some(faults) => safer = faults.mended(&safer),
            None => return Cow::Owned(safer),
        }
    }
    Cow::Owned(fenced(text))
}

/// A block of code whose fence is longer than any run of backticks in the text, which therefore cannot close it.
pub fn fenced(text: &str) -> String {
    fenced_as("", text)
}

pub fn fenced_as(language: &str, text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(MIN_FENCE_LENGTH.max(longest_run + 1));
    format!("{fence}{language}\n{text}\n{fence}")
}

/// Viewers differ on tables, and a cell can cut a code span in two, so a text is read both ways.
#[derive(Clone, Copy, PartialEq)]
enum Viewer {
    WithTables,
    WithoutTables,
}

/// What in a text would act on a viewer, or on the rest of the file.
#[derive(Default)]
struct Faults {
    /// Where a tag or an image starts.
    starts: Vec<LineColumn>,
    /// The lines of HTML blocks. Each could start a block of its own once the one before is text.
    html_lines: BTreeSet<usize>,
    missing_fence: Option<String>,
}

impl Faults {
    /// `None` if there are none.
    fn of(text: &str, viewer: Viewer) -> Option<Self> {
        let mut options = Options::default();
        options.extension.table = viewer == Viewer::WithTables;
        // Another message may define what `![name]` stands for.
        let define = |_: BrokenLinkReference<'_>| Some(ResolvedReference::new("", ""));
        options.parse.broken_link_callback = Some(Arc::new(define));
        let arena = Arena::new();
        let root = comrak::parse_document(&arena, text, &options);

        let mut faults = Self::default();
        for node in root.descendants() {
            let data = node.data();
            let place = data.sourcepos;
            match &data.value {
                NodeValue::HtmlInline(_) | NodeValue::Image(_) => faults.starts.push(place.start),
                NodeValue::HtmlBlock(_) => {
                    faults.starts.push(place.start);
                    faults.html_lines.extend(place.start.line + 1..=place.end.line);
                }
                // A block inside a list or a quote ends with that, and needs no fence.
                NodeValue::CodeBlock(block) if block.fenced && !block.closed && is_outermost(node) => {
                    let fence_character = char::from(block.fence_char);
                    faults.missing_fence = Some(fence_character.to_string().repeat(block.fence_length));
                }
                _ => {}
            }
        }
        if faults.starts.is_empty() && faults.missing_fence.is_none() {
            return None;
        }
        Some(faults)
    }

    /// Tags and images come first, since escaping them can change which blocks are open.
    fn mended(self, text: &str) -> String {
        if self.starts.is_empty() {
            let fence = self.missing_fence.unwrap_or_default();
            return format!("{}\n{fence}", text.trim_end_matches('\n'));
        }
        let mut mended = String::new();
        let mut done = 0;
        for at in self.signs_to_escape(text) {
            mended.push_str(&text[done..at]);
            mended.push('\\');
            done = at;
        }
        mended.push_str(&text[done..]);
        mended
    }

    fn signs_to_escape(&self, text: &str) -> BTreeSet<usize> {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        let starts = self.starts.iter().filter_map(|start| offset_of(&line_starts, start.line, start.column));
        let html_line_starts = self.html_lines.iter().filter_map(|line| offset_of(&line_starts, *line, 1));
        starts.chain(html_line_starts).filter_map(|at| sign_near(text, at)).collect()
    }
}

/// Whether only the document holds it. A node counts as its own first ancestor.
fn is_outermost(node: Node<'_>) -> bool {
    node.ancestors().nth(2).is_none()
}

/// Lines and columns count from one.
fn offset_of(line_starts: &[usize], line: usize, column: usize) -> Option<usize> {
    let lines_before = line.checked_sub(1)?;
    let bytes_before = column.checked_sub(1)?;
    let line_start = line_starts.get(lines_before)?;
    Some(line_start + bytes_before)
}

/// The character to escape, if a tag or an image starts at `at`, or after a short indent there.
fn sign_near(text: &str, at: usize) -> Option<usize> {
    let rest = text.get(at..)?;
    let indent = rest.bytes().take(MAX_INDENT).take_while(|byte| *byte == b' ').count();
    let after_indent = &rest[indent..];
    let has_sign = after_indent.starts_with('<') || after_indent.starts_with("![");
    has_sign.then_some(at + indent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_would_act_is_changed() {
        for (text, expected) in [
            ("a < b, `Vec<T>` and <https://a.test>", "a < b, `Vec<T>` and <https://a.test>"),
            ("```html\n<b>\n```", "```html\n<b>\n```"),
            ("한글 <img src=x> in Vec<String>", r"한글 \<img src=x> in Vec\<String>"),
            ("<div>\n<p>a <b>\n</div>", "\\<div>\n\\<p>a \\<b>\n\\</div>"),
            ("> - <!-- open", r"> - \<!-- open"),
            ("![a](http://a.test/p.png) ![b]", r"\![a](http://a.test/p.png) \![b]"),
            ("Here:\n\n````python\nfor a in", "Here:\n\n````python\nfor a in\n````"),
            ("<b>\n~~~\nopen", "\\<b>\n~~~\nopen\n~~~"),
        ] {
            assert_eq!(inert(text), expected);
        }
    }

    #[test]
    fn no_mixture_holds_html_or_swallows_what_follows() {
        let parts = [
            "<img src=x>",
            "<pre>",
            "```",
            "`",
            "\n",
            "\n\n",
            "\t",
            "> ",
            "- ",
            "\\",
            "|a|\n|-|\n",
            "|",
            "![a](b)",
            "한",
        ];
        let mut options = Options::default();
        options.extension.table = true;
        options.render.r#unsafe = true;
        for number in 0..parts.len().pow(4) {
            let text: String = (0..4).map(|place| parts[number / parts.len().pow(place) % parts.len()]).collect();
            let html = comrak::markdown_to_html(&format!("- item\n\n{}\n\n## Next", inert(&text)), &options);
            assert!(!html.contains("<img") && html.ends_with("<h2>Next</h2>\n"), "{text:?} gives {html}");
        }
    }
}
