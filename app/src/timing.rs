//! Waiting, in the browser.

use std::time::Duration;

use futures::channel::oneshot;
use leptos::prelude::*;
use web_sys::js_sys::Date;

pub async fn sleep(time: Duration) {
    let (wake, woken) = oneshot::channel();
    set_timeout(move || _ = wake.send(()), time);
    let _ = woken.await;
}

/// How long `work` takes.
pub async fn timed(work: impl Future<Output = ()>) -> Duration {
    let started = Date::now();
    work.await;
    Duration::from_millis((Date::now() - started) as u64)
}

/// Runs `action` now and then, for as long as the calling component lasts and its tab is in sight.
pub fn every(period: Duration, action: impl Fn() + Clone + 'static) {
    Effect::new(move || {
        let action = action.clone();
        let if_in_sight = move || {
            if !document().hidden() {
                action();
            }
        };
        if let Ok(timer) = set_interval_with_handle(if_in_sight, period) {
            on_cleanup(move || timer.clear());
        }
    });
}

/// Puts an action off until typing has stopped. The action is dropped with the calling component.
#[derive(Clone, Copy)]
pub struct Pause {
    length: Duration,
    timer: StoredValue<Option<TimeoutHandle>>,
}

impl Pause {
    pub fn new(length: Duration) -> Self {
        Self { length, timer: StoredValue::new(None) }
    }

    /// It takes the place of the action that is waiting.
    pub fn then(self, action: impl FnOnce() + 'static) {
        self.cancel();
        let unless_gone = move || {
            if !self.timer.is_disposed() {
                action();
            }
        };
        self.timer.try_set_value(set_timeout_with_handle(unless_gone, self.length).ok());
    }

    pub fn cancel(self) {
        if let Some(timer) = self.timer.try_get_value().flatten() {
            timer.clear();
        }
    }
}
