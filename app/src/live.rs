//! Keeps the page in step with the store, and carries a person's changes to it.

use leptos::{prelude::*, task::spawn_local};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{EventSource, MessageEvent};

use crate::{
    api::{self, Call},
    data::{Answer, Change, Failure, Overview},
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

impl Live {
    pub fn provide() -> Self {
        let (revision, is_hydrated, is_offline, toast) = Default::default();
        let live = Self { revision, is_hydrated, is_offline, toast, language: language() };
        provide_context(live);
        Effect::new(move || {
            live.listen();
            live.is_hydrated.set(true);
        });
        live
    }

    /// The browser reconnects by itself, and the server opens each connection with its revision.
    fn listen(self) {
        let on_message = Closure::<dyn Fn(MessageEvent)>::new(move |_| {
            self.is_offline.set(false);
            self.refresh();
        });
        let on_error = Closure::<dyn Fn()>::new(move || self.is_offline.set(true));
        let (on_message, on_error, mut open) =
            (on_message.into_js_value(), on_error.into_js_value(), None::<EventSource>);
        // A browser allows six connections to one server, so a hidden tab gives its own up.
        let mut connect = move || {
            open.take().inspect(EventSource::close);
            open = Some(crate::at_base("/events"))
                .filter(|_| !document().hidden())
                .and_then(|path| EventSource::new(&path).ok())
                .inspect(|events| {
                    events.set_onmessage(Some(on_message.unchecked_ref()));
                    events.set_onerror(Some(on_error.unchecked_ref()));
                });
        };
        connect();
        document().set_onvisibilitychange(Some(Closure::<dyn FnMut()>::new(connect).into_js_value().unchecked_ref()));
    }

    pub fn refresh(self) {
        self.revision.update(|revision| *revision += 1);
    }

    pub fn say(self, key: &str) {
        self.toast.set(Some(Toast { text: self.language.t(key), undo: None }));
    }

    pub fn copy(self, text: &str) {
        crate::dom::copy(text);
        self.say("turn.copied");
    }

    pub fn answer<T>(self, call: Call<T>) -> Answer<T> {
        call.unwrap_or_else(|_| {
            Err(Failure { message: self.language.t("failure.offline"), hint: self.language.t("failure.offline_hint") })
        })
    }

    /// Hands the answer to `then`, or shows why there is none.
    pub fn call<T>(self, call: impl Future<Output = Call<T>> + 'static, then: impl FnOnce(T) + 'static) {
        spawn_local(async move {
            match self.answer(call.await) {
                Ok(value) => then(value),
                Err(Failure { message, hint }) => {
                    self.toast.set(Some(Toast { text: format!("{message} {hint}"), undo: None }))
                }
            }
        });
    }

    pub fn change(self, change: Change) {
        self.change_then(change, || {});
    }

    pub fn change_then(self, change: Change, then: impl FnOnce() + 'static) {
        self.call(api::apply(change), move |turns| {
            if !turns.is_empty() {
                let text = self.language.count("trash.moved", turns.len());
                self.toast.set(Some(Toast { text, undo: Some(Change::Undelete { turns }) }));
            }
            then();
            self.refresh();
        });
    }

    /// Runs `update` after each change, one run at a time, for as long as the calling component lasts.
    pub fn on_change<F: Future<Output = ()> + 'static>(self, update: impl Fn() -> F + Clone + 'static) {
        let (seen, is_running) = (StoredValue::new(self.revision.get_untracked()), StoredValue::new(false));
        Effect::new(move || {
            self.revision.track();
            let update = update.clone();
            if is_running.get_value() {
                return;
            }
            is_running.set_value(true);
            spawn_local(async move {
                while seen.try_get_value().is_some_and(|seen| seen != self.revision.get_untracked()) {
                    seen.set_value(self.revision.get_untracked());
                    update().await;
                }
                is_running.try_set_value(false);
            });
        });
    }
}

/// Shows what `fetch` returns for `key`. A new key builds the view again. A change in the store
/// only updates its signal, so that what the reader has opened or selected stays.
pub fn loaded<K, T, F>(key: Memo<K>, fetch: fn(K) -> F, show: fn(K, ReadSignal<T>) -> AnyView) -> AnyView
where
    K: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Call<T>> + Send + 'static,
{
    let live = live();
    once(key, fetch, move |key, first| {
        let ((value, set_value), asked) = (signal(first), key.clone());
        live.on_change(move || {
            let call = fetch(asked.clone());
            async move {
                if let Ok(Ok(latest)) = call.await {
                    set_value.try_maybe_update(|value| (*value != latest, *value = latest));
                }
            }
        });
        show(key, value)
    })
}

/// Like [`loaded`], for a view that keeps itself up to date.
pub fn once<K, T, F>(
    key: Memo<K>,
    fetch: fn(K) -> F,
    show: impl Fn(K, T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView
where
    K: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Call<T>> + Send + 'static,
{
    let live = live();
    awaited(
        Resource::new(move || key.get(), move |key| async move { (key.clone(), live.answer(fetch(key).await)) }),
        show,
    )
}

/// The overview, fetched once for all the parts of the page that show some of it.
#[derive(Clone, Copy)]
pub struct SharedOverview {
    first: Resource<((), Answer<Overview>)>,
    latest: RwSignal<Option<Overview>>,
}

impl SharedOverview {
    pub fn provide() {
        let (live, latest) = (live(), RwSignal::new(None));
        live.on_change(move || async move {
            if let Ok(Ok(overview)) = api::overview().await {
                latest.try_set(Some(overview));
            }
        });
        provide_context(Self {
            first: Resource::new(|| (), move |()| async move { ((), live.answer(api::overview().await)) }),
            latest,
        });
    }

    pub fn show(show: fn(ReadSignal<Overview>) -> AnyView) -> AnyView {
        let Self { first, latest } = expect_context();
        awaited(first, move |(), first| {
            let (value, set_value) = signal(latest.get_untracked().unwrap_or(first));
            Effect::new(move || {
                if let Some(latest) = latest.get().filter(|latest| *latest != *value.read_untracked()) {
                    set_value.set(latest);
                }
            });
            show(value)
        })
    }
}

fn awaited<K, T>(
    resource: Resource<(K, Answer<T>)>,
    show: impl Fn(K, T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView
where
    K: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
    T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let language = language();
    let retry = Callback::new(move |()| resource.refetch());
    let view = move || {
        let answer = resource.into_future();
        Suspend::new(async move {
            match answer.await {
                (key, Ok(value)) => show(key, value),
                (_, Err(failure)) => view! { <Failed failure retry /> }.into_any(),
            }
        })
    };
    view! { <Transition fallback=move || view! { <p class="state" role="status">{language.t("failure.loading")}</p> }>{view}</Transition> }.into_any()
}

#[component]
fn Failed(failure: Failure, retry: Callback<()>) -> impl IntoView {
    live().on_change(move || async move { retry.try_run(()).unwrap_or_default() });
    view! {
        <div class="state" role="alert">
            <strong>{failure.message}</strong>
            <p>{failure.hint}</p>
            <button type="button" class="button needs-wasm" on:click=move |_| retry.run(())>{language().t("failure.retry")}</button>
            <a class="button" href=crate::at_base("/")>{language().t("failure.home")}</a>
        </div>
    }
}
