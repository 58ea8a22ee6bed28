//! Reads settings that do not parse for anything that may have been meant as an exclusion.

use std::collections::BTreeSet;

use recall_config::{Folder, Locations};

/// Their values are known to be something else.
const OTHER_KEYS: [&str; 6] = ["path", "glob", "agent", "tag", "language", "port"];
/// What stands around a value. A word processor curls the quotes.
const MARKS: &str = "\"'“”‘’,[]";

/// Finding too many costs little: their projects wait with the agent until the settings are corrected.
pub fn possible_exclusions(settings: &str, locations: &Locations) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut key = "";
    for line in settings.lines().map(without_comment) {
        let values = match line.split_once('=') {
            Some((name, values)) => {
                key = name.trim();
                values
            }
            None if is_table_heading(line) => continue,
            None => line,
        };
        if OTHER_KEYS.contains(&key) {
            continue;
        }
        let values = values.split(|c| MARKS.contains(c)).map(str::trim).filter(|value| is_text(value));
        found.extend(values.map(|value| as_pattern(value, locations)));
    }
    found
}

fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        let before = &line[..at];
        // Anywhere else, it may be part of a folder's name.
        if before.chars().next_back().is_none_or(|c| c.is_whitespace() || c == ']') {
            return before;
        }
    }
    line
}

fn is_table_heading(line: &str) -> bool {
    line.trim_start().starts_with('[') && !line.contains(['"', '\'', '/'])
}

fn is_text(value: &str) -> bool {
    value.contains(char::is_alphabetic) && !matches!(value, "true" | "false")
}

/// A name alone stands for any folder of that name.
fn as_pattern(value: &str, locations: &Locations) -> String {
    let value = value.replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1);
    let expanded = locations.expand(value.as_ref());
    let folder = Folder::named(&expanded.to_string_lossy());
    let [path, _] = folder.spellings();
    if Folder::is_path(path) { path.to_owned() } else { format!("**/{path}") }
}
