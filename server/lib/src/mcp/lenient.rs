//! Some clients send a number, a flag or a list as a string, whatever the schema says.

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error},
};
use serde_json::Value;

/// For a field that is no string itself.
pub fn quoted_or_not<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    let mut value = Value::deserialize(from)?;
    if let Some(text) = value.as_str()
        && let Ok(unquoted) = serde_json::from_str(text)
    {
        value = unquoted;
    }
    serde_json::from_value(value).map_err(D::Error::custom)
}

/// For a text that looks like a number, and may be sent as one.
pub fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    })
}
