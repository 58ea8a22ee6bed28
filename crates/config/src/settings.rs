//! `config.toml`. A key that Recall does not know is an error, since a typo would otherwise
//! leave history out without a word.

use std::path::{Path, PathBuf};

use recall_model::{Agent, text::one_line};
use serde::{Deserialize, Serialize};
use toml_edit::DocumentMut;

use crate::{Error, Folder, Locations, Result, is_on_drive, private};

pub const DEFAULT_PORT: u16 = 7355;
/// How much of a bad line is quoted in the error.
const QUOTED_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub port: u16,
    /// For warnings inside an agent. Unset, it follows the environment.
    pub language: Option<Language>,
    /// Projects that are never kept.
    pub exclude: Vec<PathBuf>,
    /// Agents' folders besides the usual ones.
    pub sources: Vec<AgentSource>,
    /// Where else to look for history that is kept inside projects.
    pub project_folders: Vec<PathBuf>,
    /// Agents whose files and settings are left alone.
    pub skip_agents: Vec<Agent>,
    pub memory: MemorySettings,
    pub docs: DocsSettings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    En,
    Ko,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentSource {
    pub agent: Agent,
    pub path: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    pub enabled: bool,
    pub on_prompt: bool,
    pub on_start: bool,
    pub on_end: bool,
    pub on_failure: bool,
    pub all_projects: bool,
    /// The person has told Recall to use their Second Brain service.
    pub second_brain: bool,
    pub min_words: usize,
    pub max_terms: usize,
    pub max_sessions: usize,
    pub max_documents: usize,
    pub max_chars: usize,
    /// The share of a prompt's weight that a lead must cover. Unset, it follows the size of the history.
    pub strictness: Option<f64>,
    pub deadline_ms: u64,
    /// Parts of the paths and ids that are never injected.
    pub exclude: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DocsSettings {
    /// Parts of the paths to leave out.
    pub exclude: Vec<String>,
    pub sources: Vec<DocsSource>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DocsSource {
    pub glob: String,
    #[serde(default)]
    pub tag: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            port: DEFAULT_PORT,
            language: None,
            exclude: Vec::new(),
            sources: Vec::new(),
            project_folders: Vec::new(),
            skip_agents: Vec::new(),
            memory: MemorySettings::default(),
            docs: DocsSettings::default(),
        }
    }
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self {
            enabled: false,
            on_prompt: true,
            on_start: true,
            on_end: true,
            on_failure: true,
            all_projects: false,
            second_brain: false,
            min_words: 6,
            max_terms: 15,
            max_sessions: 2,
            max_documents: 3,
            max_chars: 1800,
            strictness: None,
            deadline_ms: 500,
            exclude: Vec::new(),
        }
    }
}

impl MemorySettings {
    /// With what this process's variables switch off.
    pub fn in_force(&self) -> Self {
        Self {
            enabled: self.enabled && !is_switched_off("RECALL_MEMORY"),
            on_prompt: self.on_prompt && !is_switched_off("RECALL_MEMORY_PROMPT"),
            on_start: self.on_start && !is_switched_off("RECALL_MEMORY_START"),
            on_end: self.on_end && !is_switched_off("RECALL_MEMORY_END"),
            ..self.clone()
        }
    }
}

fn is_switched_off(variable: &str) -> bool {
    let Ok(value) = std::env::var(variable) else { return false };
    matches!(value.to_lowercase().as_str(), "0" | "off" | "false" | "no")
}

impl Config {
    pub fn load(locations: &Locations) -> Result<Self> {
        Self::parse(&read(locations)?, locations)
    }

    /// For what must go on despite a typo. Exclusions hold all the same.
    pub fn load_leniently(locations: &Locations) -> Self {
        Self::load(locations).unwrap_or_default()
    }

    /// Changes the file, and keeps its comments and layout.
    pub fn edit(locations: &Locations, change: impl FnOnce(&mut DocumentMut)) -> Result<Self> {
        let old = read(locations)?;
        let old_config = Self::parse(&old, locations)?;

        let mut document: DocumentMut = old.parse().map_err(|error| refusal(locations, error))?;
        change(&mut document);
        let new = document.to_string();
        if new == old {
            return Ok(old_config);
        }

        let new_config = Self::parse(&new, locations)?;
        // If the file is a link, it stays one.
        let path = locations.data.config();
        let real_path = path.canonicalize().unwrap_or(path);
        private::write(&real_path, new.as_bytes())?;
        Ok(new_config)
    }

    /// Sets a key of a table such as `[memory]`.
    pub fn set(locations: &Locations, table: &str, key: &str, value: impl Into<toml_edit::Value>) -> Result<Self> {
        Self::edit(locations, |document| {
            let table = document.entry(table).or_insert_with(toml_edit::table);
            table[key] = toml_edit::value(value);
        })
    }

    pub fn set_list(locations: &Locations, table: &str, key: &str, items: &[String]) -> Result<Self> {
        Self::set(locations, table, key, items.iter().collect::<toml_edit::Array>())
    }

    /// Adds a folder to `exclude`, unless it is there.
    pub fn add_exclusion(locations: &Locations, folder: &Path) -> Result<Self> {
        Self::edit_exclusions(locations, |entries| {
            if !entries.iter().any(|entry| names_folder(entry, folder, locations)) {
                entries.push(locations.abbreviate(folder));
            }
        })
    }

