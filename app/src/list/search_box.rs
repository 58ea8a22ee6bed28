use std::time::Duration;

use leptos::{html::Input, prelude::*};

use crate::route::{Route, here};

const PAUSE: Duration = Duration::from_millis(70);

/// A text box that keeps one field of the route up to date as it is typed in.
#[component]
pub fn TypedInput(
    id: &'static str,
    name: &'static str,
    key: &'static str,
    label: String,
    field: fn(&mut Route) -> &mut String,
) -> impl IntoView {
    let (here, input) = (here(), NodeRef::<Input>::new());
    let in_route = Memo::new(move |_| field(&mut here.route.get()).clone());
    let (sent, timer) = (StoredValue::new(vec![in_route.get_untracked()]), StoredValue::new(None::<TimeoutHandle>));
    let send = move || {
        let Some(text) = input.try_get_untracked().flatten().map(|input| input.value()) else { return };
        if text != in_route.get_untracked() {
            sent.write_value().push(text.clone());
            // One step back leaves the whole search, not its last letter.
            here.go(!in_route.read_untracked().is_empty(), |route| *field(route) = text);
        }
    };
    // Writing to the box would break an input method's unfinished syllable, so only a change
    // that did not come from the box is written to it.
    Effect::new(move |has_run: Option<()>| {
        let text = in_route.get();
        let echo = sent.read_value().iter().position(|sent| *sent == text);
        sent.update_value(|sent| drop(sent.drain(..echo.map_or(sent.len(), |echo| echo + 1))));
        match input.get_untracked() {
            Some(input) if echo.is_none() => input.set_value(&text),
            // It may have been typed in before the WASM arrived.
            Some(_) if has_run.is_none() => request_animation_frame(send),
            _ => {}
        }
    });
    let on_input = move |_| {
        timer.get_value().inspect(TimeoutHandle::clear);
        timer.set_value(set_timeout_with_handle(send, PAUSE).ok());
    };
    view! {
        <input
            node_ref=input type="search" id=id name=name data-key=key value=in_route.get_untracked() maxlength="2000"
            placeholder=label.clone() aria-label=label autocomplete="off" spellcheck="false" on:input=on_input
        />
    }
}
