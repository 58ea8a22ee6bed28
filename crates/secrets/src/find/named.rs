//! Values that are secret because of the name before them, in settings files, code and flags.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{MAX_NAME_BYTES, after_padding, is_name_byte, line_break, run, short_run, starts_line, without_trailing},
    looks::{is_dummy, is_id, is_made_up, is_placeholder, is_random, speaks_of_secret},
    names::{Promise, promise},
    sentence,
};

const MIN_VALUE_BYTES: usize = 4;
const MIN_DOUBTFUL_BYTES: usize = 16;
/// What can stand between a name and its sign, as in `**"token"]`.
const AFTER_NAME: &[u8] = b" \t\"'`*\\]";

/// What can stand between a name and a value that has no sign before it.
const BETWEEN: &[u8] = b" \t\"'`*,|:";

/// A name of a secret in a text.
struct Name<'a> {
    text: &'a [u8],
    place: Range<usize>,
    promise: Promise,
}

/// How a value is set off from what is around it.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// In quotes, or between tags.
    Enclosed,
    /// As in `NAME=value`, where even a plain word is a value.
    Variable,
    /// All that follows `name:` on a line of its own.
    WholeLine,
    Bare,
}

/// `word` is one of the triggers, and may be part of a longer name.
pub fn after_name(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let name = Name::around(text, word)?;
    let assigned = name.between_tags().or_else(|| name.in_pair()).or_else(|| name.assigned());
    let assigned = assigned.or_else(|| name.beside());
    match assigned {
        Some(place) => Some(Secret { kind: Kind::Assigned, place }),
        None if name.is_flag() => name.flag_value().map(|place| Secret { kind: Kind::InCommand, place }),
        None => sentence::after_english(text, name.place.end, name.promise),
    }
}

impl<'a> Name<'a> {
    fn around(text: &'a [u8], word: Range<usize>) -> Option<Self> {
        let end = short_run(text, word.end, is_name_byte).end;
        // Most hits are in words such as `input_tokens`, and this is the cheapest way to see it.
        if text[..end].ends_with(b"tokens") {
            return None;
        }
        let before = &text[word.start.saturating_sub(MAX_NAME_BYTES)..word.start];
        let mut start = word.start - before.iter().rev().take_while(|byte| is_name_byte(**byte)).count();
        let starts_with_escape = start > 0 && start < word.start && text[start - 1] == b'\\';
        start += usize::from(starts_with_escape);
        let label = before.iter().rev().take_while(|byte| is_name_byte(**byte) || **byte == b' ').count();
        let promise = promise(&text[word.start - label..end], &text[start..end])?;
        Some(Self { text, place: start..end, promise })
    }

    fn is_flag(&self) -> bool {
        self.text[self.place.start..].starts_with(b"--")
    }

    fn is_upper_case(&self) -> bool {
        let name = &self.text[self.place.clone()];
        // A colour code before it ends in a small letter.
        let own = name.rsplit(|byte| *byte == b'm').next().unwrap_or(name);
        own.len() >= 3 && !own.iter().any(u8::is_ascii_lowercase)
    }

    /// As in `<password>…</password>`.
    fn between_tags(&self) -> Option<Range<usize>> {
        let is_tag = self.text[..self.place.start].ends_with(b"<") && self.text.get(self.place.end) == Some(&b'>');
        let place = is_tag.then(|| run(self.text, self.place.end + 1, |byte| !b"<\"\\\n".contains(&byte)))?;
        let is_closed = self.text[place.end..].starts_with(b"</");
        self.proved(place, Setting::Enclosed).filter(|_| is_closed)
    }

    /// As in Kubernetes, `name: DB_PASSWORD` and then `value: …`, or .NET's `key="Password" value="…"`.
    fn in_pair(&self) -> Option<Range<usize>> {
        let mut at = after_padding(self.text, self.place.end, b" \"',\\");
        if self.text[..at].ends_with(b"\\") || line_break(self.text, at).is_some() {
            at = after_padding(self.text, at + 1, b" \n\t\"'\\");
        }
        let label = self.text.get(at..at + "value".len())?;
        let sign = after_padding(self.text, at + label.len(), b"\"'\\");
        let is_pair = label.eq_ignore_ascii_case(b"value") && matches!(self.text.get(sign), Some(b':' | b'='));
        is_pair.then(|| self.value_at(after_padding(self.text, sign + 1, b" "), Setting::WholeLine))?
    }

    fn assigned(&self) -> Option<Range<usize>> {
        let sign =
            short_run(self.text, after_padding(self.text, self.place.end, AFTER_NAME), |byte| b"=:>".contains(&byte));
        if !matches!(&self.text[sign.clone()], b"=" | b":" | b":=" | b"=>") {
            return None;
        }
        let bold = if self.text[sign.end..].starts_with(b"** ") { 2 } else { 0 };
        let start = after_padding(self.text, sign.end + bold, b" \t");
        let is_colon = &self.text[sign.clone()] == b":";
        let is_tight = sign.start == after_padding(self.text, self.place.end, b"")
            && start == after_padding(self.text, sign.end, b"");
        if is_tight && !is_colon && (self.is_upper_case() || self.is_flag()) {
            return self.value_at(start, Setting::Variable);
        }
        // As in `token: &str = "…"`.
        let type_name = short_run(self.text, start, |byte| byte.is_ascii_alphabetic() || b"&' ".contains(&byte));
        if is_colon && self.text[type_name.clone()].ends_with(b" ") && self.text[type_name.end..].starts_with(b"= ") {
            return self.value_at(type_name.end + 2, Setting::Bare);
        }
        let is_own_line = (is_colon || is_tight) && starts_line(self.text, self.place.start);
        self.value_at(start, if is_own_line { Setting::WholeLine } else { Setting::Bare })
    }

