//! Writes a route's fields as text, for `#[serde(with)]`.
//!
//! A field that is not set is the empty text. Any text can be read, because anyone can type a URL.

/// An enum that is a [`Choice`](super::Choice).
pub mod choice {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::route::Choice;

    pub fn serialize<T: Choice, S: Serializer>(choice: &T, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(choice.spelling())
    }

    pub fn deserialize<'de, T: Choice, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(T::from_spelling(&text))
    }
}

/// A `bool`, written as `1`. Any text but the empty one sets it.
pub mod flag {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(is_set: &bool, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(if *is_set { "1" } else { "" })
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(!text.is_empty())
    }
}

/// An `Option`. Text that does not parse is `None`.
pub mod optional {
    use std::{fmt::Display, str::FromStr};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: Display, S: Serializer>(value: &Option<T>, serializer: S) -> Result<S::Ok, S::Error> {
        match value {
            Some(value) => serializer.collect_str(value),
            None => serializer.serialize_str(""),
        }
    }

    pub fn deserialize<'de, T: FromStr, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
        let text = String::deserialize(deserializer)?;
        Ok(text.parse().ok())
    }
}
