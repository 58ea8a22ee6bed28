//! What the route asks the reader to show.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    data::Sought,
    route::{Page, Reading, SearchMode, here},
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
        let sought = if route.reading.find.is_empty() {
            Sought { q: route.list.q, mode: route.list.mode }
        } else {
            Sought { q: route.reading.find.clone(), mode: SearchMode::Output }
        };
        Asked { id, sought, reading: route.reading }
    })
}
