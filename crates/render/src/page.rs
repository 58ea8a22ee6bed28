use std::ops::Range;

const MAX_BYTES: usize = 100_000;
const MAX_LINES: usize = 1500;

/// The part of a long text that holds `offset`. Pages end at line breaks where they can, and are
/// the same whichever offset is asked for.
pub fn page(text: &str, offset: usize) -> Range<usize> {
    let mut start = 0;
    loop {
        let window = &text[start..text.floor_char_boundary(start + MAX_BYTES)];
        let breaks = || window.match_indices('\n').map(|(at, _)| at + 1);
        let is_last = start + window.len() == text.len();
        let length =
            breaks().nth(MAX_LINES - 1).or_else(|| breaks().next_back().filter(|_| !is_last)).unwrap_or(window.len());
        if offset < start + length || start + length == text.len() {
            return start..start + length;
        }
        start += length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_cover_any_text_exactly_once() {
        for text in ["line\n".repeat(4000), "한".repeat(70_000), format!("a\n{}", "b".repeat(250_000))] {
            let (mut end, mut pages) = (0, 0);
            while end < text.len() {
                let next = page(&text, end);
                assert_eq!((next.start, &next), (end, &page(&text, next.end - 1)));
                assert!(next.len() <= MAX_BYTES);
                (end, pages) = (next.end, pages + 1);
            }
            assert!(pages >= 3);
        }
        assert_eq!(page("", 9), 0..0);
    }
}
