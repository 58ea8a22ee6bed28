//! What the parts of one turn share.

use std::collections::HashMap;

use leptos::prelude::*;

use crate::{
    address::{Address, Opened},
    data::{Sought, StepBody},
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
    /// The part to scroll to.
    target: StoredValue<Option<Address>>,
}

/// Something that the reader can open and close.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fold {
    Step(Address),
    Run { first_step: Option<Address> },
}

impl Scope {
    pub fn new(turn: String, sought: Sought, target: Option<Address>) -> Self {
        Self {
            turn: StoredValue::new(turn),
            sought: StoredValue::new(sought),
            open: StoredValue::new(HashMap::new()),
            bodies: StoredValue::new(HashMap::new()),
            target: StoredValue::new(target),
        }
    }

    pub fn is_target(self, address: &Address) -> bool {
        self.target.with_value(|target| target.as_ref() == Some(address))
    }

    /// The URL that shows a part of this turn opened, for use without WASM.
    pub fn href_opening(self, here: Here, opened: Opened) -> String {
        here.href(|route| {
            route.reading.open = Some(opened);
            route.reading.from = self.turn.get_value();
        })
    }
}
