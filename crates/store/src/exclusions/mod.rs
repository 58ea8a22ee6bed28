//! The projects that are never kept.
//!
//! It fails closed: what was last excluded stays so until sound settings say otherwise.

mod pattern;
mod salvage;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use pattern::Pattern;
use recall_agents::{Worktrees, worktrees_under};
use recall_config::{Config, Folder, Locations, private};
use recall_model::text::file_name;

use crate::repository::{checkout_of, worktrees_of};

/// The last good exclusions, in the data folder.
pub const EXCLUSIONS_FILE: &str = "exclusions.json";
/// An editor empties a file before it writes it.
const SAVING_TIME: Duration = Duration::from_millis(100);

/// For each entry of `exclude`, every folder that it has stood for: under earlier homes, and as worktrees.
type Remembered = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Kept,
    Excluded,
    /// The folder could not be looked into, so it may be a worktree of an excluded project.
    Unknown,
}

#[derive(Debug, Default)]
pub struct Exclusions {
    home: PathBuf,
    remembered: Remembered,
    /// What settings that cannot be used may have meant. It holds only until they are corrected.
    provisional: BTreeSet<String>,
    patterns: Vec<Pattern>,
    verdicts: Mutex<HashMap<String, Verdict>>,
}

impl Exclusions {
    /// Changes nothing. [`Self::remember`] keeps what it found.
    pub fn load(locations: &Locations) -> Self {
        let before = read_remembered(&locations.data.join(EXCLUSIONS_FILE));
        let exclusions = Self::from_settings(locations, &before);

        let has_lost_an_entry = before.keys().any(|entry| !exclusions.remembered.contains_key(entry));
        if has_lost_an_entry && was_just_saved(locations) {
            std::thread::sleep(SAVING_TIME);
            return Self::from_settings(locations, &before);
        }
        exclusions
    }

    fn from_settings(locations: &Locations, before: &Remembered) -> Self {
        let mut provisional = BTreeSet::new();
        let entries: Vec<String> = match Config::load(locations) {
            Ok(config) if locations.data.config().exists() => {
                config.exclude.iter().map(|path| locations.abbreviate(path)).collect()
            }
            // The settings are missing or broken, so the last good entries hold, with any that can be made out.
            _ => {
                let text = private::read_text(&locations.data.config()).unwrap_or_default();
                provisional = salvage::possible_exclusions(&text, locations);
                before.keys().cloned().collect()
            }
        };

        let mut remembered = Remembered::new();
        for entry in entries {
            let mut folders = before.get(&entry).cloned().unwrap_or_default();
            folders.extend(present_folders(&locations.expand(entry.as_ref())));
            remembered.insert(entry, folders);
        }

        let folders = remembered.values().flatten().chain(&provisional);
        let patterns = folders.map(|path| Pattern::new(path)).collect();
        Self { home: locations.home.clone(), remembered, provisional, patterns, verdicts: Mutex::default() }
    }

    /// Stores the exclusions, with the worktrees that they have now, for the day when those cannot be told.
    pub fn remember(&self, locations: &Locations) -> io::Result<()> {
        let path = locations.data.join(EXCLUSIONS_FILE);
        if read_remembered(&path) == self.remembered {
            return Ok(());
        }
        private::write(&path, &serde_json::to_vec_pretty(&self.remembered)?)
    }

    /// Adds these, which are another data folder's, to the settings at `locations`. Returns the entries that were new.
    pub fn add_to(&self, locations: &Locations) -> crate::Result<Vec<String>> {
        let before = Self::load(locations).entries();
        let mut added = Vec::new();
        for entry in self.entries().difference(&before) {
            let folder = locations.expand(entry.as_ref());
            if folder.is_absolute() {
                Config::add_exclusion(locations, &folder)?;
                added.push(entry.clone());
            }
        }

        let mut own = Self::load(locations);
        for (entry, folders) in &mut own.remembered {
            if let Some(known_there) = self.remembered.get(entry) {
                folders.extend(known_there.iter().cloned());
            }
        }
        own.remember(locations)?;
        Ok(added)
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// What is excluded, as the settings name it.
    pub fn entries(&self) -> BTreeSet<String> {
        self.remembered.keys().chain(&self.provisional).cloned().collect()
    }

    /// Whether `path` is known to be in an excluded project, or in a worktree of one.
    pub fn hold(&self, path: &str) -> bool {
        self.judge(path) == Verdict::Excluded
    }

    pub fn judge(&self, path: &str) -> Verdict {
        if self.is_empty() || path.is_empty() {
            return Verdict::Kept;
        }
        if let Some(known) = self.verdicts().get(path) {
            return *known;
        }
        let verdict = self.look_at(path);
        self.verdicts().insert(path.to_owned(), verdict);
        verdict
    }

    /// `name` is a folder's path with dashes, which is all that an empty transcript or an older tool may tell of one.
    pub fn hold_dashed(&self, name: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.covers_dashed(name))
    }

