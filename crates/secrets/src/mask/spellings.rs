//! The ways in which one text turns up in transcripts.

use std::collections::BTreeSet;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

/// A tool's JSON output, quoted in a call's JSON arguments, in a transcript's JSON.
pub const ESCAPE_LEVELS: usize = 3;
/// Less base64 than this would turn up by chance in an image.
const MIN_ENCODED_BYTES: usize = 7;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Least,
    Ascii,
    UpperAscii,
    Slashes,
    Html,
}

const STYLES: [Style; 5] = [Style::Least, Style::Ascii, Style::UpperAscii, Style::Slashes, Style::Html];

impl Style {
    fn escape(self, text: &str) -> String {
        let spell = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            '\n' => "\\n".to_owned(),
            '\r' => "\\r".to_owned(),
            '\t' => "\\t".to_owned(),
            '/' if self == Self::Slashes => "\\/".to_owned(),
            _ if c < ' '
                || (self == Self::Html && "<>&".contains(c))
                || (!c.is_ascii() && matches!(self, Self::Ascii | Self::UpperAscii | Self::Slashes)) =>
            {
                let unit = |unit: &u16| {
                    if self == Self::UpperAscii { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") }
                };
                c.encode_utf16(&mut [0; 2]).iter().map(unit).collect()
            }
            _ => c.to_string(),
        };
        text.chars().map(spell).collect()
    }
}

/// Each way in which JSON writers spell `lines`, with the lines kept apart.
pub fn escaped(lines: &[&str]) -> BTreeSet<Vec<String>> {
    let mut spellings: BTreeSet<Vec<String>> = BTreeSet::from([lines.iter().map(|line| (*line).to_owned()).collect()]);
    for _ in 0..ESCAPE_LEVELS {
        for spelling in spellings.clone() {
            spellings.extend(STYLES.map(|style| spelling.iter().map(|line| style.escape(line)).collect()));
        }
    }
    spellings
}

/// `text` as it is, with Windows's line breaks, in a URL and in base64, and each of those in JSON.
pub fn all(text: &str) -> BTreeSet<String> {
    let in_form: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    let mut forms = vec![text.to_owned(), text.replace('\n', "\r\n"), in_form.replace('+', "%20"), in_form];
    forms.extend((0..3).filter_map(|bytes_before| in_base64(text, bytes_before)));
    forms.iter().flat_map(|form| escaped(&[form])).flatten().collect()
}

/// The characters that depend on `text` alone, when it starts that many bytes into a group of three.
fn in_base64(text: &str, bytes_before: usize) -> Option<String> {
    let bytes = [&[0, 0][..bytes_before], text.as_bytes()].concat();
    let own = (bytes_before * 8).div_ceil(6)..bytes.len() * 8 / 6;
    let encoded = STANDARD_NO_PAD.encode(bytes).get(own)?.to_owned();
    (encoded.len() >= MIN_ENCODED_BYTES).then_some(encoded)
}
