//! Small things that every crate does to text.

use std::{borrow::Cow, iter, ops::Range};

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// `text` on one line of at most `chars` characters, with an ellipsis if it was cut.
pub fn one_line(text: &str, chars: usize) -> String {
    // A space goes before each word but the first. Only the start of a long text is read.
    let spaced_words = text.split_whitespace().flat_map(|word| iter::once(' ').chain(word.chars()));
    let mut characters = spaced_words.skip(1);
    let mut line: String = characters.by_ref().take(chars).collect();
    let is_cut = characters.next().is_some();
    if is_cut {
        line.pop();
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// The last part of a path from any platform.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// `path` without the leading `folder`, if it is inside that folder.
pub fn relative_to<'a>(path: &'a str, folder: &str) -> &'a str {
    if folder.is_empty() {
        return path;
    }
    let Some(rest) = path.strip_prefix(folder) else { return path };
    rest.strip_prefix(['/', '\\']).unwrap_or(path)
}

/// Whether a path from any platform starts at a root or a drive.
pub fn is_full_path(path: &str) -> bool {
    path.starts_with(['/', '\\']) || matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

/// Where `path` leads from `folder`. Either may be empty.
pub fn joined(folder: &str, path: &str) -> String {
    if folder.is_empty() || is_full_path(path) {
        path.to_owned()
    } else if path.is_empty() {
        folder.to_owned()
    } else {
        format!("{folder}/{path}")
    }
}

/// A folder's path as one name, with a dash for each UTF-16 unit that is not an ASCII letter or digit.
pub fn dashed(path: &str) -> String {
    let letter_or_dash = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '-',
    };
    path.encode_utf16().map(letter_or_dash).collect()
}

/// Replaces the characters that could drive a terminal or reorder what it shows.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let with_plain_breaks = text.replace("\r\n", "\n");
    Cow::Owned(with_plain_breaks.replace(is_unsafe, "\u{fffd}"))
}

/// The start of a prompt, in a form that every copy of it shares.
pub fn gist(prompt: &str, chars: usize) -> String {
    // A run of stars counts as one. A mask is as long as the spelling that it covered, which differs between a hook
    // and a transcript.
    let mut characters: Vec<_> = one_line(prompt, 2 * chars).chars().collect();
    characters.dedup_by(|next, previous| *next == '*' && *previous == '*');
    characters.into_iter().take(chars).collect()
}

/// Whether a prompt says enough to stand for its session, unlike "go ahead".
pub fn has_substance(prompt: &str) -> bool {
    const COUNTED_CHARS: usize = 200;
    const ENOUGH_WORDS: usize = 4;
    const ENOUGH_BYTES: usize = 24;
    let words = head(prompt, COUNTED_CHARS).split_whitespace().count();
    words >= ENOUGH_WORDS || prompt.len() >= ENOUGH_BYTES
}

/// Whether `title` gives away something of the prompts that are `gone`, which the `kept` ones do not say.
pub fn retells(title: &str, gone: &[String], kept: &[String]) -> bool {
    const MIN_WORD_BYTES: usize = 3;
    let title_text = title.to_lowercase();
    let gone_text = gone.join("\n").to_lowercase();
    let kept_text = kept.join("\n").to_lowercase();
    let mut words = title_text.split(|character: char| !character.is_alphanumeric());
    words.any(|word| word.len() >= MIN_WORD_BYTES && gone_text.contains(word) && !kept_text.contains(word))
}

/// A size as people read it, such as `3.4 MB`.
pub fn size(bytes: u64) -> String {
    const ROUNDS_TO_THOUSAND: f64 = 999.5;
    const ROUNDS_TO_TEN: f64 = 9.95;
    let mut amount = bytes as f64;
    let mut unit = "B";
    for larger in ["KB", "MB", "GB", "TB"] {
        if amount >= ROUNDS_TO_THOUSAND {
            amount /= 1000.0;
            unit = larger;
        }
    }
    let has_decimal = unit != "B" && amount < ROUNDS_TO_TEN;
    if has_decimal { format!("{amount:.1} {unit}") } else { format!("{amount:.0} {unit}") }
}

/// A count with thousands separators.
pub fn grouped(count: i64) -> String {
    if count < 1000 {
        return count.to_string();
    }
    let thousands = grouped(count / 1000);
    let rest = count % 1000;
    format!("{thousands},{rest:03}")
}

/// A stretch of a text that is either all marked or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub is_marked: bool,
}

/// `text` in order, cut at both ends of each of the sorted `marks`.
pub fn split_marked<'a>(text: &'a str, marks: &[Range<usize>]) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for mark in marks {
        let Some(before) = text.get(done..mark.start) else { continue };
        let Some(marked) = text.get(mark.clone()) else { continue };
        pieces.push(Piece { text: before, is_marked: false });
        pieces.push(Piece { text: marked, is_marked: true });
        done = mark.end;
    }
    pieces.push(Piece { text: &text[done..], is_marked: false });
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

fn is_unsafe(character: char) -> bool {
    let drives_terminal = character.is_control() && !matches!(character, '\n' | '\t');
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    drives_terminal || reorders_text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_joins_and_cuts_by_characters() {
        assert_eq!(one_line(" a\n\n b ", 3), "a b");
        assert_eq!(one_line("결제 모듈 설정", 5), "결제 모…");
    }

    #[test]
    fn a_sibling_folder_is_not_inside() {
        assert_eq!(relative_to("/a/shop/x.rs", "/a/shop"), "x.rs");
        assert_eq!(relative_to("/a/shop2/x.rs", "/a/shop"), "/a/shop2/x.rs");
        assert_eq!(relative_to("/x.rs", ""), "/x.rs");
    }

    #[test]
    fn escape_codes_are_not_printable() {
        assert_eq!(printable("a\u{1b}[2J\u{9b}\r\n\tb\u{202e}"), "a\u{fffd}[2J\u{fffd}\n\tb\u{fffd}");
    }

    #[test]
    fn a_title_retells_only_what_no_kept_prompt_says() {
        let gone = ["Price the walrus merger".to_owned()];
        let kept = ["Tidy the basket".to_owned()];
        let titles = ["Walrus pricing", "Tidy the basket", "Spring sale"];
        assert_eq!(titles.map(|title| retells(title, &gone, &kept)), [true, false, false]);
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!([999, 1500, 999_999, 48_000_000].map(size), ["999 B", "1.5 KB", "1.0 MB", "48 MB"]);
        assert_eq!([12, 1_002_030].map(grouped), ["12", "1,002,030"]);
    }
}
