//! A text box that keeps one field of the route up to date as it is typed in.

use std::time::Duration;

use leptos::{html::Input, prelude::*};

use crate::route::{Here, Route, here};

/// How long typing must stop before the text is sent to the route.
const PAUSE: Duration = Duration::from_millis(70);

/// `key` is the shortcut that focuses it.
#[component]
pub fn TypedInput(
    id: &'static str,
    name: &'static str,
    key: &'static str,
    label: String,
    field: fn(&mut Route) -> &mut String,
) -> impl IntoView {
    let typing = Typing::new(field);
    typing.follow_route();
    let input = typing.input;
    let on_input = move |_| typing.send_after_pause();
    view! {
        <input
            node_ref=input
            type="search"
            id=id
            name=name
            data-key=key
            value=typing.in_route.get_untracked()
            maxlength="2000"
            placeholder=label.clone()
            aria-label=label
            autocomplete="off"
            spellcheck="false"
            on:input=on_input
        />
    }
}

#[derive(Clone, Copy)]
struct Typing {
    here: Here,
    field: fn(&mut Route) -> &mut String,
    input: NodeRef<Input>,
    in_route: Memo<String>,
    /// The texts that the box sent to the route and that have not come back yet, oldest first.
    sent: StoredValue<Vec<String>>,
    timer: StoredValue<Option<TimeoutHandle>>,
}

impl Typing {
    fn new(field: fn(&mut Route) -> &mut String) -> Self {
        let here = here();
        let in_route = Memo::new(move |_| field(&mut here.route.get()).clone());
        Self {
            here,
            field,
            input: NodeRef::new(),
            in_route,
            sent: StoredValue::new(vec![in_route.get_untracked()]),
            timer: StoredValue::new(None),
        }
    }

    fn send_after_pause(self) {
        if let Some(timer) = self.timer.get_value() {
            timer.clear();
        }
        let timer = set_timeout_with_handle(move || self.send(), PAUSE);
        self.timer.set_value(timer.ok());
    }

    fn send(self) {
        let Some(input) = self.input.try_get_untracked().flatten() else { return };
        let text = input.value();
        let text_before = self.in_route.get_untracked();
        if text == text_before {
            return;
        }
        self.sent.write_value().push(text.clone());
        let field = self.field;
        let change = move |route: &mut Route| *field(route) = text;
        // One step back leaves the whole search, not its last letter.
        if text_before.is_empty() {
            self.here.go(change);
        } else {
            self.here.replace(change);
        }
    }

    /// Writing to the box would break an input method's unfinished syllable, so only a change
    /// that did not come from the box is written to it.
    fn follow_route(self) {
        Effect::new(move |earlier_run: Option<()>| {
            let text = self.in_route.get();
            let came_from_box = self.acknowledge(&text);
            let Some(input) = self.input.get_untracked() else { return };
            if !came_from_box {
                input.set_value(&text);
            } else if earlier_run.is_none() {
                // It may have been typed in before the WASM arrived.
                request_animation_frame(move || self.send());
            }
        });
    }

    /// Returns whether the box sent `text`. Either way, what was sent before it will not come back now.
    fn acknowledge(self, text: &str) -> bool {
        let mut sent = self.sent.write_value();
        let Some(position) = sent.iter().position(|sent| sent == text) else {
            sent.clear();
            return false;
        };
        sent.drain(..=position);
        true
    }
}
