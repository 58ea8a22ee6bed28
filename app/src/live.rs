//! Keeps the page in step with the store, and carries a person's changes to it.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use crate::{
    api::{self, Call},
    change::Change,
    connection::{Connection, listen},
    data::{Answer, Failure},
    dom,
    language::{Language, language},
    timing::{sleep, timed},
};

const LONGEST_REST: Duration = Duration::from_secs(2);

#[derive(Clone, PartialEq)]
pub enum Toast {
    Done { text: String, undo: Option<Change> },
    Failed(Failure),
}

#[derive(Clone, Copy)]
pub struct Live {
    /// Moves whenever what the server would answer may have changed.
    pub revision: RwSignal<u32>,
    /// How many changes were made on this page.
    pub own_changes: StoredValue<u32>,
    pub is_hydrated: RwSignal<bool>,
    pub connection: RwSignal<Connection>,
    pub toast: RwSignal<Option<Toast>>,
    /// The changes that are on their way.
    saving: StoredValue<Vec<Change>>,
    language: Language,
}

pub fn live() -> Live {
    expect_context()
}

/// Sets `signal`, and wakes its readers only if `latest` differs. Does nothing once its component is gone.
pub fn set_if_changed<T: PartialEq>(signal: impl Update<Value = T>, latest: T) {
    signal.maybe_update(|value| {
        let has_changed = *value != latest;
        *value = latest;
        has_changed
    });
}

impl Live {
    pub fn provide() -> Self {
        let live = Self {
            revision: RwSignal::new(0),
            own_changes: StoredValue::new(0),
            is_hydrated: RwSignal::new(false),
            connection: RwSignal::new(Connection::Open),
            toast: RwSignal::new(None),
            saving: StoredValue::new(Vec::new()),
            language: language(),
        };
        provide_context(live);
        Effect::new(move || {
            listen(live);
            live.is_hydrated.set(true);
        });
        live
    }

    pub fn refresh(self) {
        self.revision.update(|revision| *revision += 1);
    }

    /// Whatever was said about the connection goes when that changes.
    pub fn set_connection(self, connection: Connection) {
        let outdated = self.trouble_with(Connection::Lost).map(Toast::Failed);
        if connection != Connection::Lost && *self.toast.read_untracked() == outdated {
            self.toast.set(None);
        }
        set_if_changed(self.connection, connection);
    }

    pub fn trouble_with(self, connection: Connection) -> Option<Failure> {
        Some(Failure::worded(connection.trouble()?, self.language))
    }

    /// Shows the text of `key` in a toast.
    pub fn say(self, key: &str) {
        self.show_toast(self.language.t(key));
    }

    pub fn show_toast(self, text: String) {
        self.toast.set(Some(Toast::Done { text, undo: None }));
    }

    /// `key` is that of a text which has a hint.
    pub fn refuse(self, key: &str) {
        self.toast.set(Some(Toast::Failed(Failure::worded(key, self.language))));
    }

    pub fn offer_undo(self, text: String, undo: Change) {
        self.toast.set(Some(Toast::Done { text, undo: Some(undo) }));
    }

    pub fn copy(self, text: &str) {
        dom::copy(text);
        self.say("turn.copied");
    }

    /// Turns a call that did not get through into a failure that the page can explain.
    pub fn answer<T>(self, call: Call<T>) -> Answer<T> {
        call.unwrap_or_else(|error| Err(self.trouble_with(Connection::after(&error)).unwrap_or_default()))
    }

    /// Hands the answer to `then`, or shows why there is none. The component that asked may be gone by then.
    pub fn call<T>(self, call: impl Future<Output = Call<T>> + 'static, then: impl FnOnce(T) + 'static) {
        spawn_local(async move {
            match self.answer(call.await) {
                Ok(value) => then(value),
                Err(failure) => self.toast.set(Some(Toast::Failed(failure))),
            }
        });
    }

    pub fn change(self, change: Change) {
        self.change_then(change, || {});
    }

    /// Runs `then` once the change is saved. A change that is on its way already is not sent again.
    pub fn change_then(self, change: Change, then: impl FnOnce() + 'static) {
        if let Some(objection) = change.objection() {
            return self.refuse(objection);
        }
        if self.saving.read_value().contains(&change) {
            return;
        }
        self.saving.write_value().push(change.clone());
        let saving = async move {
            let outcome = api::apply(change.clone()).await;
            self.saving.write_value().retain(|other| *other != change);
            outcome
        };
        self.call(saving, move |deleted_turns: Vec<String>| {
            if !deleted_turns.is_empty() {
                let text = self.language.count("trash.moved", deleted_turns.len());
                self.offer_undo(text, Change::Undelete { turns: deleted_turns });
            }
            then();
            *self.own_changes.write_value() += 1;
            self.refresh();
        });
    }

    /// Runs `update` after each change, one run at a time, for as long as the calling component lasts.
    pub fn on_change<F: Future<Output = ()> + 'static>(self, update: impl Fn() -> F + Clone + 'static) {
        let seen = StoredValue::new(self.revision.get_untracked());
        let is_running = StoredValue::new(false);
        // `seen` has no value once the component is gone.
        let is_behind = move || seen.try_get_value().is_some_and(|seen| seen != self.revision.get_untracked());
        Effect::new(move || {
            self.revision.track();
            if is_running.get_value() {
                return;
            }
            is_running.set_value(true);
            let update = update.clone();
            spawn_local(async move {
                while is_behind() {
                    seen.set_value(self.revision.get_untracked());
                    // However busy an agent is, keeping up with it takes a third of the time at most.
                    let took = timed(update()).await;
                    sleep((2 * took).min(LONGEST_REST)).await;
                }
                is_running.try_set_value(false);
            });
        });
    }
}
