//! Small things that every crate does to text.

use std::{borrow::Cow, ops::Range};

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// `text` on one line of at most `chars` characters, with an ellipsis if it was cut.
pub fn one_line(text: &str, chars: usize) -> String {
    let mut spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = spaced.by_ref().take(chars).collect();
    if spaced.next().is_some() {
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
    let inside = path.strip_prefix(folder).filter(|_| !folder.is_empty());
    inside.and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
}

/// A folder's path as Claude Code and claude-vault name it, with a dash for all but letters and digits.
pub fn dashed(path: &str) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    path.encode_utf16().map(plain).collect()
}

/// Replaces the characters that could drive a terminal or reorder what it shows.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.replace("\r\n", "\n").replace(is_unsafe, "\u{fffd}"))
}

/// The start of a prompt, in a form that every copy of it shares.
pub fn gist(prompt: &str, chars: usize) -> String {
    // A mask is as long as the spelling that it covered, which differs between a hook and a transcript.
    let mut characters: Vec<_> = one_line(prompt, 2 * chars).chars().collect();
    characters.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    characters.into_iter().take(chars).collect()
}

/// Whether a prompt says enough to stand for its session, unlike "go ahead".
pub fn has_substance(prompt: &str) -> bool {
    head(prompt, 200).split_whitespace().count() >= 4 || prompt.len() >= 24
}

/// Whether `title` gives away something of the prompts that are `gone`, which the `kept` ones do not say.
pub fn retells(title: &str, gone: &[String], kept: &[String]) -> bool {
    const MIN_WORD_BYTES: usize = 3;
    let lowered = |prompts: &[String]| prompts.join("\n").to_lowercase();
    let (title, gone, kept) = (title.to_lowercase(), lowered(gone), lowered(kept));
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() >= MIN_WORD_BYTES);
    words.any(|word| gone.contains(word) && !kept.contains(word))
}

/// A size as people read it, such as `3.4 MB`.
pub fn size(bytes: u64) -> String {
    let (mut amount, mut unit) = (bytes as f64, "B");
    for larger in ["KB", "MB", "GB", "TB"] {
        if amount >= 999.5 {
            (amount, unit) = (amount / 1000.0, larger);
        }
    }
    let decimals = usize::from(unit != "B" && amount < 9.95);
    format!("{amount:.decimals$} {unit}")
}

/// A count with thousands separators.
pub fn grouped(count: i64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// `text` in order, each piece with whether it lies in one of the sorted `marks`.
pub fn split_marked<'a>(text: &'a str, marks: &[Range<usize>]) -> Vec<(&'a str, bool)> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for mark in marks {
        if let (Some(before), Some(marked)) = (text.get(done..mark.start), text.get(mark.clone())) {
            pieces.extend([(before, false), (marked, true)]);
            done = mark.end;
        }
    }
    pieces.push((&text[done..], false));
    pieces.retain(|(piece, _)| !piece.is_empty());
    pieces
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
        let (gone, kept) = (["Price the walrus merger".to_owned()], ["Tidy the basket".to_owned()]);
        let titles = ["Walrus pricing", "Tidy the basket", "Spring sale"];
        assert_eq!(titles.map(|title| retells(title, &gone, &kept)), [true, false, false]);
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!([999, 1500, 999_999, 48_000_000].map(size), ["999 B", "1.5 KB", "1.0 MB", "48 MB"]);
        assert_eq!([12, 1_002_030].map(grouped), ["12", "1,002,030"]);
    }
}
