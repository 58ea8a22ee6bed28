//! Hears from the server when something has changed, and finds out why when it does not answer.

use std::time::Duration;

use futures::{StreamExt, channel::mpsc};
use leptos::{ev, prelude::*};
use wasm_bindgen::{JsCast, closure::Closure};
use wasm_bindgen_futures::spawn_local;
use web_sys::EventSource;

use crate::{api, base::at_base, live::Live, timing::sleep};

const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Connection {
    Open,
    Lost,
    /// The server answers, and no longer knows this browser.
    SignedOut,
    /// The server answers in a way that this page cannot read, as after an upgrade.
    Mismatched,
}

impl Connection {
    pub fn after(error: &ServerFnError) -> Self {
        match error {
            ServerFnError::MiddlewareError(_) => Self::SignedOut,
            ServerFnError::Request(_) | ServerFnError::Response(_) => Self::Lost,
            _ => Self::Mismatched,
        }
    }

    /// The key of what to tell the person, unless it is open.
    pub fn trouble(self) -> Option<&'static str> {
        match self {
            Self::Open => None,
            Self::Lost => Some("failure.offline"),
            Self::SignedOut => Some("failure.signed_out"),
            Self::Mismatched => Some("failure.mismatched"),
        }
    }
}

#[derive(Clone, Copy)]
enum Event {
    /// The server also opens each connection with one.
    Changed,
    Broken,
    TabShownOrHidden,
}

/// For as long as the page lasts. Browsers differ on when they reconnect by themselves, so none is left to.
pub fn listen(live: Live) {
    let (sender, mut events) = mpsc::unbounded();
    let telling = |event: Event| {
        let sender = sender.clone();
        move || _ = sender.unbounded_send(event)
    };
    let on_message = Closure::<dyn Fn()>::new(telling(Event::Changed)).into_js_value();
    let on_error = Closure::<dyn Fn()>::new(telling(Event::Broken)).into_js_value();
    let on_visibility_change = telling(Event::TabShownOrHidden);
    window_event_listener(ev::visibilitychange, move |_| on_visibility_change());

    spawn_local(async move {
        loop {
            // A browser allows six connections to one server, so a hidden tab gives its own up.
            let source = if document().hidden() { None } else { EventSource::new(&at_base("/events")).ok() };
            if let Some(source) = &source {
                source.set_onmessage(Some(on_message.unchecked_ref()));
                source.set_onerror(Some(on_error.unchecked_ref()));
            }

            let mut event = events.next().await;
            while let Some(Event::Changed) = event {
                live.set_connection(Connection::Open);
                live.refresh();
                event = events.next().await;
            }
            if let Some(source) = source {
                source.close();
            }
            if let Some(Event::Broken) = event {
                wait_for_server(live).await;
            }
        }
    });
}

async fn wait_for_server(live: Live) {
    loop {
        sleep(RETRY_AFTER).await;
        let Err(error) = api::ping().await else { return };
        live.set_connection(Connection::after(&error));
    }
}
