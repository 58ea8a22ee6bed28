//! `recall config`: the settings and the folders in use.

use std::{path::Path, process::ExitCode};

use anyhow::Result;
use recall_config::{Config, DataFolder};
use recall_history::roots::{Root, roots};
use serde_json::{Value, json};

use crate::cli::{
    Context,
    ui::{self, Out},
};

pub const KEYS: &str =
    concat!("config.toml is in the data folder, and every key is optional:\n\n", include_str!("settings.toml"));

pub fn run(context: &Context) -> Result<ExitCode> {
    let written = context.config()?;
    let config = &Config { memory: written.memory.in_force(), ..written.clone() };
    let folder = &context.locations.data;
    let roots = roots(&context.locations, config);
    if context.json {
        return ui::json(&as_json(config, folder, &roots));
    }

    let mut out = Out::new();
    out.table(&[("Data", with_state(folder.path())), ("Settings", with_state(&folder.config()))])?;

    out.text("")?;
    let settings = settings(config)?;
    out.table(&settings.iter().map(|(key, value)| (key.as_str(), value.clone())).collect::<Vec<_>>())?;

    out.text("")?;
    let mut folders: Vec<_> = roots.iter().map(|root| (root.agent.title(), with_state(&root.path))).collect();
    folders.extend(config.project_folders.iter().map(|folder| ("Projects in", with_state(folder))));
    out.table(&folders)?;
    out.finish()
}

/// Every key with its value. One in a table is named as `table.key`.
fn settings(config: &Config) -> Result<Vec<(String, String)>> {
    let mut settings = Vec::new();
    add_settings("", &serde_json::to_value(config)?, &mut settings);
    Ok(settings)
}

fn add_settings(key: &str, value: &Value, settings: &mut Vec<(String, String)>) {
    match value {
        Value::Object(table) => {
            for (name, inner) in table {
                let inner_key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                add_settings(&inner_key, inner, settings);
            }
        }
        Value::Null => settings.push((key.to_owned(), "unset".to_owned())),
        _ => settings.push((key.to_owned(), value.to_string())),
    }
}

fn with_state(path: &Path) -> String {
    let state = if path.exists() { "" } else { " (not there)" };
    format!("{}{state}", path.display())
}

fn as_json(config: &Config, folder: &DataFolder, roots: &[Root]) -> Value {
    let sources: Vec<_> = roots.iter().map(source_json).collect();
    json!({
        "data_folder": folder.path().to_string_lossy(),
        "config_file": folder.config().to_string_lossy(),
        "port": config.port,
        "language": config.language,
        "exclude": config.exclude,
        "project_folders": config.project_folders,
        "skip_agents": config.skip_agents,
        "memory": config.memory,
        "docs": config.docs,
        "sources": sources,
    })
}

fn source_json(root: &Root) -> Value {
    json!({ "agent": root.agent, "path": root.path.to_string_lossy(), "exists": root.path.is_dir() })
}
