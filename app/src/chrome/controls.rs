//! Which controls a key or the palette may use.

use web_sys::{Element, HtmlElement};

use crate::dom;

/// Those that match `selector` and are shown. Every turn of a session has the same ones, and one turn's count.
pub fn usable(selector: &str) -> Vec<HtmlElement> {
    let turn = turn_in_sight();
    let is_of_another_turn = |control: &HtmlElement| match control.closest(".turn").ok().flatten() {
        Some(own) => turn.as_deref() != Some(&own),
        None => false,
    };
    let mut controls = dom::find_all(selector);
    controls.retain(|control| !is_of_another_turn(control) && dom::is_visible(control));
    controls
}

/// Links and the arrows that step through things. Using any other twice is a mistake.
pub fn is_repeatable(control: &Element) -> bool {
    control.matches("a, .tool") == Ok(true)
}

/// The one that has the focus, or else the first whose controls are on screen, or else the one that fills it.
fn turn_in_sight() -> Option<HtmlElement> {
    let screen = dom::find(".scroller")?.get_bounding_client_rect();
    let is_on_screen = |element: &HtmlElement| {
        let place = element.get_bounding_client_rect();
        place.bottom() > screen.top() && place.top() < screen.bottom()
    };
    let mut turns = dom::find_all(".turn");
    if turns.len() > 1 {
        turns.retain(is_on_screen);
    }

    let has_focus = |turn: &&HtmlElement| turn.matches(":focus-within") == Ok(true);
    let shows_controls = |turn: &&HtmlElement| dom::find_in(turn, ".actions").iter().any(is_on_screen);
    turns.iter().find(has_focus).or_else(|| turns.iter().find(shows_controls)).or(turns.first()).cloned()
}
