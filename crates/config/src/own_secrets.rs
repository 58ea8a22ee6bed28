//! Recall's own credentials, which are hidden by their value.

use std::path::{Path, PathBuf};

use recall_secrets::{Redactor, names_a_secret};
use serde_json::Value;

use crate::Locations;

const VARIABLES: [&str; 3] = ["RECALL_SYNC_PASSPHRASE", "RECALL_SYNC_PUSH_KEY", "SECOND_BRAIN_TOKEN"];

/// Where Second Brain's own tools keep its address and token.
pub fn second_brain_file(locations: &Locations) -> PathBuf {
    locations.home.join(".config").join("second-brain").join("config.json")
}

/// Knows any credential by its shape, and Recall's own by their value.
pub fn redactor(locations: &Locations) -> Redactor {
    let mut values: Vec<String> = VARIABLES.iter().filter_map(|name| std::env::var(name).ok()).collect();
    if let Ok(token) = fs_err::read_to_string(locations.data.join("token")) {
        values.push(token);
    }
    for file in [locations.data.join("sync.json"), second_brain_file(locations)] {
        gather(&read_json(&file), &mut values);
    }
    Redactor::default().knowing(values.iter().map(|value| value.trim().to_owned()))
}

/// Null if the file is missing or unreadable, since Recall then has no credential from it either.
fn read_json(path: &Path) -> Value {
    let bytes = fs_err::read(path).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

/// By name and at any depth, so that no change of layout can lose one.
fn gather(json: &Value, values: &mut Vec<String>) {
    let Some(object) = json.as_object() else { return };
    for (name, value) in object {
        match value.as_str() {
            Some(text) if names_a_secret(name) => values.push(text.to_owned()),
            _ => gather(value, values),
        }
    }
}
