use std::process::ExitCode;

use anyhow::Result;
use recall_history::roots::roots;
use serde_json::json;

use crate::cli::{
    Context,
    ui::{self, Out},
};

pub const KEYS: &str =
    concat!("config.toml is in the data folder, and every key is optional:\n\n", include_str!("settings.toml"));

pub fn run(context: &Context) -> Result<ExitCode> {
    let (config, folder) = (context.config()?, &context.locations.data);
    let roots = roots(&context.locations, config);
    if context.json {
        let source = |root: &recall_history::roots::Root| json!({ "agent": root.agent, "path": root.path.to_string_lossy(), "exists": root.path.is_dir() });
        return ui::json(&json!({
            "data_folder": folder.path().to_string_lossy(),
            "config_file": folder.config().to_string_lossy(),
            "port": config.port,
            "language": config.language,
            "exclude": config.exclude,
            "memory": config.memory,
            "docs": config.docs,
            "sources": roots.iter().map(source).collect::<Vec<_>>(),
        }));
    }
    let with_state =
        |path: &std::path::Path| format!("{}{}", path.display(), if path.exists() { "" } else { " (not there)" });
    let language =
        config.language.map_or("as the environment says".to_owned(), |language| format!("{language:?}").to_lowercase());
    let mut rows = vec![
        ("Data", with_state(folder.path())),
        ("Settings", with_state(&folder.config())),
        ("Port", config.port.to_string()),
        ("Language", language),
    ];
    rows.push(("Memory", if config.memory.enabled { "on" } else { "off" }.to_owned()));
    rows.extend(config.exclude.iter().map(|folder| ("Excluded", folder.display().to_string())));
    rows.extend(roots.iter().map(|root| (root.agent.title(), with_state(&root.path))));
    let mut out = Out::new();
    out.table(&rows)?;
    out.finish()
}
