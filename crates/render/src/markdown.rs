use comrak::{Arena, Node, Options, nodes::NodeValue};

use crate::Renderer;

impl Renderer<'_> {
    /// Raw HTML is shown as text, an image becomes a link to it, and only web and mail links stay links.
    pub fn markdown(&self, text: &str) -> String {
        let mut options = Options::default();
        let extension = &mut options.extension;
        (extension.table, extension.strikethrough, extension.tasklist, extension.autolink) = (true, true, true, true);
        (options.render.escape, options.render.hardbreaks) = (true, true);
        let arena = Arena::new();
        let root = comrak::parse_document(&arena, text, &options);
        for node in root.descendants().collect::<Vec<_>>() {
            self.make_safe(node);
        }
        let mut html = String::new();
        if comrak::format_html(root, &options, &mut html).is_err() {
            return self.text(text);
        }
        // Text cannot hold these, as its `<` is escaped. A link must not replace the app.
        html.replace("<a href=", "<a target=\"_blank\" rel=\"noopener noreferrer\" href=")
            .replace("<table>", "<table tabindex=\"0\">")
            .replace("<input type=\"checkbox\"", "<input aria-hidden=\"true\" type=\"checkbox\"")
    }

    fn make_safe(&self, node: Node<'_>) {
        let value = &mut node.data_mut().value;
        *value = match std::mem::replace(value, NodeValue::Document) {
            NodeValue::Text(text) => NodeValue::Raw(self.text(&text)),
            NodeValue::HtmlInline(tag) => NodeValue::Raw(self.text(&tag)),
            NodeValue::HtmlBlock(block) => {
                NodeValue::Raw(format!("<p class=\"plain\">{}</p>", self.text(block.literal.trim_end())))
            }
            NodeValue::Code(code) => NodeValue::Raw(format!("<code>{}</code>", self.text(&code.literal))),
            NodeValue::CodeBlock(block) => {
                NodeValue::Raw(self.code(&block.literal, block.info.split([' ', ',']).next().unwrap_or_default()))
            }
            NodeValue::Link(link) | NodeValue::Image(link) if node.first_child().is_none() => {
                NodeValue::Raw(self.text(&link.url))
            }
            NodeValue::Link(link) | NodeValue::Image(link) if leads_out(&link.url) => NodeValue::Link(link),
            // Its words stay.
            NodeValue::Link(_) | NodeValue::Image(_) => NodeValue::Raw(String::new()),
            // The page has headings of its own above these.
            NodeValue::Heading(mut heading) => {
                heading.level = (heading.level + 2).min(6);
                NodeValue::Heading(heading)
            }
            other => other,
        };
    }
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
