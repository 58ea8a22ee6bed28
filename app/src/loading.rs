//! Views that wait for an answer from the server, and say so if there is none.

use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    api::{self, Call},
    base::at_base,
    data::{Answer, Failure, Overview},
    language::language,
    live::{live, set_if_changed},
};

/// Shows what `fetch` returns for `key`. A new key builds the view again. A change in the store
/// only updates its signal, so that what the reader has opened or selected stays.
pub fn loaded<K, T, F>(key: Memo<K>, fetch: fn(K) -> F, show: fn(K, ReadSignal<T>) -> AnyView) -> AnyView
where
    K: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    T: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
    F: Future<Output = Call<T>> + Send + 'static,
{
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
pub fn loaded_once<K, T, F>(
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
    let resource = Resource::new(
        move || key.get(),
        move |key: K| async move {
            let answer = live.answer(fetch(key.clone()).await);
            (key, answer)
        },
    );
    awaited(resource, show)
}

/// The key of a view that always asks for the same thing.
pub fn no_key() -> Memo<()> {
    Memo::new(|_| ())
}

/// The overview, fetched once for all the parts of the page that show some of it.
#[derive(Clone, Copy)]
pub struct SharedOverview {
    first: Resource<((), Answer<Overview>)>,
    latest: RwSignal<Option<Overview>>,
}

impl SharedOverview {
    pub fn provide() {
        let live = live();
        let latest = RwSignal::new(None);
        live.on_change(move || async move {
            if let Ok(Ok(overview)) = api::overview().await {
                latest.try_set(Some(overview));
            }
        });
        let first = Resource::new(
            || (),
            move |()| async move {
                let answer = live.answer(api::overview().await);
                ((), answer)
            },
        );
        provide_context(Self { first, latest });
    }

    pub fn show(show: fn(ReadSignal<Overview>) -> AnyView) -> AnyView {
        let Self { first, latest } = expect_context();
        awaited(first, move |(), first| {
            let (value, set_value) = signal(latest.get_untracked().unwrap_or(first));
            Effect::new(move || {
                let Some(latest) = latest.get() else { return };
                let has_changed = latest != *value.read_untracked();
                if has_changed {
                    set_value.set(latest);
                }
            });
            show(value)
        })
    }
}

/// `resource` holds each answer beside the key that it was asked with.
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
    let content = move || {
        let answer = resource.into_future();
        Suspend::new(async move {
            match answer.await {
                (key, Ok(value)) => show(key, value),
                (_, Err(failure)) => view! { <Failed failure retry /> }.into_any(),
            }
        })
    };
    let loading = move || {
        view! {
            <p class="state" role="status">
                {language.t("failure.loading")}
            </p>
        }
    };
    view! { <Transition fallback=loading>{content}</Transition> }.into_any()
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
            <strong>{failure.message}</strong>
            <p>{failure.hint}</p>
            <button type="button" class="button needs-wasm" on:click=on_retry>
                {language.t("failure.retry")}
            </button>
            <a class="button" href=at_base("/")>
                {language.t("failure.home")}
            </a>
        </div>
    }
}
