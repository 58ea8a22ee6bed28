//! Takes over an older tool's settings, each only once, so that migrating again undoes no later choice.

use std::{collections::BTreeSet, io};

use recall_config::{Config, Locations, private};
use recall_store::Result;

use super::Haul;

/// Hashes of the settings that have been offered.
const OFFERED: &str = "migrated-settings.json";
const HASH_DIGITS: usize = 16;

struct Offers {
    made: BTreeSet<String>,
    taken: u64,
}

/// Returns how many were new.
pub fn take(haul: &Haul, locations: &Locations) -> Result<u64> {
    let record = locations.data.state(OFFERED);
    let made = private::read_own_json(&record).unwrap_or_default();
    let mut offers = Offers { made, taken: 0 };
    let config = Config::load(locations)?;
    for (table, held, offered) in
        [("docs", &config.docs.exclude, &haul.excluded_documents), ("memory", &config.memory.exclude, &haul.muted)]
    {
        if let Some(all) = offers.join(held, offered, |part| format!("{table}.exclude {part}")) {
            Config::set_list(locations, table, "exclude", &all)?;
        }
    }
    if let Some(all) = offers.join(&config.docs.sources, &haul.documents, |source| format!("docs {}", source.glob)) {
        Config::set_docs_sources(locations, &all)?;
    }
    private::write(&record, &serde_json::to_vec(&offers.made).map_err(io::Error::from)?)?;
    Ok(offers.taken)
}

impl Offers {
    /// `held` with what is offered for the first time. `None` if that adds nothing.
    fn join<T: Clone + PartialEq>(&mut self, held: &[T], offered: &[T], name: impl Fn(&T) -> String) -> Option<Vec<T>> {
        let mut all = held.to_vec();
        for setting in offered {
            let hash = blake3::hash(name(setting).as_bytes()).to_hex();
            let is_first_offer = self.made.insert(hash[..HASH_DIGITS].to_owned());
            if is_first_offer && !all.contains(setting) {
                all.push(setting.clone());
                self.taken += 1;
            }
        }
        (all.len() > held.len()).then_some(all)
    }
}
