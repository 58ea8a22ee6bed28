//! Takes JSON apart and puts it together as text, so that an agent's records stay as the agent wrote them.

use std::{io, path::Path};

use crate::{Json, Object};

/// Refuses anything that is not JSON. A file that was caught halfway through a rewrite is read again later.
pub fn parsed(text: &str) -> io::Result<Json<'_>> {
    serde_json::from_str(text).map_err(|error| io::Error::other(format!("it is not valid JSON: {error}")))
}

/// Nothing, if it is not JSON.
pub fn lenient(text: &str) -> Json<'_> {
    Json::parse(text).unwrap_or_default()
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// An object of these fields, whose values are JSON already. An empty one is left out.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let present = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let members: Vec<String> = present.map(|(name, value)| format!("{}:{value}", quoted(name))).collect();
    format!("{{{}}}", members.join(","))
}

/// An object of one field, for a record that is only text.
pub fn text_record(text: &str) -> String {
    object([("text", quoted(text).as_str())])
}

pub fn array<T: AsRef<str>>(items: &[T]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    format!("[{}]", items.join(","))
}

pub fn only(record: &Object<'_>, names: &[&str]) -> String {
    object(sources(record).filter(|(name, _)| names.contains(name)))
}

pub fn without(record: &Object<'_>, names: &[&str]) -> String {
    object(sources(record).filter(|(name, _)| !names.contains(name)))
}

/// With these texts as fields, in place of any of the same names.
pub fn with_texts(record: &Object<'_>, texts: &[(&str, &str)]) -> String {
    let added: Vec<(&str, String)> = texts.iter().map(|(name, text)| (*name, quoted(text))).collect();
    let kept = sources(record).filter(|(name, _)| texts.iter().all(|(added, _)| added != name));
    object(added.iter().map(|(name, value)| (*name, value.as_str())).chain(kept))
}

fn sources<'a>(record: &'a Object<'a>) -> impl Iterator<Item = (&'a str, &'a str)> {
    record.entries().map(|(name, value)| (name, value.source()))
}

/// JSON has line breaks only between its values, so they can go, with the indent that follows them.
pub fn on_one_line(json: &str) -> String {
    json.split(['\n', '\r']).map(str::trim_ascii).collect()
}

/// The last part of a path. Empty if that is not text.
pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The same, without its extension.
pub fn stem_of(path: &Path) -> &str {
    path.file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}