    /// With only signs between them: the next argument of a call, the next cell of a table, or the next line.
    fn beside(&self) -> Option<Range<usize>> {
        let mut start = after_padding(self.text, self.place.end, BETWEEN);
        loop {
            let escaped_quote = usize::from(self.text[start..].starts_with(b"\\\""));
            let gap = line_break(self.text, start).unwrap_or(escaped_quote);
            if gap == 0 || start > self.place.end + MAX_NAME_BYTES {
                break;
            }
            start = after_padding(self.text, start + gap, BETWEEN);
        }
        let is_led_up_to = self.text[self.place.end..start].iter().any(|byte| b",|:".contains(byte));
        let place = run(self.text, start, |byte| byte.is_ascii_alphanumeric() || b"-_+=".contains(&byte));
        let ends = matches!(self.text.get(place.end), None | Some(b'"' | b'\'' | b'`' | b'\\' | b' ' | b'\r' | b'\n'));
        let value = &self.text[place.clone()];
        let is_sure = self.promise != Promise::Doubtful && value.len() >= MIN_DOUBTFUL_BYTES && !is_id(value);
        self.proved(place, Setting::Bare).filter(|_| is_led_up_to && ends && is_sure && is_random(value))
    }

    fn flag_value(&self) -> Option<Range<usize>> {
        self.text.get(self.place.end).filter(|byte| **byte == b' ')?;
        self.value_at(self.place.end + 1, Setting::Bare)
    }

    /// `setting` is what holds if the value has no quotes.
    fn value_at(&self, start: usize, setting: Setting) -> Option<Range<usize>> {
        if let Some(place) = quoted(self.text, start) {
            let is_code = self.text[place.start - 1] == b'`';
            return self.proved(place, if is_code { Setting::Bare } else { Setting::Enclosed });
        }
        let stops: &[u8] = if setting == Setting::Variable { b"\"'\\`" } else { b"\"'\\`,;&()<>[]{}|" };
        let place = run(self.text, start, |byte| byte.is_ascii_graphic() && !stops.contains(&byte));
        let is_call = matches!(self.text.get(place.end), Some(b'(' | b'[' | b'<'))
            || matches!(self.text[place.clone()], [.., b'(' | b'['] | [.., b'(', b')']);
        let ends_line = place.end == self.text.len() || line_break(self.text, place.end).is_some();
        let setting = if setting == Setting::WholeLine && !ends_line { Setting::Bare } else { setting };
        self.proved(without_trailing(self.text, place, b".,;&|)"), setting).filter(|_| !is_call)
    }

    fn proved(&self, place: Range<usize>, setting: Setting) -> Option<Range<usize>> {
        let value = &self.text[place.clone()];
        // `cache_key` is often a hash, and `MAILGUN_KEY` is not.
        let is_ruled_out = self.promise == Promise::Doubtful && is_id(value) && !self.is_upper_case();
        (is_secret(value, self.promise, setting) && !is_ruled_out).then_some(place)
    }
}

/// What is between the quotes that open at `start`, which may be escaped or follow a letter, as in `b"…"`.
pub fn quoted(text: &[u8], start: usize) -> Option<Range<usize>> {
    let prefix = usize::from(matches!(text.get(start..start + 2), Some([b'b' | b'r', b'"' | b'\'' | b'\\'])));
    let opening = short_run(text, start + prefix, |byte| byte == b'\\').end;
    let quote = *text.get(opening).filter(|byte| b"\"'`".contains(byte))?;
    let place = run(text, opening + 1, |byte| byte != quote && !b"\"\\\n".contains(&byte));
    // The quote may be the one that closes a JSON string, or Markdown's code.
    let is_closing =
        matches!(text[place.clone()], [b',' | b'}' | b' ' | b')' | b']' | b':' | b';', ..] | [b'.', b' ', ..]);
    let is_closed = text.get(short_run(text, place.end, |byte| byte == b'\\').end) == Some(&quote);
    let is_value = !is_closing && (is_closed || !text[place.clone()].contains(&b' '));
    Some(if is_value { place } else { place.start..place.start })
}

pub fn is_secret(value: &[u8], promise: Promise, setting: Setting) -> bool {
    if value.len() < MIN_VALUE_BYTES || is_placeholder(value) || is_dummy(value) {
        return false;
    }
    let is_one_word = !value.contains(&b' ');
    let is_plain_word = value.iter().all(u8::is_ascii_alphanumeric) && value.len() >= 6;
    match (promise, setting) {
        (Promise::Doubtful, _) => value.len() >= MIN_DOUBTFUL_BYTES && is_one_word && is_random(value),
        _ if is_one_word && is_random(value) => true,
        (_, Setting::Variable) => value.len() >= 6 || promise == Promise::Password,
        (Promise::Password, Setting::Enclosed) => is_made_up(value) || !speaks_of_secret(value),
        (Promise::Password, Setting::WholeLine) => is_made_up(value) || (is_plain_word && !is_name(value)),
        (Promise::Password, Setting::Bare) => is_made_up(value) && !speaks_of_secret(value),
        (Promise::Key, Setting::Enclosed) => is_one_word && is_made_up(value),
        (Promise::Key, Setting::WholeLine) => is_one_word && is_made_up(value) && !is_name(value),
        (Promise::Key, Setting::Bare) => false,
    }
}

/// As a type or a variable is named.
fn is_name(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_uppercase) || speaks_of_secret(value)
}
