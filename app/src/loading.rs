//! Views that wait for an answer from the server, and say so if there is none.
//!
//! A view must leave the page at the moment that its signals are disposed. Leptos's `Transition` disposes them when
//! the next answer is asked for and shows the view until that comes, so it is not used.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen_futures::spawn_local;

use crate::{
    api::{self, Call},
    base::at_base,
    data::{Answer, Failure, Overview},
    language::language,
    live::{Live, live, set_if_changed},
    message::explanation,
};

/// One slow answer does not hold up the next, and a held key does not pile up calls.
const CALLS_AT_ONCE: usize = 2;

/// What can be asked for, or answered with.
pub trait Data: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// Shows `value`, and builds the view from nothing whenever that is set. No scroll position or field carries over.
pub fn afresh<T: Clone + Send + Sync + 'static>(
    value: impl Fn() -> T + Send + Sync + 'static,
    show: impl Fn(T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    // Leptos updates a view in place, but always replaces one that is a closure.
    let view = move || {
        let value = value();
        let show = show.clone();
        move || untrack(|| show(value.clone()))
    };
    view.into_any()
}

/// Shows what `fetch` returns for `key`. A new key builds the view again. A change in the store
/// only updates its signal, so that what the reader has opened or selected stays.
pub fn loaded<K: Data, T: Data, F: Future<Output = Call<T>> + Send + 'static>(
    key: Memo<K>,
    fetch: fn(K) -> F,
    show: impl Fn(K, ReadSignal<T>) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    let live = live();
    loaded_once(key, fetch, move |key: K, first: T| {
        let (value, set_value) = signal(first);
        let asked = key.clone();
        live.on_change(move || {
            let call = fetch(asked.clone());
            async move {
                if let Ok(Ok(latest)) = call.await {
                    set_if_changed(set_value, latest);
                }
            }
        });
        show(key, value)
    })
}

/// Like [`loaded`], but a change in the store fetches nothing: that is left to the view.
pub fn loaded_once<K: Data, T: Data, F: Future<Output = Call<T>> + Send + 'static>(
    key: Memo<K>,
    fetch: fn(K) -> F,
    show: impl Fn(K, T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    let live = live();
    if live.is_hydrated.get_untracked() {
        return Loader::start(key, fetch, None).view(show);
    }

    // The server renders the first answer, and sends it along for the browser to take up.
    let first = OnceResource::new({
        let key = key.get_untracked();
        async move {
            let answer = live.answer(fetch(key.clone()).await);
            (key, answer)
        }
    });
    let content = move || Suspend::new(async move { Loader::start(key, fetch, Some(first.await)).view(show) });
    view! { <Suspense>{content}</Suspense> }.into_any()
}

/// The key of a view that always asks for the same thing.
pub fn no_key() -> Memo<()> {
    Memo::new(|_| ())
}

/// Keeps hold of the answer for the latest key. One that comes for an earlier key is dropped.
pub struct Loader<K: Data, T: Data, F> {
    pub latest: RwSignal<Option<(K, Answer<T>)>>,
    key: Memo<K>,
    fetch: fn(K) -> F,
    on_their_way: StoredValue<Vec<K>>,
    live: Live,
}

impl<K: Data, T: Data, F> Clone for Loader<K, T, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Data, T: Data, F> Copy for Loader<K, T, F> {}

impl<K: Data, T: Data, F: Future<Output = Call<T>> + Send + 'static> Loader<K, T, F> {
    pub fn start(key: Memo<K>, fetch: fn(K) -> F, first: Option<(K, Answer<T>)>) -> Self {
        let loader =
            Self { latest: RwSignal::new(first), key, fetch, on_their_way: StoredValue::new(Vec::new()), live: live() };
        Effect::new(move || {
            key.track();
            untrack(|| loader.catch_up());
        });
        loader
    }

    pub fn is_behind(self) -> bool {
        self.latest.read().as_ref().is_none_or(|(key, _)| *key != *self.key.read())
    }

    fn catch_up(self) {
        if self.is_behind() {
            self.ask();
        }
    }

    pub fn ask(self) {
        let key = self.key.get_untracked();
        let mut on_their_way = self.on_their_way.write_value();
        if on_their_way.len() >= CALLS_AT_ONCE || on_their_way.contains(&key) {
            return;
        }
        on_their_way.push(key.clone());
        spawn_local(self.fetch_answer(key));
    }

    async fn fetch_answer(self, key: K) {
        let live = self.live;
        let revision = live.revision.get_untracked();
        let answer = live.answer((self.fetch)(key.clone()).await);
        if self.on_their_way.try_update_value(|keys| keys.retain(|other| *other != key)).is_none() {
            return;
        }
        if key != *self.key.read_untracked() {
            return untrack(|| self.catch_up());
        }

        set_if_changed(self.latest, Some((key, answer)));
        // The view that is about to be built would not know of a change that came meanwhile.
        if live.revision.get_untracked() != revision {
            request_animation_frame(move || live.refresh());
        }
    }

    fn view(self, show: impl Fn(K, T) -> AnyView + Copy + Send + Sync + 'static) -> AnyView {
        let retry = Callback::new(move |()| self.ask());
        let content = move |latest: Option<(K, Answer<T>)>| match latest {
            Some((key, Ok(value))) => show(key, value),
            Some((_, Err(failure))) => view! { <Failed failure retry /> }.into_any(),
            None => loading(),
        };
        // Keys wait while this is there, since they would act on what is about to go.
        let sign = move || self.is_behind().then(|| view! { <i class="behind" hidden></i> });
        (afresh(move || self.latest.get(), content), sign).into_any()
    }
}

fn loading() -> AnyView {
    view! {
        <p class="state loading" role="status">
            {language().t("failure.loading")}
        </p>
    }
    .into_any()
}

/// Tries again when asked to, and whenever the store changes.
#[component]
fn Failed(failure: Failure, retry: Callback<()>) -> impl IntoView {
    let language = language();
    live().on_change(move || async move {
        retry.try_run(());
    });
    let on_retry = move |_| retry.run(());
    view! {
        <div class="state" role="alert">
            <p class="explanation">{explanation(failure)}</p>
            <button type="button" class="button needs-wasm" on:click=on_retry>
                {language.t("failure.retry")}
            </button>
            <a class="button" href=at_base("/")>
                {language.t("failure.home")}
            </a>
        </div>
    }
}

/// The overview, fetched once for all the parts of the page that show some of it.
#[derive(Clone, Copy)]
pub struct SharedOverview {
    first: OnceResource<Answer<Overview>>,
    latest: RwSignal<Option<Overview>>,
}

impl SharedOverview {
    pub fn provide() {
        let live = live();
        let latest = RwSignal::new(None);
        live.on_change(move || async move {
            if let Ok(answer) = api::overview().await {
                set_if_changed(latest, Some(answer.unwrap_or_else(Overview::failed)));
            }
        });
        let first = OnceResource::new(async move { live.answer(api::overview().await) });
        provide_context(Self { first, latest });
    }

    pub fn show(show: fn(Memo<Overview>) -> AnyView) -> AnyView {
        let Self { first, latest } = expect_context();
        let from = move |first: Answer<Overview>| {
            let first = first.unwrap_or_else(Overview::failed);
            show(Memo::new(move |_| latest.get().unwrap_or_else(|| first.clone())))
        };
        let content = move || Suspend::new(async move { from(first.await) });
        view! { <Suspense>{content}</Suspense> }.into_any()
    }
}
