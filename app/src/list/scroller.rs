//! How far the list is scrolled, whether by the person or to keep their place.

use leptos::{html::Div, prelude::*};

use crate::live::set_if_changed;

#[derive(Clone, Copy)]
pub struct Scroller {
    pub element: NodeRef<Div>,
    /// It holds while a narrow screen hides the list, which the element's own does not.
    pub pixels: RwSignal<usize>,
    /// How far the element has yet to move. That must wait until it has its new rows.
    owed: StoredValue<isize>,
}

impl Scroller {
    pub fn new(pixels: usize) -> Self {
        Self { element: NodeRef::new(), pixels: RwSignal::new(pixels), owed: StoredValue::new(0) }
    }

    pub fn follow_element(self) {
        if let Some(element) = self.shown_element() {
            let own = element.scroll_top().max(0) as usize;
            set_if_changed(self.pixels, own.saturating_add_signed(self.owed.get_value()));
        }
    }

    pub fn move_to(self, pixels: usize) {
        let distance = pixels as isize - self.pixels.get_untracked() as isize;
        if distance != 0 {
            *self.owed.write_value() += distance;
            self.pixels.set(pixels);
            request_animation_frame(move || self.move_element());
        }
    }

    pub fn move_element(self) {
        self.owed.try_set_value(0);
        if let Some(element) = self.shown_element() {
            element.set_scroll_top(self.pixels.get_untracked() as i32);
            // The list may be too short to go that far.
            self.follow_element();
        }
    }

    fn shown_element(self) -> Option<web_sys::HtmlDivElement> {
        self.element.try_get_untracked().flatten().filter(|element| element.client_height() > 0)
    }
}
