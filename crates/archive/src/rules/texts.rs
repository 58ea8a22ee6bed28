//! How a rule knows a forgotten text.
//!
//! Looking through a whole history takes a quick fingerprint, which would also let someone test guesses quickly. So the
//! rule holds a slow print, and the quick ones are a shortcut that stays out of backups and can be made again.

use std::io;

use recall_config::private;
use recall_secrets::{Fingerprint, Masker, SlowPrint};
use serde::{Deserialize, Serialize};

use super::Rule;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ForgottenText {
    /// For what is too random to guess, and for every text of the first release.
    Quick(Fingerprint),
    Slow(SlowPrint),
}

impl Rule {
    /// `earlier` masks what was forgotten before, which may be part of this text.
    pub fn of_text(text: &str, earlier: &Masker) -> io::Result<Self> {
        let slow = SlowPrint::new(text, &new_salt()?);
        let shortcut = earlier.fingerprints(text, &new_salt()?);
        let unguessable = Masker::unguessable_fingerprints(text, &new_salt()?);

        let mut rule = Self::default();
        rule.shortcuts.insert(slow.name(), shortcut);
        rule.texts.extend(unguessable.into_iter().map(ForgottenText::Quick));
        rule.texts.push(ForgottenText::Slow(slow));
        Ok(rule)
    }

    /// Masks only the texts that have a quick fingerprint.
    pub fn quick_masker(&self) -> Masker {
        let texts = self.texts.iter().filter(|text| matches!(text, ForgottenText::Quick(_))).cloned().collect();
        Self { texts, shortcuts: self.shortcuts.clone(), ..Self::default() }.masker()
    }

    pub fn masker(&self) -> Masker {
        let mut quick: Vec<Fingerprint> = self.shortcuts.values().flatten().cloned().collect();
        let mut slow = Vec::new();
        for text in &self.texts {
            match text {
                ForgottenText::Quick(fingerprint) => quick.push(fingerprint.clone()),
                ForgottenText::Slow(print) if self.shortcuts.get(&print.name()).is_none_or(Vec::is_empty) => {
                    slow.push(print.clone());
                }
                ForgottenText::Slow(_) => {}
            }
        }
        Masker::new(quick, slow)
    }

    pub fn slow_prints(&self) -> impl Iterator<Item = &SlowPrint> {
        self.texts.iter().filter_map(|text| match text {
            ForgottenText::Slow(print) => Some(print),
            ForgottenText::Quick(_) => None,
        })
    }
}

fn new_salt() -> io::Result<String> {
    const SALT_BYTES: usize = 16;
    private::random_hex(SALT_BYTES)
}
