//! Escapes text, and wraps parts of it in classes and marks.

use std::ops::Range;

use crate::Renderer;

/// Ranges with their classes: sorted, and not overlapping.
pub type Layer = Vec<(Range<usize>, &'static str)>;

pub fn escape(text: &str, html: &mut String) {
    for c in recall_model::text::printable(text).chars() {
        match c {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            other => html.push(other),
        }
    }
}

impl Renderer<'_> {
    /// Plain text, with its matches marked.
    pub fn text(&self, text: &str) -> String {
        let mut html = String::new();
        self.paint(text, &[], &mut html);
        html
    }

    pub(crate) fn paint(&self, text: &str, layers: &[&Layer], html: &mut String) {
        let marks = (self.marks)(text);
        let (mut marks, mut done) = (marks.iter().peekable(), 0);
        while done < text.len() {
            let mark = marks.next_if(|mark| mark.start <= done);
            let end = mark.map_or_else(|| marks.peek().map_or(text.len(), |next| next.start), |mark| mark.end);
            html.push_str(if mark.is_some() { "<mark>" } else { "" });
            paint_classes(text, done..end, layers, html);
            html.push_str(if mark.is_some() { "</mark>" } else { "" });
            done = end;
        }
    }
}

fn paint_classes(text: &str, mut rest: Range<usize>, layers: &[&Layer], html: &mut String) {
    while !rest.is_empty() {
        let (mut end, mut classes) = (rest.end, Vec::new());
        for layer in layers {
            match layer.get(layer.partition_point(|(range, _)| range.end <= rest.start)) {
                Some((range, class)) if range.start <= rest.start => {
                    end = end.min(range.end);
                    classes.push(*class);
                }
                Some((range, _)) => end = end.min(range.start),
                None => {}
            }
        }
        if classes.is_empty() {
            escape(&text[rest.start..end], html);
        } else {
            html.extend(["<span class=\"", &classes.join(" "), "\">"]);
            escape(&text[rest.start..end], html);
            html.push_str("</span>");
        }
        rest.start = end;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_mark_stays_whole_across_classes() {
        let mut html = String::new();
        crate::for_tests().paint("<a needle", &[&vec![(0..5, "x")]], &mut html);
        assert_eq!(html, r#"<span class="x">&lt;a </span><mark><span class="x">ne</span>edle</mark>"#);
    }
}
