//! What every command starts from.

use std::{cell::OnceCell, path::PathBuf};

use anyhow::Result;
use recall_agents::running_agent;
use recall_config::{Config, Locations, private};
use recall_history::roots::roots;
use recall_ingest::{Report, Sweep, older};
use recall_memory::answers::Asker;
use recall_store::{Error, History, Store};

use super::{Globals, catch_up::catch_up, ui};

pub struct Context {
    pub locations: Locations,
    pub json: bool,
    pub raw: bool,
    no_sweep: bool,
    /// What `--db` named, which may be claude-vault's database.
    vault: Option<PathBuf>,
    config: OnceCell<Config>,
}

impl Context {
    pub(super) fn new(Globals { json, no_sweep, raw, recall_home, db }: Globals) -> Result<Self> {
        let locations =
            Locations::from_environment(recall_home.or(db.as_ref().map(|file| file.with_added_extension("d"))))?;
        Ok(Self { locations, json, raw, no_sweep, vault: db, config: OnceCell::new() })
    }

    pub fn config(&self) -> Result<&Config> {
        match self.config.get() {
            Some(config) => Ok(config),
            None => Ok(Config::load(&self.locations).map(|config| self.config.get_or_init(|| config))?),
        }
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
                "Recall is about to keep a copy of every session in {}, secrets included, in {}.\nTo leave a project out, now or later: recall exclude FOLDER",
                found.join(", "),
                self.locations.abbreviate(self.locations.data.path()),
            ));
        }
    }

    pub async fn store(&self) -> Result<Store> {
        self.introduce();
        let store = Store::open(self.locations.clone()).await?;
        self.take_in_vault(&store).await?;
        Ok(store)
    }

    /// The history after a short sweep. Agents run these commands too, so it is redacted unless `--raw` is given.
    pub async fn current_history(&self) -> Result<History> {
        let store = self.store().await?;
        if self.sweeps(&store) {
            catch_up(&store, self.config()?).await;
        }
        Ok(self.history(&store))
    }

    /// The store after a whole sweep, for what must miss nothing.
    pub async fn complete_store(&self) -> Result<Store> {
        let store = self.store().await?;
        self.sweep(&store).await?;
        Ok(store)
    }

    /// For a total or an export, which is whole or fails.
    pub async fn whole_history(&self) -> Result<History> {
        let store = self.store().await?;
        let unread = self.sweep(&store).await?.problems.iter().filter(|problem| problem.unread).count();
        if unread > 0 {
            let problem =
                format!("the answer would not be whole, since {} could not be read", ui::count(unread, "file"));
            return Err(Error::refused(
                problem,
                "Make them readable, or add --no-sweep to answer from what is already kept.",
            )
            .into());
        }
        if store.index.count_rescued().await? > 0 || !recall_archive::recorded_damage(store.folder()).is_empty() {
            ui::note(
                "Warning: part of the archive was lost to damage, and is not in this answer. `recall recover --from FOLDER` takes it from a backup.",
            );
        }
        Ok(self.history(&store))
    }

    /// Just after an upgrade there is no index to answer from.
    fn sweeps(&self, store: &Store) -> bool {
        !self.no_sweep || store.index.has_predecessor()
    }

    async fn sweep(&self, store: &Store) -> Result<Report> {
        if !self.sweeps(store) {
            return Ok(Report::default());
        }
        let report = super::progress::sweep(Sweep::default(), store, self.config()?).await?;
        report.problems.iter().for_each(ui::problem);
        Ok(report)
    }

    pub fn history(&self, store: &Store) -> History {
        crate::history::chosen(store, self.raw)
    }

    /// The agent that is running this command, if one is.
    pub async fn agent(&self, store: &Store) -> Result<Option<Asker>> {
        let Some(agent) = running_agent(&self.locations) else {
            return Ok(None);
        };
        let project = recall_memory::own_project(store, &std::env::current_dir()?).await?;
        Ok(Some(Asker { store: store.redacted(), name: agent.to_string(), project }))
    }

    /// The project that an agent which runs this command is answered from.
    pub async fn agents_project(&self, store: &Store) -> Result<Option<String>> {
        Ok(self.agent(store).await?.and_then(|agent| agent.project))
    }

    /// Imports the database that `--db` names, whenever it has changed.
    pub async fn take_in_vault(&self, store: &Store) -> Result<()> {
        let Some(path) = self.vault.as_ref().filter(|path| path.is_file()) else { return Ok(()) };
        let stamp = |file: &PathBuf| file.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let (mark, stamp) = (
            self.locations.data.state("vault"),
            format!("{:?}", [stamp(path), stamp(&format!("{}-wal", path.display()).into())]),
        );
        let unreadable = |cause: Error| {
            Error::refused(
                format!("{} cannot be read as claude-vault's database: {cause}", path.display()),
                "Put back a sound copy, or move it away to go on with what was imported from it.",
            )
        };
        if fs_err::read_to_string(&mark).ok().as_ref() != Some(&stamp)
            && older::is_vault(path).await.map_err(unreadable)?
        {
            let found = older::Found { tool: older::Tool::ClaudeVault, path: path.clone() };
            found.read(&self.locations).await.map_err(unreadable)?.take(store, self.config()?).await?;
            private::write(&mark, stamp.as_bytes())?;
        }
        Ok(())
    }

    /// If `error` is damage to the index, builds a new one and returns true.
    pub async fn heal_damaged_index(&self, error: &anyhow::Error) -> Result<bool> {
        if !error.downcast_ref().is_some_and(Error::is_corruption) {
            return Ok(false);
        }
        let store = Store::open(self.locations.clone()).await?;
        store.library.verify().await?;
        ui::note("The index was damaged. Building it again from the archive.");
        store.index.discard()?;
        Sweep::default().run(&store, self.config()?).await?;
        Ok(true)
    }
}
