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
    let config = context.config()?;
    let folder = &context.locations.data;
    let roots = roots(&context.locations, config);
    if context.json {
        return ui::json(&as_json(config, folder, &roots));
    }

    let language = match config.language {
        Some(language) => format!("{language:?}").to_lowercase(),
        None => "as the environment says".to_owned(),
    };
    let memory = if config.memory.enabled { "on" } else { "off" };
    let mut rows = vec![
        ("Data", with_state(folder.path())),
        ("Settings", with_state(&folder.config())),
        ("Port", config.port.to_string()),
        ("Language", language),
        ("Memory", memory.to_owned()),
    ];
    rows.extend(config.exclude.iter().map(|folder| ("Excluded", folder.display().to_string())));
    rows.extend(config.project_folders.iter().map(|folder| ("Projects in", with_state(folder))));
    rows.extend(config.skip_agents.iter().map(|agent| ("Left alone", agent.title().to_owned())));
    rows.extend(roots.iter().map(|root| (root.agent.title(), with_state(&root.path))));

    let mut out = Out::new();
    out.table(&rows)?;
    out.finish()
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
