//! Cuts a long text into pages.

use std::ops::Range;

const MAX_BYTES: usize = 100_000;
const MAX_LINES: usize = 1500;

/// The part of a long text that holds `offset`. Pages end at line breaks where they can, and are
/// the same whichever offset is asked for.
pub fn page(text: &str, offset: usize) -> Range<usize> {
    let holding = pages(text).find(|page| offset < page.end || page.end == text.len());
    holding.unwrap_or_default()
}

/// In order. An empty text has none.
pub fn pages(text: &str) -> impl Iterator<Item = Range<usize>> {
    let page_from = |start: usize| (start < text.len()).then(|| start..start + first_page_length(&text[start..]));
    std::iter::successors(page_from(0), move |page| page_from(page.end))
}

fn first_page_length(text: &str) -> usize {
    let window = &text[..text.floor_char_boundary(MAX_BYTES)];
    if let Some((last_break, _)) = window.match_indices('\n').nth(MAX_LINES - 1) {
        return last_break + 1;
    }
    let holds_all = window.len() == text.len();
    if !holds_all && let Some(last_break) = window.rfind('\n') {
        return last_break + 1;
    }
    window.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_cover_any_text_exactly_once() {
        for text in ["line\n".repeat(4000), "한".repeat(70_000), format!("a\n{}", "b".repeat(250_000))] {
            let mut end = 0;
            let mut pages = 0;
            while end < text.len() {
                let next = page(&text, end);
                assert_eq!(next.start, end);
                assert_eq!(next, page(&text, next.end - 1));
                assert!(next.len() <= MAX_BYTES);
                end = next.end;
                pages += 1;
            }
            assert!(pages >= 3);
        }
        assert_eq!(page("", 9), 0..0);
    }
}
