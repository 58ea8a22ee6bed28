//! What the parts of one turn share.

use std::collections::HashMap;

use leptos::prelude::*;

use crate::{
    address::{Address, Opened},
    data::{Sought, StepBody},
    drafts::{Draft, Purpose},
    route::Here,
};

/// It outlasts the turn's parts, so what is open stays open when they are updated.
#[derive(Clone, Copy)]
pub struct Scope {
    /// The turn's id.
    pub turn: StoredValue<String>,
    pub sought: StoredValue<Sought>,
    /// Whether each fold is open, once the reader has opened or closed it.
    pub open: StoredValue<HashMap<Fold, bool>>,
    /// The latest body of each step that has been loaded.
    pub bodies: StoredValue<HashMap<Address, StepBody>>,
    targets: StoredValue<Vec<Address>>,
}

/// Something that the reader can open and close.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fold {
    Step(Address),
    Run { first_step: Option<Address> },
}

impl Scope {
    pub fn new(turn: String, sought: Sought, targets: Vec<Address>) -> Self {
        Self {
            turn: StoredValue::new(turn),
            sought: StoredValue::new(sought),
            open: StoredValue::new(HashMap::new()),
            bodies: StoredValue::new(HashMap::new()),
            targets: StoredValue::new(targets),
        }
    }

    /// Whether it is the part to scroll to, or the step that holds it.
    pub fn is_target(self, address: &Address) -> bool {
        self.targets.read_value().contains(address)
    }

    /// `start` is that of a text's page. A call's input has none.
    pub fn part_name(self, address: &Address, start: Option<usize>) -> String {
        part_name(&self.turn.read_value(), address, start)
    }

    pub fn draft(self, purpose: Purpose) -> Draft {
        Draft::new(self.turn.get_value(), purpose)
    }

    /// The URL that shows a part of this turn opened, for use without WASM.
    pub fn href_opening(self, here: Here, opened: Opened) -> String {
        here.href(|route| {
            route.reading.open = Some(opened);
            route.reading.start_at(self.turn.get_value());
        })
    }
}

/// What a part's element has for `data-part`, by which its marks are found.
pub fn part_name(turn: &str, address: &Address, start: Option<usize>) -> String {
    format!("{turn}/{}", Opened { address: address.clone(), offset: start })
}
