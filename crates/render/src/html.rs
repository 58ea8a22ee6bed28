//! Escapes text, and wraps parts of it in classes and marks.

use std::ops::Range;

use recall_model::text::printable;

use crate::Renderer;

/// Ranges with their classes: sorted, and not overlapping.
pub type Layer = Vec<(Range<usize>, &'static str)>;

/// Adds `place` at the end of `layer`. It joins the last range if that touches it and has the same class.
pub fn extend_layer(layer: &mut Layer, place: Range<usize>, class: &'static str) {
    match layer.last_mut() {
        Some((last, last_class)) if last.end == place.start && *last_class == class => last.end = place.end,
        _ => layer.push((place, class)),
    }
}

pub fn escape(text: &str, html: &mut String) {
    for character in printable(text).chars() {
        match character {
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

    /// Writes `text` with its matches marked, and with the classes of all `layers`.
    pub(crate) fn paint(&self, text: &str, layers: &[&Layer], html: &mut String) {
        let mut marks = (self.marks)(text).into_iter().peekable();
        let mut done = 0;
        while done < text.len() {
            if let Some(mark) = marks.next_if(|mark| mark.start <= done) {
                html.push_str("<mark>");
                paint_classes(text, done..mark.end, layers, html);
                html.push_str("</mark>");
                done = mark.end;
            } else {
                let end = marks.peek().map_or(text.len(), |next| next.start);
                paint_classes(text, done..end, layers, html);
                done = end;
            }
        }
    }
}

/// Cuts `rest` wherever a range of any layer starts or ends, and writes each piece with its classes.
fn paint_classes(text: &str, mut rest: Range<usize>, layers: &[&Layer], html: &mut String) {
    while !rest.is_empty() {
        let mut end = rest.end;
        let mut classes = Vec::new();
        for layer in layers {
            let passed = layer.partition_point(|(range, _)| range.end <= rest.start);
            let Some((range, class)) = layer.get(passed) else { continue };
            if range.start <= rest.start {
                end = end.min(range.end);
                classes.push(*class);
            } else {
                end = end.min(range.start);
            }
        }
        write_piece(&text[rest.start..end], &classes, html);
        rest.start = end;
    }
}

fn write_piece(piece: &str, classes: &[&str], html: &mut String) {
    if classes.is_empty() {
        escape(piece, html);
        return;
    }
    html.push_str("<span class=\"");
    html.push_str(&classes.join(" "));
    html.push_str("\">");
    escape(piece, html);
    html.push_str("</span>");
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
