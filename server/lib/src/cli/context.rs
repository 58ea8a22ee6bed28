//! What every command starts from.

use std::{cell::OnceCell, path::PathBuf, sync::Arc};

use anyhow::Result;
use recall_agents::running_agent;
use recall_config::{Config, Locations};
use recall_history::roots::roots;
use recall_ingest::older;
use recall_service::{BadSettings, Caller, Freshness, ReadRequest, Service, SweepDepth, Visit};

use super::{Globals, listener::Terminal, ui};
use crate::Embedded;

pub struct Context {
    pub locations: Locations,
    pub embedded: &'static Embedded,
    pub json: bool,
    raw: bool,
    no_sweep: bool,
    /// What `--db` named, which may be an older tool's database.
    older_database: Option<PathBuf>,
    service: OnceCell<Service>,
    config: OnceCell<Config>,
}

enum Purpose {
    Any,
    Keeping,
}

impl Context {
    pub(super) fn new(
        Globals { json, no_sweep, raw, recall_home, db }: Globals,
        embedded: &'static Embedded,
    ) -> Result<Self> {
        let beside_database = db.as_ref().map(|file| file.with_added_extension("d"));
        let locations = Locations::from_environment(recall_home.or(beside_database))?;
        Ok(Self {
            locations,
            embedded,
            json,
            raw,
            no_sweep,
            older_database: db,
            service: OnceCell::new(),
            config: OnceCell::new(),
        })
    }

    pub fn config(&self) -> Result<&Config> {
        if let Some(config) = self.config.get() {
            return Ok(config);
        }
        let config = Config::load(&self.locations)?;
        Ok(self.config.get_or_init(|| config))
    }

    /// After an upgrade, the hook and the sweeper must not stay behind.
    pub fn refresh_installed_copies(&self) {
        match recall_setup::install::Installed::refresh_copies(&self.locations) {
            Ok(true) => ui::note("The installed hook and sweeper now match this version."),
            Ok(false) => {}
            Err(error) => ui::note(&format!("Warning: the installed hook and sweeper could not be updated: {error:#}")),
        }
    }

    /// Before the first sweep, says what it will keep and how to keep less.
    pub fn introduce(&self) {
        if self.locations.data.join("archive").exists() || self.locations.data.library().exists() {
            return;
        }

        let roots = roots(&self.locations, &Config::load_leniently(&self.locations));
        let found: Vec<String> =
            roots.iter().filter(|root| root.path.is_dir()).map(|root| self.locations.abbreviate(&root.path)).collect();
        if !found.is_empty() {
            ui::note(&format!(
                "Recall is about to keep a copy of every session in {}, secrets included, in {}.\n\
                 To leave a project out, now or later: recall exclude FOLDER",
                found.join(", "),
                self.locations.abbreviate(self.locations.data.path()),
            ));
        }
    }

    pub async fn service(&self) -> Result<&Service> {
        self.open(Purpose::Any).await
    }

    /// For `import`, which archives even if a database cannot be opened.
    pub async fn keeping_service(&self) -> Result<&Service> {
        self.open(Purpose::Keeping).await
    }

    /// After a whole sweep, for a change that must miss nothing.
    pub async fn swept_service(&self) -> Result<&Service> {
        let service = self.service().await?;
        if !self.no_sweep || !service.store().index.exists() {
            service.sweep(SweepDepth::Changes).await?;
        }
        Ok(service)
    }

    /// Agents run these commands too, so the history is redacted unless `--raw` is given.
    pub async fn visit(&self, freshness: Freshness) -> Result<Visit> {
        let request = self.request(freshness)?;
        Ok(self.service().await?.visit(&request).await?)
    }

    /// The same, for a change that must miss nothing.
    pub async fn swept_visit(&self) -> Result<Visit> {
        let request = ReadRequest { may_sweep: false, ..self.request(Freshness::Complete)? };
        Ok(self.swept_service().await?.visit(&request).await?)
    }

    /// If `error` is damage to the index, builds a new one and returns true.
    pub async fn heal_damaged_index(&self, error: &anyhow::Error) -> Result<bool> {
        let Some(service) = self.service.get() else { return Ok(false) };
        let Some(error) = error.downcast_ref::<recall_store::Error>() else { return Ok(false) };
        Ok(service.heal_after(error).await?)
    }

    fn request(&self, freshness: Freshness) -> Result<ReadRequest> {
        let caller = match running_agent(&self.locations) {
            Some(agent) => Caller::Agent { name: agent.to_string(), cwd: std::env::current_dir()? },
            None => Caller::Terminal,
        };
        Ok(ReadRequest { caller, freshness, may_sweep: !self.no_sweep, is_raw: self.raw })
    }

    async fn open(&self, purpose: Purpose) -> Result<&Service> {
        if let Some(service) = self.service.get() {
            return Ok(service);
        }

        self.introduce();
        recall_config::log::start(&self.locations.data, "recall");
        let listener = Arc::new(Terminal::default());
        let service = match purpose {
            Purpose::Any => Service::open(&self.locations, BadSettings::Refuse, listener).await?,
            Purpose::Keeping => Service::open_to_keep(&self.locations, BadSettings::Refuse, listener).await?,
        };
        let service = self.service.get_or_init(|| service);

        if let Some(database) = &self.older_database {
            older::follow_vault(database, service.store()).await?;
        }
        Ok(service)
    }
}
