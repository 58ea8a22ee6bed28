//! A text box that keeps one field of the route up to date as it is typed in.

use std::time::Duration;

use leptos::{html::Input, prelude::*};

use crate::{
    dom,
    route::{Here, Route, here},
    timing::Pause,
};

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
    let on_input = move |_| typing.pause.then(move || typing.send());
    view! {
        <input
            node_ref=input
            type="search"
            id=id
            name=name
            data-key=key
            value=typing.in_route.get_untracked()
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
    /// The text that the box and the route last had in common.
    agreed: StoredValue<String>,
    pause: Pause,
}

impl Typing {
    fn new(field: fn(&mut Route) -> &mut String) -> Self {
        let here = here();
        let in_route = Memo::new(move |_| field(&mut here.route.get()).clone());
        let agreed = StoredValue::new(in_route.get_untracked());
        Self { here, field, input: NodeRef::new(), in_route, agreed, pause: Pause::new(PAUSE) }
    }

    fn send(self) {
        let Some(input) = self.input.try_get_untracked().flatten() else { return };
        let text = input.value();
        let text_before = self.in_route.get_untracked();
        if text == text_before {
            return;
        }
        self.agreed.set_value(text.clone());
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
        Effect::new(move || {
            let text = self.in_route.get();
            if let Some(input) = self.input.get_untracked()
                && text != *self.agreed.read_value()
            {
                self.pause.cancel();
                input.set_value(&text);
                self.agreed.set_value(text);
            }
        });
        // It may have been typed in before the WASM arrived.
        dom::when_shown(move || self.send());
    }
}