    /// Takes a folder out of `exclude`.
    pub fn remove_exclusion(locations: &Locations, folder: &Path) -> Result<Self> {
        Self::edit_exclusions(locations, |entries| entries.retain(|entry| !names_folder(entry, folder, locations)))
    }

    /// The entries that `change` leaves alone stay as they were written.
    fn edit_exclusions(locations: &Locations, change: impl FnOnce(&mut toml_edit::Array)) -> Result<Self> {
        Self::edit(locations, |document| {
            let entries = document.entry("exclude").or_insert(toml_edit::value(toml_edit::Array::new()));
            if let Some(entries) = entries.as_array_mut() {
                change(entries);
            }
        })
    }

    /// It takes the place of one with the same glob.
    pub fn add_docs_source(locations: &Locations, source: DocsSource) -> Result<Self> {
        let mut sources = Self::load(locations)?.docs.sources;
        match sources.iter_mut().find(|known| known.glob == source.glob) {
            Some(known) => *known = source,
            None => sources.push(source),
        }
        Self::set_docs_sources(locations, &sources)
    }

    pub fn remove_docs_source(locations: &Locations, glob: &str) -> Result<Self> {
        let mut sources = Self::load(locations)?.docs.sources;
        sources.retain(|source| source.glob != glob);
        Self::set_docs_sources(locations, &sources)
    }

    /// Adds one more folder of an agent, unless it is there.
    pub fn add_source(locations: &Locations, source: AgentSource) -> Result<Self> {
        let config = Self::load(locations)?;
        if config.sources.contains(&source) {
            return Ok(config);
        }
        let path = locations.abbreviate(&source.path);
        let table = toml_edit::Table::from_iter([("agent", source.agent.key()), ("path", path.as_str())]);
        Self::edit_sources(locations, |tables| tables.push(table))
    }

    pub fn remove_source(locations: &Locations, source: &AgentSource) -> Result<Self> {
        let position = Self::load(locations)?.sources.iter().position(|known| known == source);
        Self::edit_sources(locations, |tables| {
            if let Some(position) = position {
                tables.remove(position);
            }
        })
    }

    fn edit_sources(locations: &Locations, change: impl FnOnce(&mut toml_edit::ArrayOfTables)) -> Result<Self> {
        Self::edit(locations, |document| {
            // They may have been written as one list.
            let written = document.remove("sources").and_then(|sources| sources.into_array_of_tables().ok());
            let mut tables = written.unwrap_or_default();
            change(&mut tables);
            document["sources"] = toml_edit::Item::ArrayOfTables(tables);
        })
    }

    pub fn set_docs_sources(locations: &Locations, sources: &[DocsSource]) -> Result<Self> {
        let table = |source: &DocsSource| toml_edit::Table::from_iter([("glob", &source.glob), ("tag", &source.tag)]);
        Self::edit(locations, |document| {
            let docs = document.entry("docs").or_insert_with(toml_edit::table);
            docs["sources"] = toml_edit::Item::ArrayOfTables(sources.iter().map(table).collect());
        })
    }

    fn parse(text: &str, locations: &Locations) -> Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| refusal(locations, in_one_line(&error, text)))?;
        for source in &mut config.sources {
            source.path = full_path(&source.path, locations)?;
        }
        for folder in &mut config.project_folders {
            *folder = full_path(folder, locations)?;
        }
        // A history that came from Windows has its projects on a drive.
        for path in config.exclude.iter_mut().filter(|path| !is_on_drive(path)) {
            *path = full_path(path, locations)?;
        }

        // A glob is only checked, and stays as it was written.
        for source in &config.docs.sources {
            full_path(Path::new(&source.glob), locations)?;
        }
        if config.memory.strictness.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return Err(refusal(locations, "memory.strictness must be from 0 to 1"));
        }
        Ok(config)
    }
}

/// The parser's own account draws the line and points into it, which only a terminal can show.
fn in_one_line(error: &toml::de::Error, text: &str) -> String {
    let cause = error.message().trim().replace('\n', ", ");
    let Some(before) = error.span().and_then(|span| text.get(..span.start)) else { return cause };
    let lines_before = before.matches('\n').count();
    let line = text.lines().nth(lines_before).unwrap_or_default();
    format!("line {} ({}): {cause}", lines_before + 1, one_line(line, QUOTED_CHARS))
}

fn names_folder(entry: &toml_edit::Value, folder: &Path, locations: &Locations) -> bool {
    let Some(path) = entry.as_str() else { return false };
    Folder::at(locations.expand(Path::new(path))).is(&Folder::at(folder))
}

fn full_path(path: &Path, locations: &Locations) -> Result<PathBuf> {
    let full = locations.expand(path);
    if !full.is_absolute() {
        return Err(refusal(locations, format!("{path:?} must be a full path, or start with ~/")));
    }
    Ok(full)
}

fn read(locations: &Locations) -> Result<String> {
    let bytes = private::if_present(fs_err::read(locations.data.config()))?.unwrap_or_default();
    let decoded = private::Decoded::from_bytes(&bytes);
    if decoded.has_errors {
        return Err(refusal(locations, "it is not UTF-8"));
    }
    Ok(decoded.text)
}

fn refusal(locations: &Locations, cause: impl ToString) -> Error {
    Error::Settings { path: locations.data.config(), cause: cause.to_string().trim_end().to_owned() }
}
