//! Writes to the browser's history, no faster than it allows.
//!
//! Safari refuses the 101st write in ten seconds and others ignore later ones, which a held key soon reaches.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::JsValue;

const WRITES_PER_SECOND: u8 = 9;

pub struct Entry {
    pub href: String,
    /// Whether it takes the place of the current one.
    pub replaces: bool,
}

#[derive(Clone, Copy)]
pub struct AddressBar {
    writes_left: StoredValue<u8>,
    waiting: StoredValue<Option<Entry>>,
}

impl AddressBar {
    pub fn new() -> Self {
        Self { writes_left: StoredValue::new(WRITES_PER_SECOND), waiting: StoredValue::new(None) }
    }

    /// The path and the query that it shows.
    pub fn read() -> String {
        let location = window().location();
        location.pathname().unwrap_or_default() + &location.search().unwrap_or_default()
    }

    /// Marks the entry that the page was loaded at. Returns whether it had the mark, as after a reload or Back.
    pub fn claim_entry() -> bool {
        let Ok(history) = window().history() else { return false };
        let was_claimed = history.state().is_ok_and(|state| state.is_truthy());
        let _ = history.replace_state(&JsValue::TRUE, "");
        was_claimed
    }

    /// Of the entries that come too fast, only the last is written.
    pub fn write(self, entry: Entry) {
        if self.writes_left.get_value() == 0 {
            let replaces = entry.replaces && self.take_waiting().is_none_or(|earlier| earlier.replaces);
            self.waiting.set_value(Some(Entry { replaces, ..entry }));
            return;
        }

        let Ok(history) = window().history() else { return };
        let _ = if entry.replaces {
            history.replace_state_with_url(&JsValue::TRUE, "", Some(&entry.href))
        } else {
            history.push_state_with_url(&JsValue::TRUE, "", Some(&entry.href))
        };
        *self.writes_left.write_value() -= 1;
        set_timeout(move || self.earn_write(), Duration::from_secs(1));
    }

    pub fn take_waiting(self) -> Option<Entry> {
        self.waiting.write_value().take()
    }

    fn earn_write(self) {
        *self.writes_left.write_value() += 1;
        if let Some(entry) = self.take_waiting() {
            self.write(entry);
        }
    }
}
