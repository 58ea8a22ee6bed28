//! Makes one message safe to put in a Markdown file: it stays Markdown, but holds no HTML, loads no image, and leaves
//! no block open. It changes as little as it can, and the parser has the last word.

use std::{borrow::Cow, collections::BTreeSet, sync::Arc};

use comrak::{
    Arena, Options, ResolvedReference,
    nodes::{LineColumn, NodeValue},
    options::BrokenLinkReference,
};

/// An escape changes how the text around it is read, which can bring more HTML to light.
const ROUNDS: usize = 5;
/// A line that shows as nothing. Without it, an indented start would go on with a list that the last message ended in.
const END_OF_LIST: &str = "[//]: #";
const MAX_PARSED_BYTES: usize = 1 << 20;

/// `text` must break its lines with `\n` alone.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !["<", "![", "```", "~~~"].iter().any(|sign| text.contains(sign)) {
        return Cow::Borrowed(text);
    }
    let is_indented = text.trim_start_matches('\n').starts_with([' ', '\t']);
    let mut safer = if is_indented { format!("{END_OF_LIST}\n\n{text}") } else { text.to_owned() };
    for _ in (0..ROUNDS).filter(|_| text.len() <= MAX_PARSED_BYTES) {
        // Viewers differ on tables, and a cell can cut a code span in two.
        let Some(faults) = [true, false].into_iter().find_map(|has_tables| Faults::of(&safer, has_tables)) else {
            return Cow::Owned(safer);
        };
        safer = faults.mended(&safer);
    }
    Cow::Owned(fenced(text))
}

/// A block of code whose fence is longer than any run of backticks in the text, which therefore cannot close it.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

#[derive(Default)]
struct Faults {
    /// Where a tag or an image starts.
    starts: Vec<LineColumn>,
    /// The lines of HTML blocks. Each could start a block of its own once the one before is text.
    html_lines: BTreeSet<usize>,
    missing_fence: Option<String>,
}

impl Faults {
    fn of(text: &str, has_tables: bool) -> Option<Self> {
        let mut options = Options::default();
        options.extension.table = has_tables;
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
                // One inside a list or a quote ends with that.
                NodeValue::CodeBlock(block) if block.fenced && !block.closed && node.ancestors().nth(2).is_none() => {
                    faults.missing_fence = Some(char::from(block.fence_char).to_string().repeat(block.fence_length));
                }
                _ => {}
            }
        }
        (!faults.starts.is_empty() || faults.missing_fence.is_some()).then_some(faults)
    }

    fn mended(self, text: &str) -> String {
        if self.starts.is_empty() {
            return format!("{}\n{}", text.trim_end_matches('\n'), self.missing_fence.unwrap_or_default());
        }
        let line_starts: Vec<usize> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let offset = |line: usize, column: usize| Some(line_starts.get(line.checked_sub(1)?)? + column.checked_sub(1)?);
        let starts = self.starts.iter().filter_map(|start| offset(start.line, start.column));
        let openings = self.html_lines.iter().filter_map(|line| offset(*line, 1));
        let signs: BTreeSet<usize> = starts.chain(openings).filter_map(|at| sign_near(text, at)).collect();

        let mut mended = String::new();
        let mut done = 0;
        for at in signs {
            mended.extend([&text[done..at], "\\"]);
            done = at;
        }
        mended + &text[done..]
    }
}

/// The character to escape, if a tag or an image starts at `at`, or after a short indent there.
fn sign_near(text: &str, at: usize) -> Option<usize> {
    let rest = text.get(at..)?;
    let indent = rest.bytes().take(3).take_while(|byte| *byte == b' ').count();
    let rest = &rest[indent..];
    (rest.starts_with('<') || rest.starts_with("![")).then_some(at + indent)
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
