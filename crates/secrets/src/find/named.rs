//! Values that are secret because of the name before them, in settings files, code and flags.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{
        MAX_NAME_BYTES, after_padding, count_trailing, is_name_byte, line_break, run, short_run, starts_line,
        without_trailing,
    },
    looks::{is_id, is_random},
    names::{Promise, promise},
    quotes::quoted,
    sentence,
    setting::{MIN_DOUBTFUL_BYTES, Setting, is_secret},
};

/// What can stand between a name and its sign, as in `**"token"]`.
const AFTER_NAME: &[u8] = b" \t\"'`*\\]";
/// What can stand between a name and a value that has no sign before it.
const BETWEEN: &[u8] = b" \t\"'`*,|:";
/// What ends the value in `NAME=value`.
const VARIABLE_STOPS: &[u8] = b"\"'\\`";
/// What ends any other value that has no quotes.
const CODE_STOPS: &[u8] = b"\"'\\`,;&()<>[]{}|";

/// `word` is one of the triggers, and may be part of a longer name.
pub fn after_name(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let name = Name::around(text, word)?;
    if let Some(place) = name.given_value() {
        return Some(Secret { kind: Kind::Assigned, place });
    }
    if name.is_flag() {
        let place = name.flag_value()?;
        return Some(Secret { kind: Kind::InCommand, place });
    }
    sentence::after_english(text, name.place.end, name.promise)
}

/// As in `FORCE_TOKEN=github`. A program makes no such key, so the word means nothing secret elsewhere.
pub fn is_word_given_as_key(text: &[u8], value: &Range<usize>) -> bool {
    const MAX_WORD_BYTES: usize = 11;
    let Some(before) = text[..value.start].strip_suffix(b"=") else { return false };
    let before = &before[before.len().saturating_sub(MAX_NAME_BYTES)..];
    let name = &before[before.len() - count_trailing(before, is_name_byte)..];
    let is_word = value.len() <= MAX_WORD_BYTES && text[value.clone()].iter().all(u8::is_ascii_lowercase);
    is_word && promise(name, name) == Some(Promise::Key)
}

/// A name of a secret in a text.
struct Name<'a> {
    text: &'a [u8],
    place: Range<usize>,
    promise: Promise,
}

impl<'a> Name<'a> {
    /// The whole name that `word` is part of, if it is a secret's.
    fn around(text: &'a [u8], word: Range<usize>) -> Option<Self> {
        let end = short_run(text, word.end, is_name_byte).end;
        // Most hits are in words such as `input_tokens`, and this is the cheapest way to see it.
        if text[..end].ends_with(b"tokens") {
            return None;
        }
        let before = &text[word.start.saturating_sub(MAX_NAME_BYTES)..word.start];
        let mut start = word.start - count_trailing(before, is_name_byte);
        // The `n` of a `\n` is no part of the name.
        let starts_with_escape = start < word.start && text[..start].ends_with(b"\\");
        if starts_with_escape {
            start += 1;
        }
        let label_start = word.start - count_trailing(before, |byte| is_name_byte(byte) || byte == b' ');
        let promise = promise(&text[label_start..end], &text[start..end])?;
        Some(Self { text, place: start..end, promise })
    }

    fn is_flag(&self) -> bool {
        self.text[self.place.start..].starts_with(b"--")
    }

    fn is_upper_case(&self) -> bool {
        const MIN_BYTES: usize = 3;
        let name = &self.text[self.place.clone()];
        // A colour code before the name ends in a small `m`.
        let after_colour = name.rsplit(|byte| *byte == b'm').next().unwrap_or(name);
        after_colour.len() >= MIN_BYTES && !after_colour.iter().any(u8::is_ascii_lowercase)
    }

    /// The secret that the name is given, in the first of these ways that shows one.
    fn given_value(&self) -> Option<Range<usize>> {
        self.between_tags().or_else(|| self.in_pair()).or_else(|| self.assigned()).or_else(|| self.beside())
    }

    /// As in `<password>…</password>`.
    fn between_tags(&self) -> Option<Range<usize>> {
        let is_tag = self.text[..self.place.start].ends_with(b"<") && self.text.get(self.place.end) == Some(&b'>');
        if !is_tag {
            return None;
        }
        let place = run(self.text, self.place.end + 1, |byte| !b"<\"\\\n".contains(&byte));
        let is_closed = self.text[place.end..].starts_with(b"</");
        if !is_closed {
            return None;
        }
        self.proved(place, Setting::Enclosed)
    }

    /// As in Kubernetes, `name: DB_PASSWORD` and then `value: …`, or .NET's `key="Password" value="…"`.
    fn in_pair(&self) -> Option<Range<usize>> {
        const LABEL: &[u8] = b"value";
        let mut label_start = after_padding(self.text, self.place.end, b" \"',\\");
        // The padding takes in the backslash of an escaped line break.
        let ends_line = self.text[..label_start].ends_with(b"\\") || line_break(self.text, label_start).is_some();
        if ends_line {
            label_start = after_padding(self.text, label_start + 1, b" \n\t\"'\\");
        }
        let label_end = label_start + LABEL.len();
        let label = self.text.get(label_start..label_end)?;
        let sign = after_padding(self.text, label_end, b"\"'\\");
        let is_pair = label.eq_ignore_ascii_case(LABEL) && matches!(self.text.get(sign), Some(b':' | b'='));
        if !is_pair {
            return None;
        }
        let start = after_padding(self.text, sign + 1, b" ");
        self.value_at(start, Setting::WholeLine)
    }

