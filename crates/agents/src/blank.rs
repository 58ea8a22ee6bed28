//! Takes the words out of a record, and leaves its length and its place in the conversation. The
//! records around it then keep their ids and offsets, and an agent can still follow the chain.

use recall_model::Agent;

use crate::{RecordShape, json::Json};

/// Stands for a text that was taken out. JSON allows it unescaped, and nobody types it.
const BLANK: u8 = 0x7f;
/// A text of which nothing else is left.
pub(crate) const BLANKED: &str = "\u{7f}";

/// How much of a record goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Words,
    /// Also the folder, which the records after it may otherwise rely on.
    Folder,
    /// The same, for a session's header.
    Header,
}

/// `line` is one record. Anything else becomes spaces.
pub fn blank(line: &mut [u8], depth: Depth, shape: &RecordShape) {
    if Json::parse(&String::from_utf8_lossy(line)).is_none() {
        line.fill(b' ');
        return;
    }

    let mut at = 0;
    let mut key = Key::Other;
    while at < line.len() {
        match line[at] {
            b'"' => {
                let close = string_end(line, at);
                let text = &line[at + 1..close];
                let is_key = line[close + 1..].trim_ascii_start().starts_with(b":");
                if is_key {
                    key = Key::of(text, depth, shape);
                }
                let stays = if is_key { is_field_name(text) } else { key == Key::Structure };
                if !stays && !text.is_empty() {
                    let tag_end = at + 1 + opening_tag(text, shape);
                    blank_string_end(&mut line[tag_end..=close]);
                }
                at = close;
            }
            b'{' if key == Key::Payload => {
                let close = object_end(line, at);
                line[at + 1..close].fill(b' ');
            }
            b'}' => key = Key::Other,
            _ => {}
        }
        at += 1;
    }
}

/// `end` is at least one byte of a string, and its closing quote. JSON allows spaces after a string, so what is left
/// reads as one character.
fn blank_string_end(end: &mut [u8]) {
    end.fill(b' ');
    end[0] = BLANK;
    end[1] = b'"';
}

/// What the latest key says of the values that follow it.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    /// Its strings stay.
    Structure,
    /// Its strings go, and an object is emptied.
    Payload,
    /// Its strings go.
    Other,
}

impl Key {
    fn of(name: &[u8], depth: Depth, shape: &RecordShape) -> Self {
        let is_among = |keys: &[&str]| keys.iter().any(|key| key.as_bytes() == name);
        let stays = match depth {
            Depth::Words => name == shape.folder.as_bytes(),
            Depth::Folder => false,
            Depth::Header => is_among(shape.header),
        };
        if stays || is_among(shape.structure) {
            Self::Structure
        } else if is_among(shape.payloads) {
            Self::Payload
        } else {
            Self::Other
        }
    }
}

/// Any other key is somebody's words, such as a path or a question.
fn is_field_name(key: &[u8]) -> bool {
    key.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

/// The position of the quote that closes the one at `open`, in valid JSON.
fn string_end(json: &[u8], open: usize) -> usize {
    let mut at = open + 1;
    while json[at] != b'"' {
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    at
}

/// The position of the brace that closes the one at `open`, in valid JSON.
fn object_end(json: &[u8], open: usize) -> usize {
    let mut at = open;
    let mut depth = 1;
    while depth > 0 {
        at += 1;
        match json[at] {
            b'"' => at = string_end(json, at),
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    at
}

/// The length of a leading `<tag>` or other mark, by which a client marks its own text. Zero if there is none, or if
/// nothing follows it. `text` must not be empty.
fn opening_tag(text: &[u8], shape: &RecordShape) -> usize {
    for mark in shape.own_marks {
        if text.len() > mark.len() && text.starts_with(mark.as_bytes()) {
            return mark.len();
        }
    }

    let name_length = text.iter().skip(1).take_while(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_')).count();
    let is_tag = text[0] == b'<' && text.get(name_length + 1) == Some(&b'>');
    let tag_length = name_length + "<>".len();
    if is_tag && text.len() > tag_length { tag_length } else { 0 }
}

/// Whether this is all that [`blank`] left of a prompt.
pub fn is_blanked(text: &str) -> bool {
    text.ends_with(char::from(BLANK)) && text.lines().all(is_blanked_line)
}

fn is_blanked_line(line: &str) -> bool {
    let is_mark_and_blank = |agent: Agent| {
        let mark_length = opening_tag(line.as_bytes(), crate::of(agent).shape());
        line.len() == mark_length + 1
    };
    line.is_empty() || Agent::ALL.into_iter().any(is_mark_and_blank)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blanked(line: &str) -> String {
        let mut bytes = line.as_bytes().to_vec();
        blank(&mut bytes, Depth::Words, &RecordShape::COMMON);
        let once = bytes.clone();
        blank(&mut bytes, Depth::Words, &RecordShape::COMMON);
        assert_eq!(bytes, once);
        String::from_utf8(bytes).unwrap().replace('\u{7f}', "~")
    }

    #[test]
    fn words_go_and_structure_stays() {
        assert_eq!(
            blanked(r#"{"uuid":"u1","a":["say \"hi\"","x",""],"b":"<bash-input>ls</bash-input>"}"#),
            r#"{"uuid":"u1","a":["~"         ,"~",""],"b":"<bash-input>~"              }"#
        );
        let squeezed = |line: &str| blanked(line).replace(' ', "");
        assert_eq!(
            squeezed(r#"{"input":{"id":"a}","pin":[{"n":4711}]},"id":"t1","changes":{"/a b":1},"c":[{"id":"x"},"y"]}"#),
            r#"{"input":{},"id":"t1","changes":{"~":1},"c":[{"id":"x"},"~"]}"#
        );
        assert_eq!(blanked("{\"torn"), "      ");
    }

    #[test]
    fn a_header_loses_its_folder_and_branch_and_can_still_be_resumed() {
        let mut header = br#"{"id":"s1","cwd":"/a","git":{"branch":"b"},"history_mode":"paginated"}"#.to_vec();
        blank(&mut header, Depth::Header, &RecordShape::COMMON);
        let left = String::from_utf8(header).unwrap().replace('\u{7f}', "~").replace(' ', "");
        assert_eq!(left, r#"{"id":"s1","cwd":"~","git":{"branch":"~"},"history_mode":"paginated"}"#);
    }
}
