//! Reads and changes the settings.

use std::path::{Path, PathBuf};

use recall_config::{AgentSource, Config, DocsSource, is_on_drive};
use recall_history::roots::{Root, roots_in_use};
use recall_ingest::documents;
use recall_service::{MeaningStatus, set_exclusion};
use recall_store::{Error, Result};
use recall_sync::Membership;

use super::{Request, display::figure, overview::source_folder, time};
use crate::{
    change::{MemoryOption, Setting},
    page_data::{
        Figure,
        settings::{AgentFolder, Settings},
    },
};

impl Request {
    pub async fn settings(&self) -> Result<Settings> {
        let service = self.visit().service();
        let locations = service.locations();
        let config = Config::load(locations)?;
        let meaning = service.meaning_status().await?;
        let folder = |root: &Root| AgentFolder {
            agent: root.agent,
            folder: source_folder(root),
            is_added: config.sources.contains(&AgentSource { agent: root.agent, path: root.path.clone() }),
        };
        let memory = &config.memory;
        Ok(Settings {
            capture: self.capture(),
            exclusions: config.exclude.iter().map(|folder| locations.abbreviate(folder)).collect(),
            excluded_turns: service.count_excluded().await?,
            folders: roots_in_use(locations, &config).iter().map(folder).collect(),
            documents: config.docs.sources.iter().map(|source| source.glob.clone()).collect(),
            has_memory: memory.enabled,
            memory_options: vec![
                (MemoryOption::OnPrompt, memory.on_prompt),
                (MemoryOption::OnStart, memory.on_start),
                (MemoryOption::OnFailure, memory.on_failure),
                (MemoryOption::OnEnd, memory.on_end),
                (MemoryOption::AllProjects, memory.all_projects),
            ],
            has_meaning: meaning.on,
            meaning_state: self.meaning_state(&meaning),
            sync: self.sync_facts()?,
            jobs: self.backend.jobs.states(),
        })
    }

    pub(super) async fn set(&self, setting: &Setting, is_on: bool) -> Result<()> {
        let service = self.visit().service();
        let locations = service.locations();
        match setting {
            Setting::Exclusion { folder } => {
                set_exclusion(locations, &self.full_path(folder)?, is_on)?;
                service.prune_vectors().await?;
            }
            Setting::AgentFolder { agent, path } => {
                let source = AgentSource { agent: *agent, path: self.full_path(path)? };
                if !is_on {
                    Config::remove_source(locations, &source)?;
                } else if source.path.is_dir() {
                    Config::add_source(locations, source)?;
                } else {
                    return Err(Error::refused(format!("there is no folder at `{path}`"), "Check its spelling."));
                }
            }
            Setting::Documents { glob } => {
                self.set_documents(glob, is_on)?;
                service.refresh_documents().await?;
            }
            Setting::Memory(option) => {
                Config::set(locations, "memory", option.key(), is_on)?;
            }
        }
        self.backend.announce();
        Ok(())
    }

    fn set_documents(&self, glob: &str, is_on: bool) -> Result<Config> {
        let locations = &self.visit().locations;
        if !is_on {
            return Ok(Config::remove_docs_source(locations, glob)?);
        }
        let source = DocsSource { glob: locations.abbreviate(&self.full_path(glob)?), tag: String::new() };
        if documents::files(&source, locations, &mut |_, _| {})?.is_empty() {
            return Err(Error::refused(format!("there is no Markdown file at `{glob}`"), "Check its spelling."));
        }
        let config = Config::load(locations)?;
        let is_known = config.docs.sources.iter().any(|known| known.glob == source.glob);
        // Adding it again would drop its tag.
        Ok(if is_known { config } else { Config::add_docs_source(locations, source)? })
    }

    /// A page has no folder of its own for a path to start from. A file manager copies a path with quotes around it.
    fn full_path(&self, typed: &str) -> Result<PathBuf> {
        let path = self.visit().locations.expand(Path::new(typed.trim().trim_matches(['"', '\''])));
        if !path.is_absolute() && !is_on_drive(&path) {
            return Err(Error::refused(format!("`{typed}` is not a full path"), "Start it with `/` or `~/`."));
        }
        Ok(path)
    }

    fn meaning_state(&self, status: &MeaningStatus) -> String {
        if status.on && !status.model_is_sound {
            self.language.t("settings.meaning_broken")
        } else if status.on && status.vectors_missing > 0 {
            self.language.count("settings.meaning_waiting", status.vectors_missing)
        } else {
            String::new()
        }
    }

    fn sync_facts(&self) -> Result<Option<Vec<Figure>>> {
        let language = self.language;
        let folder = self.visit().folder();
        let Some(membership) = Membership::load(folder)? else { return Ok(None) };
        let status = recall_sync::Status::load(folder);
        let synced = status.succeeded_at.map_or_else(|| language.t("status.not_yet"), |at| time::full(at, language));
        let mut facts =
            vec![figure("settings.sync_store", membership.url, language), figure("settings.synced", synced, language)];
        facts.extend(status.cause.map(|cause| figure("settings.sync_failing", cause, language)));
        Ok(Some(facts))
    }
}