    /// After a sign such as `=` or `:`.
    fn assigned(&self) -> Option<Range<usize>> {
        let sign_start = after_padding(self.text, self.place.end, AFTER_NAME);
        let sign_end = short_run(self.text, sign_start, |byte| b"=:>".contains(&byte)).end;
        let sign = &self.text[sign_start..sign_end];
        if !matches!(sign, b"=" | b":" | b":=" | b"=>") {
            return None;
        }
        // As in Markdown's `**Token:** …`.
        let closes_bold = self.text[sign_end..].starts_with(b"** ");
        let after_bold = if closes_bold { sign_end + "**".len() } else { sign_end };
        let start = after_padding(self.text, after_bold, b" \t");

        let is_colon = sign == b":";
        let is_tight = self.touches(self.place.end, sign_start) && self.touches(sign_end, start);
        if is_tight && !is_colon && (self.is_upper_case() || self.is_flag()) {
            return self.value_at(start, Setting::Variable);
        }
        if is_colon && let Some(value_start) = self.after_type(start) {
            return self.value_at(value_start, Setting::Bare);
        }
        let is_own_line = (is_colon || is_tight) && starts_line(self.text, self.place.start);
        let setting = if is_own_line { Setting::WholeLine } else { Setting::Bare };
        self.value_at(start, setting)
    }

    /// Whether nothing but colour codes and escaped tabs lies between the `end` of one thing and the `next`.
    fn touches(&self, end: usize, next: usize) -> bool {
        after_padding(self.text, end, b"") == next
    }

    /// Where the value starts if a type stands at `start`, as in `token: &str = "…"`.
    fn after_type(&self, start: usize) -> Option<usize> {
        const SIGN: &[u8] = b"= ";
        let end = short_run(self.text, start, |byte| byte.is_ascii_alphabetic() || b"&' ".contains(&byte)).end;
        let is_type = self.text[start..end].ends_with(b" ") && self.text[end..].starts_with(SIGN);
        is_type.then_some(end + SIGN.len())
    }

    /// With only signs between them: the next argument of a call, the next cell of a table, or the next line.
    fn beside(&self) -> Option<Range<usize>> {
        let start = self.after_signs();
        let has_separator = self.text[self.place.end..start].iter().any(|byte| b",|:".contains(byte));
        let place = run(self.text, start, |byte| byte.is_ascii_alphanumeric() || b"-_+=".contains(&byte));
        let next = self.text.get(place.end);
        let is_whole = matches!(next, None | Some(b'"' | b'\'' | b'`' | b'\\' | b' ' | b'\r' | b'\n'));
        if !has_separator || !is_whole || self.promise == Promise::Doubtful {
            return None;
        }
        let value = &self.text[place.clone()];
        let is_sure = value.len() >= MIN_DOUBTFUL_BYTES && !is_id(value) && is_random(value);
        if !is_sure {
            return None;
        }
        self.proved(place, Setting::Bare)
    }

    /// The first place after the name that is not a sign, a quote or a line break.
    fn after_signs(&self) -> usize {
        let limit = self.place.end + MAX_NAME_BYTES;
        let mut at = after_padding(self.text, self.place.end, BETWEEN);
        while at <= limit {
            if let Some(length) = line_break(self.text, at) {
                at += length;
            } else if self.text[at..].starts_with(b"\\\"") {
                // The quote after this backslash is padding.
                at += 1;
            } else {
                break;
            }
            at = after_padding(self.text, at, BETWEEN);
        }
        at
    }

    /// As in `--password …`.
    fn flag_value(&self) -> Option<Range<usize>> {
        if self.text.get(self.place.end) != Some(&b' ') {
            return None;
        }
        self.value_at(self.place.end + 1, Setting::Bare)
    }

    /// `setting` is what holds if the value has no quotes.
    fn value_at(&self, start: usize, setting: Setting) -> Option<Range<usize>> {
        let Some(place) = quoted(self.text, start) else {
            return self.unquoted_value_at(start, setting);
        };
        let is_code = self.text[place.start - 1] == b'`';
        let quoted_setting = if is_code { Setting::Bare } else { Setting::Enclosed };
        self.proved(place, quoted_setting)
    }

    fn unquoted_value_at(&self, start: usize, setting: Setting) -> Option<Range<usize>> {
        let stops = if setting == Setting::Variable { VARIABLE_STOPS } else { CODE_STOPS };
        let word = run(self.text, start, |byte| byte.is_ascii_graphic() && !stops.contains(&byte));
        let is_before_bracket = matches!(self.text.get(word.end), Some(b'(' | b'[' | b'<'));
        let is_call = is_before_bracket || matches!(self.text[word.clone()], [.., b'(' | b'['] | [.., b'(', b')']);
        if is_call {
            return None;
        }
        let ends_line = word.end == self.text.len() || line_break(self.text, word.end).is_some();
        let place = without_trailing(self.text, word, b".,;&|)");
        if setting == Setting::WholeLine && !ends_line {
            return self.proved(place, Setting::Bare);
        }
        self.proved(place, setting)
    }

    /// `place`, if what stands there is a secret.
    fn proved(&self, place: Range<usize>, setting: Setting) -> Option<Range<usize>> {
        let value = &self.text[place.clone()];
        // `cache_key` is often a hash, and `MAILGUN_KEY` is not.
        if self.promise == Promise::Doubtful && is_id(value) && !self.is_upper_case() {
            return None;
        }
        is_secret(value, self.promise, setting).then_some(place)
    }
}
