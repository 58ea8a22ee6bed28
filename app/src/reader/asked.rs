//! What the route asks the reader to show.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    data::Sought,
    route::{ListQuery, Page, Reading, here},
};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// A turn's or a session's.
    pub id: String,
    pub sought: Sought,
    pub reading: Reading,
}

/// It holds still while the route is leaving for another page.
pub fn asked() -> Memo<Asked> {
    let here = here();
    Memo::new(move |before: Option<&Asked>| {
        let route = here.route.get();
        let (Page::Turn(id) | Page::Session(id)) = route.page else { return before.cloned().unwrap_or_default() };
        Asked { id, sought: sought(route.list, &route.reading), reading: route.reading }
    })
}

fn sought(list: ListQuery, reading: &Reading) -> Sought {
    if !reading.find.trim().is_empty() {
        return Sought { q: reading.find.clone(), is_find: true, ..Sought::default() };
    }
    let q = if reading.mark.is_empty() { list.q } else { reading.mark.clone() };
    Sought { q, mode: list.mode, is_find: false }
}
