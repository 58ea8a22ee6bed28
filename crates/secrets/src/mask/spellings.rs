//! The ways in which one text turns up in transcripts.

use std::collections::BTreeSet;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};

/// A tool's JSON output, quoted in a call's JSON arguments, in a transcript's JSON.
pub const ESCAPE_LEVELS: usize = 3;
/// Less base64 than this would turn up by chance in an image.
const MIN_ENCODED_BYTES: usize = 7;
/// Base64 turns each three bytes into four characters of six bits.
const BASE64_GROUP_BYTES: usize = 3;
const BASE64_CHARACTER_BITS: usize = 6;
const BYTE_BITS: usize = 8;

/// One way to write a text, in one piece or as several lines.
pub type Spelling = Vec<String>;

/// Each way in which JSON writers spell `lines`, with the lines kept apart.
pub fn escaped(lines: &[&str]) -> BTreeSet<Spelling> {
    let unescaped: Spelling = lines.iter().map(|line| (*line).to_owned()).collect();
    let mut spellings = BTreeSet::from([unescaped]);
    for _ in 0..ESCAPE_LEVELS {
        for spelling in spellings.clone() {
            for style in STYLES {
                spellings.insert(spelling.iter().map(|line| style.escape(line)).collect());
            }
        }
    }
    spellings
}

/// `text` as it is, with Windows's line breaks, in a URL and in base64, and each of those in JSON.
pub fn all(text: &str) -> BTreeSet<String> {
    let on_windows = text.replace('\n', "\r\n");
    let in_web_form: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    let in_url = in_web_form.replace('+', "%20");
    let mut forms = vec![text.to_owned(), on_windows, in_url, in_web_form];
    forms.extend((0..BASE64_GROUP_BYTES).filter_map(|bytes_before| in_base64(text, bytes_before)));
    forms.iter().flat_map(|form| escaped(&[form])).flatten().collect()
}

/// The characters that depend on `text` alone, when it starts that many bytes into a group of three.
fn in_base64(text: &str, bytes_before: usize) -> Option<String> {
    let mut bytes = vec![0_u8; bytes_before];
    bytes.extend_from_slice(text.as_bytes());
    let own_start = (bytes_before * BYTE_BITS).div_ceil(BASE64_CHARACTER_BITS);
    let own_end = bytes.len() * BYTE_BITS / BASE64_CHARACTER_BITS;
    let encoded = STANDARD_NO_PAD.encode(bytes);
    let own = encoded.get(own_start..own_end)?;
    if own.len() < MIN_ENCODED_BYTES {
        return None;
    }
    Some(own.to_owned())
}

/// What a JSON writer escapes.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Only what it must.
    Least,
    /// Also all that is not ASCII.
    Ascii,
    /// As `Ascii`, with capitals for the hexadecimal digits.
    UpperAscii,
    /// As `Ascii`, and `/` too.
    Slashes,
    /// What it must, and `<`, `>` and `&`.
    Html,
}

const STYLES: [Style; 5] = [Style::Least, Style::Ascii, Style::UpperAscii, Style::Slashes, Style::Html];

impl Style {
    fn escape(self, text: &str) -> String {
        let mut json = String::new();
        for character in text.chars() {
            match character {
                '"' => json.push_str("\\\""),
                '\\' => json.push_str("\\\\"),
                '\n' => json.push_str("\\n"),
                '\r' => json.push_str("\\r"),
                '\t' => json.push_str("\\t"),
                '/' if self == Self::Slashes => json.push_str("\\/"),
                _ if self.writes_as_number(character) => {
                    let mut buffer = [0; 2];
                    for unit in character.encode_utf16(&mut buffer) {
                        json.push_str(&self.unicode_escape(*unit));
                    }
                }
                _ => json.push(character),
            }
        }
        json
    }

    /// Whether it writes `character` as `\uXXXX`.
    fn writes_as_number(self, character: char) -> bool {
        let is_control = character < ' ';
        match self {
            Self::Least => is_control,
            Self::Ascii | Self::UpperAscii | Self::Slashes => is_control || !character.is_ascii(),
            Self::Html => is_control || "<>&".contains(character),
        }
    }

    fn unicode_escape(self, unit: u16) -> String {
        if self == Self::UpperAscii { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") }
    }
}
