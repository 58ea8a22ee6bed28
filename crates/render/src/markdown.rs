//! Markdown as HTML that runs nothing and loads nothing.

use comrak::{Arena, Node, Options, nodes::NodeValue};

use crate::Renderer;

/// The page has headings of its own above those of a message.
const PAGE_HEADING_LEVELS: u8 = 2;
const MAX_HEADING_LEVEL: u8 = 6;

impl Renderer<'_> {
    /// Raw HTML is shown as text, an image becomes a link to it, and only web and mail links stay links.
    pub fn markdown(&self, text: &str) -> String {
        self.markdown_with(Options::default(), text)
    }

    /// The same for a file, whose front matter is shown as code.
    pub fn markdown_file(&self, text: &str) -> String {
        let mut options = Options::default();
        options.extension.front_matter_delimiter = Some("---".to_owned());
        self.markdown_with(options, text)
    }

    fn markdown_with(&self, mut options: Options<'_>, text: &str) -> String {
        options.extension.table = true;
        options.extension.strikethrough = true;
        options.extension.tasklist = true;
        options.extension.autolink = true;
        options.extension.cjk_friendly_emphasis = true;
        options.extension.math_dollars = true;
        options.extension.math_latex = true;
        options.render.escape = true;
        options.render.hardbreaks = true;

        let arena = Arena::new();
        let root = comrak::parse_document(&arena, text, &options);
        let nodes: Vec<_> = root.descendants().collect();
        let lines: Vec<&str> = text.lines().collect();
        for node in nodes {
            restore_formula(node, &lines);
            self.make_safe(node);
        }
        let mut html = String::new();
        if comrak::format_html(root, &options, &mut html).is_err() {
            return self.text(text);
        }
        with_attributes(&html)
    }

    fn make_safe(&self, node: Node<'_>) {
        let value = &mut node.data_mut().value;
        *value = match std::mem::replace(value, NodeValue::Document) {
            NodeValue::Text(text) => NodeValue::Raw(self.text(&text)),
            NodeValue::HtmlInline(tag) => NodeValue::Raw(self.text(&tag)),
            NodeValue::HtmlBlock(block) => {
                let source = self.text(block.literal.trim_end());
                NodeValue::Raw(format!("<p class=\"plain\">{source}</p>"))
            }
            NodeValue::Code(code) => NodeValue::Raw(format!("<code>{}</code>", self.text(&code.literal))),
            NodeValue::CodeBlock(block) => {
                let language = block.info.split([' ', ',']).next().unwrap_or_default();
                NodeValue::Raw(self.code(&block.literal, language))
            }
            NodeValue::FrontMatter(source) => NodeValue::Raw(self.code(source.trim_end(), "yaml")),
            // One that has no words shows its address.
            NodeValue::Link(link) | NodeValue::Image(link) if node.first_child().is_none() => {
                NodeValue::Raw(self.text(&link.url))
            }
            NodeValue::Link(link) | NodeValue::Image(link) if leads_out(&link.url) => NodeValue::Link(link),
            // Its words stay, since they are nodes of their own.
            NodeValue::Link(_) | NodeValue::Image(_) => NodeValue::Raw(String::new()),
            NodeValue::Heading(mut heading) => {
                heading.level = (heading.level + PAGE_HEADING_LEVELS).min(MAX_HEADING_LEVEL);
                NodeValue::Heading(heading)
            }
            other => other,
        };
    }
}

/// Makes text of a formula, as it was written. Markdown would take its backslashes and underscores for its own.
fn restore_formula(node: Node<'_>, lines: &[&str]) {
    let mut data = node.data_mut();
    let NodeValue::Math(formula) = &data.value else { return };
    // The parser does not say which signs stood around it.
    let start = data.sourcepos.start;
    let line = lines.get(start.line.saturating_sub(1)).copied().unwrap_or_default();
    let has_brackets = line.as_bytes().get(start.column.saturating_sub(1)) == Some(&b'\\');

    let literal = &formula.literal;
    let written = if has_brackets && formula.display_math {
        format!(r"\[{literal}\]")
    } else if has_brackets {
        format!(r"\({literal}\)")
    } else if formula.display_math {
        format!("$${literal}$$")
    } else {
        format!("${literal}$")
    };
    data.value = NodeValue::Text(written.into());
}

/// Adds to the parser's tags. Text cannot hold them, as its `<` is escaped. A link must not replace the app.
fn with_attributes(html: &str) -> String {
    html.replace("<a href=", "<a target=\"_blank\" rel=\"noopener noreferrer\" href=")
        .replace("<table>", "<table tabindex=\"0\">")
        .replace("<input type=\"checkbox\"", "<input aria-hidden=\"true\" type=\"checkbox\"")
}

fn leads_out(url: &str) -> bool {
    ["https://", "http://", "mailto:"].iter().any(|scheme| url.starts_with(scheme))
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(markdown: &str, html: &str) {
        assert_eq!(crate::for_tests().markdown(markdown).trim_end(), html);
    }

    #[test]
    fn matches_are_marked_in_prose_and_code() {
        check(
            "a **needle** and `needle`",
            "<p>a <strong><mark>needle</mark></strong> and <code><mark>needle</mark></code></p>",
        );
    }

    #[test]
    fn a_formula_is_left_as_written() {
        for text in [r"Let \(S = \{1\}\) be", r"$$a_{i} \cdot b_{j}$$", r"\[x_1 * y_2 * z\]", "$5 or $10", "$A/$B"] {
            check(text, &format!("<p>{text}</p>"));
        }
        check("> - $<b>$", "<blockquote>\n<ul>\n<li>$&lt;b&gt;$</li>\n</ul>\n</blockquote>");
    }

    #[test]
    fn bold_closes_before_a_particle() {
        check("**캐시(cache)**에", "<p><strong>캐시(cache)</strong>에</p>");
    }

    #[test]
    fn html_stays_text() {
        check("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>");
        check("<script>x</script>", "<p class=\"plain\">&lt;script&gt;x&lt;/script&gt;</p>");
    }

    #[test]
    fn only_outward_links_stay_and_no_image_loads() {
        check("[a](javascript:x) [b](/prefs?lang=ko) [c](src/a.rs)", "<p>a b c</p>");
        check(
            "![b](http://example.com/b.png)",
            r#"<p><a target="_blank" rel="noopener noreferrer" href="http://example.com/b.png">b</a></p>"#,
        );
    }

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        assert!(crate::for_tests().markdown(&(">".repeat(50_000) + "x")).contains('x'));
    }
}
