//! Content that follows the store, but does not change while it is being used.

use leptos::{html::Div, prelude::*};

use crate::{language::language, live::set_if_changed, loading::Data};

const IN_USE: &str = ":hover, :has(:focus-visible)";

/// A change waits until the pointer has left, or until it is asked for.
pub fn steady<T: Data>(latest: impl Into<Signal<T>>, show: impl Fn(T) -> AnyView + Send + Sync + 'static) -> AnyView {
    let latest: Signal<T> = latest.into();
    let shown = RwSignal::new(latest.get_untracked());
    let area = NodeRef::<Div>::new();
    let catch_up = move || {
        if let Some(latest) = latest.try_get_untracked() {
            set_if_changed(shown, latest);
        }
    };
    let catch_up_unless_in_use = move || {
        if area.try_get_untracked().flatten().is_some_and(|area| area.matches(IN_USE) != Ok(true)) {
            catch_up();
        }
    };
    Effect::new(move || {
        latest.track();
        catch_up_unless_in_use();
    });

    let is_current = move || *shown.read() == *latest.read();
    let on_click = move |_| catch_up();
    let on_leave = move |_| request_animation_frame(catch_up_unless_in_use);
    view! {
        <div class="steady" node_ref=area on:pointerleave=on_leave>
            <div class="pill-place">
                <button type="button" class="pill" hidden=is_current on:click=on_click>
                    {language().t("app.show_new")}
                </button>
            </div>
            {move || show(shown.get())}
        </div>
    }
    .into_any()
}
