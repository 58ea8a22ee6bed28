//! Runs Leptos's effects, and stops each at the moment that its signals are disposed.
//!
//! Left to itself, an effect deep inside a view that has just been removed can still run once, and then panics on a
//! disposed signal. Work that must outlast its component is spawned with `wasm_bindgen_futures` in place of Leptos.

use any_spawner::{CustomExecutor, Executor, PinnedFuture, PinnedLocalFuture};
use futures::future::abortable;
use leptos::prelude::on_cleanup;
use wasm_bindgen_futures::spawn_local;

/// Before Leptos starts, or it will take its own.
pub fn install() {
    // It fails only if this has run before.
    let _ = Executor::init_local_custom_executor(TiedToOwner);
}

struct TiedToOwner;

impl CustomExecutor for TiedToOwner {
    fn spawn(&self, task: PinnedFuture<()>) {
        spawn_local(task);
    }

    fn spawn_local(&self, effect: PinnedLocalFuture<()>) {
        let (effect, handle) = abortable(effect);
        on_cleanup(move || handle.abort());
        spawn_local(async { _ = effect.await });
    }

    fn poll_local(&self) {}
}
