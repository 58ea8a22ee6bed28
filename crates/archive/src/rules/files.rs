//! Rules on disk: one file each, which is never changed.

use std::{collections::BTreeSet, io, path::PathBuf};

use recall_config::{DataFolder, private};
use recall_secrets::{Fingerprint, SlowPrint};

use super::{Rule, short_hash};

const UNFINISHED: &str = "unfinished";

impl Rule {
    /// Every rule as one. A rule that cannot be read is an error, or what it forgot would come back.
    pub fn load(folder: &DataFolder) -> io::Result<Self> {
        Self::load_those(folder, |_| true)
    }

    /// The rules that other machines and the shared store follow too, as one.
    pub fn load_shared(folder: &DataFolder) -> io::Result<Self> {
        Self::load_those(folder, |rule| rule.reach.is_everywhere())
    }

    /// Whether any rule is for this machine alone.
    pub fn has_local(folder: &DataFolder) -> io::Result<bool> {
        let local = Self::load_those(folder, |rule| !rule.reach.is_everywhere())?;
        Ok(local != Self::default())
    }

    fn load_those(folder: &DataFolder, is_wanted: fn(&Self) -> bool) -> io::Result<Self> {
        let mut all = Self::default();
        for name in Self::names(folder)? {
            let rule = Self::read(folder, &name)?;
            if is_wanted(&rule) {
                all.add(rule);
            }
        }
        Ok(all)
    }

    pub fn names(folder: &DataFolder) -> io::Result<BTreeSet<String>> {
        let name = |file: &PathBuf| Some(file.file_name()?.to_str()?.strip_suffix(".json")?.to_owned());
        Ok(private::list(&path(folder, ""))?.iter().filter_map(name).collect())
    }

    pub fn read(folder: &DataFolder, name: &str) -> io::Result<Self> {
        let file = path(folder, &format!("{name}.json"));
        let json = fs_err::read(&file)?;
        let mut rule: Self = serde_json::from_slice(&json).map_err(|cause| {
            let file = file.display();
            io::Error::other(format!("{file} is damaged ({cause}); restore it, or delete it and forget again"))
        })?;

        let named_shortcut = |print: &SlowPrint| Some((print.name(), read_shortcut(folder, print)?));
        rule.shortcuts = rule.slow_prints().filter_map(named_shortcut).collect();
        Ok(rule)
    }

    /// From here on the rule holds, and any sweep finishes the erasing. Returns its name.
    pub fn save(&self, folder: &DataFolder) -> io::Result<String> {
        for print in self.slow_prints() {
            if let Some(fingerprints) = self.shortcuts.get(&print.name()).filter(|known| !known.is_empty()) {
                Self::save_shortcut(folder, print, fingerprints)?;
            }
        }
        self.save_without_shortcuts(folder)
    }

    /// For a backup.
    pub fn save_without_shortcuts(&self, folder: &DataFolder) -> io::Result<String> {
        let json = serde_json::to_vec(self)?;
        let name = short_hash(&json);
        let file = path(folder, &format!("{name}.json"));
        if !file.exists() {
            Self::mark_unfinished(folder)?;
            private::write(&file, &json)?;
        }
        Ok(name)
    }

    /// No fingerprints means that the text was looked for, and not found.
    pub fn save_shortcut(folder: &DataFolder, print: &SlowPrint, fingerprints: &[Fingerprint]) -> io::Result<()> {
        private::write(&shortcut_path(folder, print), &serde_json::to_vec(fingerprints)?)
    }

    pub fn mark_unfinished(folder: &DataFolder) -> io::Result<()> {
        private::write(&path(folder, UNFINISHED), b"")
    }

    pub fn is_unfinished(folder: &DataFolder) -> bool {
        path(folder, UNFINISHED).exists()
    }

    pub fn mark_finished(folder: &DataFolder) -> io::Result<()> {
        private::remove(&path(folder, UNFINISHED))
    }
}

fn path(folder: &DataFolder, name: &str) -> PathBuf {
    folder.join("archive").join("rules").join(name)
}

/// A shortcut that is lost or damaged is only made again.
fn read_shortcut(folder: &DataFolder, print: &SlowPrint) -> Option<Vec<Fingerprint>> {
    let json = fs_err::read(shortcut_path(folder, print)).ok()?;
    serde_json::from_slice(&json).ok()
}

fn shortcut_path(folder: &DataFolder, print: &SlowPrint) -> PathBuf {
    folder.join("fingerprints").join(format!("{}.json", print.name()))
}
