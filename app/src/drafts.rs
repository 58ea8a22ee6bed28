//! What a person has typed and not yet saved. It outlasts the form, which a search or a link can take away.

use std::collections::HashMap;

use leptos::{html, prelude::*};

use crate::{address::Address, dom, live::set_if_changed};

/// What a form is for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Purpose {
    Tag,
    Note,
    Edit(Address),
    Reuse,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct DraftKey {
    turn: String,
    purpose: Purpose,
}

#[derive(Clone, Copy)]
pub struct Drafts(StoredValue<HashMap<DraftKey, String>>);

impl Drafts {
    pub fn provide() {
        provide_context(Self(StoredValue::new(HashMap::new())));
    }
}

/// One form's. The form is open from the start if something was typed in it before.
#[derive(Clone, Copy)]
pub struct Draft {
    pub is_open: RwSignal<bool>,
    /// The person has just opened it, so it may take the focus.
    was_asked_for: StoredValue<bool>,
    key: StoredValue<DraftKey>,
    drafts: Drafts,
}

impl Draft {
    pub fn new(turn: String, purpose: Purpose) -> Self {
        let drafts: Drafts = expect_context();
        let key = DraftKey { turn, purpose };
        let is_open = RwSignal::new(drafts.0.read_value().contains_key(&key));
        Self { is_open, was_asked_for: StoredValue::new(false), key: StoredValue::new(key), drafts }
    }

    /// One that is open stays as it is.
    pub fn open(self) {
        self.was_asked_for.set_value(true);
        set_if_changed(self.is_open, true);
    }

    /// The text for the form's field: what was typed before, or else `saved`. Changes to it are kept.
    pub fn text(self, saved: String) -> RwSignal<String> {
        let typed = self.drafts.0.read_value().get(&self.key.read_value()).cloned();
        let text = RwSignal::new(typed.unwrap_or_else(|| saved.clone()));
        Effect::new(move || {
            let typed = text.get();
            let mut drafts = self.drafts.0.write_value();
            if typed == saved {
                drafts.remove(&self.key.read_value());
            } else {
                drafts.insert(self.key.get_value(), typed);
            }
        });
        text
    }

    /// A form that only comes back must not take the focus from where the person is typing.
    pub fn focus_if_asked_for(self, form: NodeRef<html::Form>) {
        dom::when_shown(move || {
            if let Some(form) = form.get_untracked().filter(|_| self.was_asked_for.get_value())
                && let Some(field) = dom::find_in(&form, "input, textarea").first()
            {
                let _ = field.focus();
            }
        });
    }

    /// What closes the form and drops its text. It can still be called once the form has left the page.
    pub fn closer(self) -> impl Fn() + Clone + Send + Sync + 'static {
        let key = self.key.get_value();
        move || {
            self.drafts.0.write_value().remove(&key);
            self.is_open.try_set(false);
        }
    }
}