    fn verdicts(&self) -> MutexGuard<'_, HashMap<String, Verdict>> {
        self.verdicts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn look_at(&self, path: &str) -> Verdict {
        if self.cover(&Folder::at(path)) || self.hold_dashed(path) {
            return Verdict::Excluded;
        }
        let is_excluded = match checkout_of(path.as_ref(), &self.home) {
            Err(_) => return Verdict::Unknown,
            Ok(Some(checkout)) => {
                let inside = Path::new(path).strip_prefix(&checkout.top).unwrap_or(Path::new(""));
                self.cover(&Folder::at(checkout.main.join(inside)))
            }
            Ok(None) => !Path::new(path).exists() && self.looks_like_excluded_worktree(path),
        };
        if is_excluded { Verdict::Excluded } else { Verdict::Kept }
    }

    fn cover(&self, folder: &Folder) -> bool {
        self.patterns.iter().any(|pattern| pattern.covers(folder))
    }

    /// Judges a folder that is gone by its path alone. Most tools keep worktrees as `…/worktrees/NAME/…`, where NAME
    /// is the repository's. Agents have their own ways.
    fn looks_like_excluded_worktree(&self, path: &str) -> bool {
        let folder = Folder::named(path);
        let [spelling, _] = folder.spellings();
        let Some((owner, inside)) = spelling.split_once("/worktrees/") else { return false };

        let parts_before_name = match worktrees_under(file_name(owner)) {
            Some(Worktrees::InRepository { .. }) => return false,
            Some(Worktrees::ById { .. }) => 1,
            None => 0,
        };
        let Some(name) = inside.split('/').nth(parts_before_name) else { return false };

        let repository = Folder::named(name);
        self.remembered.keys().any(|entry| Folder::named(file_name(entry)).is(&repository))
    }
}

/// A folder, where its links lead, and its worktrees.
fn present_folders(path: &Path) -> Vec<String> {
    let folders = worktrees_of(path).into_iter().chain([path.to_owned()]).map(Folder::at);
    folders.flat_map(|folder| folder.spellings().map(str::to_owned)).collect()
}

/// Empty if the file is missing or damaged. The settings then still say what is excluded.
fn read_remembered(path: &Path) -> Remembered {
    private::read_own_json(path).unwrap_or_default()
}

fn was_just_saved(locations: &Locations) -> bool {
    let saved = locations.data.config().metadata().and_then(|file| file.modified());
    saved.is_ok_and(|saved| saved.elapsed().unwrap_or_default() < SAVING_TIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of `~/client` and `~/shop` are excluded after each version of the settings. `None` removes the file.
    #[track_caller]
    fn check(versions: &[Option<&str>], expected: [bool; 2]) {
        let scratch = tempfile::tempdir().unwrap();
        let locations = Locations::under(scratch.path());
        let mut exclusions = Exclusions::default();
        for settings in versions {
            match settings {
                Some(settings) => private::write(&locations.data.config(), settings.as_bytes()).unwrap(),
                None => private::remove(&locations.data.config()).unwrap(),
            }
            exclusions = Exclusions::load(&locations);
            exclusions.remember(&locations).unwrap();
        }
        let found = ["client/src", "shop"].map(|name| exclusions.hold(scratch.path().join(name).to_str().unwrap()));
        assert_eq!(found, expected, "{versions:?}");
    }

    const GOOD: Option<&str> = Some("exclude = ['~/client']");

    #[test]
    fn the_last_good_exclusions_hold_until_sound_settings_lift_them() {
        check(&[GOOD, Some("excl")], [true, false]);
        check(&[GOOD, None], [true, false]);
        check(&[GOOD, Some("excl"), Some("exclude = ['~/shop']")], [false, true]);
        check(&[GOOD, Some("")], [false, false]);
    }

    #[test]
    fn a_first_attempt_with_a_slip_holds_already() {
        for settings in [
            "exlude = ['~/client']",
            "exclude = '~/client'",
            "exclude = [“~/client”]",
            "exclude = ['client']",
            "exclude = [~/client]",
            "# exclude = ['~/shop']\nexclude = [\n  '~/client', # not '~/shop'\n",
            "exclude = ['~/client']\n[[sources]]\npath = '~/shop'",
        ] {
            check(&[Some(settings)], [true, false]);
        }
    }

    #[test]
    fn a_star_stands_for_one_name() {
        check(&[Some("exclude = ['~/cl*']")], [true, false]);
        check(&[Some("exclude = ['~/*/src']")], [true, false]);
    }

    #[test]
    fn an_exclusion_holds_under_the_homes_old_name() {
        let scratch = tempfile::tempdir().unwrap();
        let [old, new] = ["kim", "lee"].map(|name| Locations::under(&scratch.path().join(name)));
        private::write(&old.data.config(), GOOD.unwrap().as_bytes()).unwrap();
        Exclusions::load(&old).remember(&old).unwrap();
        std::fs::rename(&old.home, &new.home).unwrap();
        let exclusions = Exclusions::load(&new);
        assert!([old, new].iter().all(|locations| exclusions.hold(locations.home.join("client").to_str().unwrap())));
    }
}
