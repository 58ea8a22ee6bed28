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

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_present(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    pub fn text(self) -> Cow<'a, str> {
        self.decode::<Text<'a>>('"').0
    }

    /// The text, unless it is empty.
    pub fn string(self) -> Option<String> {
        Some(self.text().into_owned()).filter(|text| !text.is_empty())
    }

    pub fn int(self) -> Option<i64> {
        self.0.parse().ok().or_else(|| self.0.parse::<f64>().ok().map(|number| number as i64))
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
        self.decode('{')
    }

    pub fn array(self) -> Vec<Json<'a>> {
        self.decode('[')
    }

    pub fn objects(self) -> Vec<Object<'a>> {
        // One pass where all are objects, as they nearly always are.
        serde_json::from_str(self.0).unwrap_or_else(|_| self.array().into_iter().map(Self::object).collect())
    }

    pub fn get(self, key: &str) -> Json<'a> {
        self.object().get(key)
    }

    fn decode<T: Deserialize<'a> + Default>(self, opener: char) -> T {
        if self.0.starts_with(opener) { serde_json::from_str(self.0).unwrap_or_default() } else { T::default() }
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
