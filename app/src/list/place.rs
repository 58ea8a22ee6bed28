//! Remembers how far each list was scrolled, for when the person comes back to it.

use leptos::prelude::*;
use recall_model::Millis;
use serde::{Deserialize, Serialize};

use crate::route::{Here, ListQuery, Route, here};

/// A row, and where it is on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// These two are not set for a row that had not been fetched.
    pub id: String,
    pub at: Option<Millis>,
    pub number: usize,
    /// How far its top has scrolled out of sight.
    pub pixels_past: isize,
}

/// It keeps the places in the tab's storage, which outlasts a reload.
#[derive(Clone, Copy)]
pub struct PlaceKeeper {
    here: Here,
    last_list: StoredValue<Option<ListQuery>>,
}

impl PlaceKeeper {
    pub fn provide() {
        provide_context(Self { here: here(), last_list: StoredValue::new(None) });
    }

    /// Where to show a list that has just come on screen. `None` if the person has asked for it anew.
    pub fn arrive(self, list: &ListQuery) -> Option<Place> {
        let last_list = self.last_list.write_value().replace(list.clone());
        if !self.here.is_return() && last_list.as_ref() != Some(list) {
            return None;
        }
        let written = storage()?.get_item(&storage_key(list)).ok()??;
        serde_qs::from_str(&written).ok()
    }

    /// `None` is the top.
    pub fn remember(list: &ListQuery, place: Option<Place>) {
        let Some(storage) = storage() else { return };
        let _ = match place.and_then(|place| serde_qs::to_string(&place).ok()) {
            Some(written) => storage.set_item(&storage_key(list), &written),
            None => storage.remove_item(&storage_key(list)),
        };
    }
}

fn storage_key(list: &ListQuery) -> String {
    let route = Route { list: list.clone(), ..Route::default() };
    format!("place?{}", route.query())
}

fn storage() -> Option<web_sys::Storage> {
    window().session_storage().ok().flatten()
}
