//! A forgiving, lazy view of JSON. A field that is missing or has an unexpected type reads as
//! empty, so it never costs its record, and a large value that nobody asks for is never decoded.

use std::{borrow::Cow, fmt};

use recall_model::Millis;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The source of one valid JSON value, or nothing.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(&'a str);

#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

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
        match self.0.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            Some(text) if !text.contains('\\') => Cow::Borrowed(text),
            Some(_) => serde_json::from_str::<Text<'a>>(self.0).unwrap_or_default().0,
            None => Cow::Borrowed(""),
        }
    }

    /// The text, unless it is empty.
    pub fn string(self) -> Option<String> {
        Some(self.text().into_owned()).filter(|text| !text.is_empty())
    }

    /// A number, even if it was written as a string.
    pub fn int(self) -> Option<i64> {
        let digits = self.0.trim_matches('"');
        digits
            .parse()
            .ok()
            .or_else(|| digits.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number as i64))
    }

    pub fn count(self) -> i64 {
        self.int().unwrap_or(0).max(0)
    }

    /// An RFC 3339 time, or a number of seconds or milliseconds, between 1970 and 9000.
    pub fn time(self) -> Option<Millis> {
        const FIRST_MILLIS: i64 = 100_000_000_000;
        const YEAR_9000: i64 = 221_845_392_000_000;
        let millis = match self.int() {
            Some(seconds) if seconds < FIRST_MILLIS => seconds.checked_mul(1000)?,
            Some(millis) => millis,
            None => self.text().parse::<jiff::Timestamp>().ok()?.as_millisecond(),
        };
        (0..YEAR_9000).contains(&millis).then_some(millis)
    }

    pub fn object(self) -> Object<'a> {
        let mut parts = self.parts('{');
        Object(std::iter::from_fn(|| Some((parts.next()?.text(), parts.next()?))).collect())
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

    /// The items of an array, or the names and values of an object in turn. `serde_json` has
    /// checked the source once, and checking it again at each level was a tenth of an import.
    fn parts(self, opener: char) -> impl Iterator<Item = Self> {
        let mut rest = self.0.strip_prefix(opener).unwrap_or_default();
        std::iter::from_fn(move || {
            rest = &rest[rest.bytes().position(|byte| !b",: \t\r\n".contains(&byte))?..];
            let part;
            (part, rest) = rest.split_at(value_length(rest.as_bytes())?);
            Some(Self(part))
        })
    }
}

/// The length of the valid value at the start of `json`. `None` at a closing bracket.
fn value_length(json: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0_usize, 0);
    loop {
        match *json.get(at)? {
            b'"' => {
                let is_escaped =
                    |quote: &usize| json[..*quote].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
                at = memchr::memchr_iter(b'"', &json[at + 1..])
                    .map(|quote| at + 1 + quote)
                    .find(|quote| !is_escaped(quote))?;
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.checked_sub(1)?,
            _ if depth == 0 => return json.iter().position(|byte| b",]} \t\r\n".contains(byte)),
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value).unwrap_or_default()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(name, _)| name == key)
    }

    /// Its `type` field.
    pub fn kind(&self) -> Cow<'a, str> {
        self.get("type").text()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), *value))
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
                let mut fields = Vec::with_capacity(16);
                while let Some((Text(name), value)) = map.next_entry()? {
                    fields.push((name, value));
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
    match str::from_utf8(bytes) {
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
