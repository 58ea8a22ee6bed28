//! A forgiving, lazy view of JSON. A field that is missing or has an unexpected type reads as
//! empty, so it never costs its record, and a large value that nobody asks for is never decoded.

use std::{borrow::Cow, fmt};

use recall_model::Millis;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// A smaller number is a time in seconds. As milliseconds it would be before March 1973.
const FIRST_MILLIS: i64 = 100_000_000_000;
const YEAR_9000: Millis = 221_845_392_000_000;
/// What may follow a number, `true`, `false` or `null`.
const AFTER_LITERAL: &[u8] = b",]} \t\r\n";
/// Room for the fields of most records.
const USUAL_FIELDS: usize = 16;

/// The source of one valid JSON value, or nothing.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(&'a str);

/// An object's fields, in the order of its source.
#[derive(Default)]
pub struct Object<'a>(Vec<Field<'a>>);

struct Field<'a> {
    name: Cow<'a, str>,
    value: Json<'a>,
}

impl<'a> Json<'a> {
    pub fn parse(source: &'a str) -> Option<Self> {
        serde_json::from_str(source).ok()
    }

    pub fn source(self) -> &'a str {
        self.0
    }

    pub fn is_text(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_present(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    pub fn text(self) -> Cow<'a, str> {
        let inside_quotes = self.0.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        let Some(text) = inside_quotes else { return Cow::Borrowed("") };
        if memchr::memchr(b'\\', text.as_bytes()).is_none() {
            return Cow::Borrowed(text);
        }
        // The source is valid JSON, so its escapes can be read.
        let Text(unescaped) = serde_json::from_str::<Text<'a>>(self.0).unwrap_or_default();
        unescaped
    }

    /// The text, unless it is empty.
    pub fn string(self) -> Option<String> {
        let text = self.text();
        if text.is_empty() { None } else { Some(text.into_owned()) }
    }

    /// A number, even if it was written as a string. A fraction is dropped.
    pub fn int(self) -> Option<i64> {
        let digits = self.0.trim_matches('"');
        if let Ok(whole) = digits.parse::<i64>() {
            return Some(whole);
        }
        let number: f64 = digits.parse().ok()?;
        number.is_finite().then_some(number as i64)
    }

    pub fn float(self) -> Option<f64> {
        self.0.parse().ok()
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Zero for anything but a positive number.
    pub fn count(self) -> i64 {
        self.int().unwrap_or(0).max(0)
    }

    /// An RFC 3339 time, or a number of seconds or milliseconds, between 1970 and 9000.
    pub fn time(self) -> Option<Millis> {
        let millis = match self.int() {
            Some(seconds) if seconds < FIRST_MILLIS => seconds.checked_mul(1000)?,
            Some(millis) => millis,
            None => self.text().parse::<jiff::Timestamp>().ok()?.as_millisecond(),
        };
        (0..YEAR_9000).contains(&millis).then_some(millis)
    }

    pub fn object(self) -> Object<'a> {
        let mut parts = self.parts('{');
        let mut fields = Vec::new();
        while let Some(name) = parts.next()
            && let Some(value) = parts.next()
        {
            fields.push(Field { name: name.text(), value });
        }
        Object(fields)
    }

    pub fn array(self) -> Vec<Json<'a>> {
        self.parts('[').collect()
    }

    pub fn objects(self) -> Vec<Object<'a>> {
        self.parts('[').map(Self::object).collect()
    }

    pub fn get(self, key: &str) -> Json<'a> {
        self.object().get(key)
    }

    /// Empty unless the value starts with `opener`.
    fn parts(self, opener: char) -> Parts<'a> {
        Parts { rest: self.0.strip_prefix(opener).unwrap_or_default() }
    }
}

/// The items of an array, or the names and values of an object in turn. `serde_json` has
/// checked the source once, and checking it again at each level was a tenth of an import.
struct Parts<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Parts<'a> {
    type Item = Json<'a>;

    fn next(&mut self) -> Option<Json<'a>> {
        let start = self.rest.bytes().position(|byte| !is_separator(byte))?;
        let from_start: &'a str = &self.rest[start..];
        let length = value_length(from_start.as_bytes())?;
        let (part, rest) = from_start.split_at(length);
        self.rest = rest;
        Some(Json(part))
    }
}

/// Whether it may stand between the parts of an array or an object.
fn is_separator(byte: u8) -> bool {
    matches!(byte, b',' | b':' | b' ' | b'\t' | b'\r' | b'\n')
}

/// The length of the valid value at the start of `json`. `None` at a closing bracket.
fn value_length(json: &[u8]) -> Option<usize> {
    let mut depth: usize = 0;
    let mut at = 0;
    loop {
        match *json.get(at)? {
            b'"' => at = closing_quote(json, at)?,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.checked_sub(1)?,
            _ if depth == 0 => return json.iter().position(|byte| AFTER_LITERAL.contains(byte)),
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

/// The position of the quote that closes the one at `open`.
fn closing_quote(json: &[u8], open: usize) -> Option<usize> {
    let start = open + 1;
    let mut quotes = memchr::memchr_iter(b'"', &json[start..]).map(|found| start + found);
    quotes.find(|quote| !is_escaped(json, *quote))
}

fn is_escaped(json: &[u8], at: usize) -> bool {
    let backslashes_before = json[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
    backslashes_before % 2 == 1
}

impl<'a> Object<'a> {
    /// Of two fields with the same name, the last counts.
    pub fn get(&self, key: &str) -> Json<'a> {
        let field = self.0.iter().rfind(|field| field.name == key);
        field.map(|field| field.value).unwrap_or_default()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|field| field.name == key)
    }

    /// Its `type` field.
    pub fn kind(&self) -> Cow<'a, str> {
        self.get("type").text()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|field| (field.name.as_ref(), field.value))
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(from).map(|raw| Self(raw.get()))
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut fields = Vec::with_capacity(USUAL_FIELDS);
                while let Some((Text(name), value)) = map.next_entry()? {
                    fields.push(Field { name, value });
                }
                Ok(Object(fields))
            }
        }
        from.deserialize_map(Fields)
    }
}

/// A string read as bytes, because only then does `serde_json` accept a lone surrogate.
#[derive(Default)]
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = Text<'de>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text(lossy(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text(Cow::Owned(lossy(bytes).into_owned())))
            }
        }
        from.deserialize_bytes(Bytes)
    }
}

fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        // A surrogate is three invalid bytes, but one character.
        Err(_) => Cow::Owned(String::from_utf8_lossy(bytes).replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn rebuilt(json: Json<'_>) -> Value {
        match json.source().as_bytes()[0] {
            b'{' => json.object().entries().map(|(name, value)| (name, rebuilt(value))).collect(),
            b'[' => json.array().into_iter().map(rebuilt).collect(),
            b'"' => json.text().into(),
            _ => json.source().parse().unwrap(),
        }
    }

    fn values() -> impl Strategy<Value = Value> {
        const TEXT: &str = r#"[a한"\\,:\[\]{} \n]{0,6}"#;
        let leaves = prop_oneof![Just(Value::Null), any::<i32>().prop_map(Value::from), TEXT.prop_map(Value::from)];
        leaves.prop_recursive(4, 30, 4, |inner| {
            let fields = prop::collection::vec((TEXT, inner.clone()), 0..4).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields]
        })
    }

    proptest! {
        #[test]
        fn splitting_agrees_with_serde_json(value in values()) {
            for source in [format!("{value}"), format!("{value:#}")] {
                prop_assert_eq!(&rebuilt(Json::parse(&source).unwrap()), &value);
            }
        }
    }
}
