//! `config.toml`. A key that Recall does not know is an error, since a typo would otherwise
//! leave history out without a word.

use std::path::PathBuf;

use recall_model::Agent;
use serde::{Deserialize, Serialize};

use crate::{Error, Locations, Result, private};

pub const DEFAULT_PORT: u16 = 7355;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub port: u16,
    /// For warnings inside an agent. Unset, it follows the environment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// Agents' folders besides the usual ones.
    pub sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    En,
    Ko,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub agent: Agent,
    pub path: PathBuf,
}

impl Default for Config {
    fn default() -> Self {
        Self { port: DEFAULT_PORT, language: None, sources: Vec::new() }
    }
}

impl Config {
    pub fn load(locations: &Locations) -> Result<Self> {
        let path = locations.data.config();
        let refuse = |cause: String| Error::Config { path: path.clone(), cause };
        let Some(bytes) = private::if_present(fs_err::read(&path))? else { return Ok(Self::default()) };
        let text = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8".to_owned()))?;
        let mut config: Self =
            toml::from_str(&text).map_err(|error| refuse(error.to_string().trim_end().to_owned()))?;
        for source in &mut config.sources {
            source.path = locations.expand(&source.path);
            if !source.path.is_absolute() {
                return Err(refuse(format!("the source {:?} must be a full path, or start with ~/", source.path)));
            }
        }
        Ok(config)
    }
}
