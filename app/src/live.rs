//! Keeps the page in step with the store, and carries a person's changes to it.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{EventSource, MessageEvent};

use crate::{
    api::{self, Call},
    base::at_base,
    data::{Answer, Change, Failure},
    dom,
    language::{Language, language},
};

#[derive(Clone, PartialEq)]
pub struct Toast {
    pub text: String,
    pub undo: Option<Change>,
}

#[derive(Clone, Copy)]
pub struct Live {
    /// Moves whenever what the server would answer may have changed.
    pub revision: RwSignal<u32>,
    pub is_hydrated: RwSignal<bool>,
    pub is_offline: RwSignal<bool>,
    pub toast: RwSignal<Option<Toast>>,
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
            is_hydrated: RwSignal::new(false),
            is_offline: RwSignal::new(false),
            toast: RwSignal::new(None),
            language: language(),
        };
        provide_context(live);
        Effect::new(move || {
            live.listen();
            live.is_hydrated.set(true);
        });
        live
    }

    pub fn refresh(self) {
        self.revision.update(|revision| *revision += 1);
    }

    /// Shows the text of `key` in a toast.
    pub fn say(self, key: &str) {
        self.show_toast(self.language.t(key));
    }

    pub fn show_toast(self, text: String) {
        self.toast.set(Some(Toast { text, undo: None }));
    }

    pub fn copy(self, text: &str) {
        dom::copy(text);
        self.say("turn.copied");
    }

    /// Turns a call that did not get through into a failure that the page can explain.
    pub fn answer<T>(self, call: Call<T>) -> Answer<T> {
        match call {
            Ok(answer) => answer,
            Err(_) => Err(Failure {
                message: self.language.t("failure.offline"),
                hint: self.language.t("failure.offline_hint"),
            }),
        }
    }

    /// Hands the answer to `then`, or shows why there is none.
    pub fn call<T>(self, call: impl Future<Output = Call<T>> + 'static, then: impl FnOnce(T) + 'static) {
        spawn_local(async move {
            match self.answer(call.await) {
                Ok(value) => then(value),
                Err(Failure { message, hint }) => self.show_toast(format!("{message} {hint}")),
            }
        });
    }

    pub fn change(self, change: Change) {
        self.change_then(change, || {});
    }

    /// Runs `then` once the change is saved.
    pub fn change_then(self, change: Change, then: impl FnOnce() + 'static) {
        self.call(api::apply(change), move |deleted_turns: Vec<String>| {
            if !deleted_turns.is_empty() {
                let text = self.language.count("trash.moved", deleted_turns.len());
                let undo = Change::Undelete { turns: deleted_turns };
                self.toast.set(Some(Toast { text, undo: Some(undo) }));
            }
            then();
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
                    update().await;
                }
                is_running.try_set_value(false);
            });
        });
    }

    /// The browser reconnects by itself, and the server opens each connection with its revision.
    fn listen(self) {
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |_| {
            self.is_offline.set(false);
            self.refresh();
        });
        let on_message = on_message.into_js_value();
        let on_error = Closure::<dyn Fn()>::new(move || self.is_offline.set(true)).into_js_value();

        // A browser allows six connections to one server, so a hidden tab gives its own up.
        let mut connection: Option<EventSource> = None;
        let mut connect_if_visible = move || {
            if let Some(events) = connection.take() {
                events.close();
            }
            if !document().hidden()
                && let Ok(events) = EventSource::new(&at_base("/events"))
            {
                events.set_onmessage(Some(on_message.unchecked_ref()));
                events.set_onerror(Some(on_error.unchecked_ref()));
                connection = Some(events);
            }
        };
        connect_if_visible();
        let on_visibility_change = Closure::<dyn FnMut()>::new(connect_if_visible).into_js_value();
        document().set_onvisibilitychange(Some(on_visibility_change.unchecked_ref()));
    }
}
