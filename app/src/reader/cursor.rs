//! Steps through the matches of a whole turn or session, fetching the page or the step that holds each.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use web_sys::{HtmlElement, ScrollLogicalPosition};

use super::{asked::Asked, scope::part_name};
use crate::{
    address::Opened,
    api::{self, Call},
    data::{MarkedPart, Sought},
    dom,
    live::live,
    loading::Loader,
    route::{Here, Page, here},
};

/// What the matches depend on. Paging through a session changes none of it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Searched {
    id: String,
    sought: Sought,
    brief: bool,
}

#[derive(Clone, Copy)]
pub struct Cursor {
    /// In reading order. `None` while nothing is sought, or the server has yet to say.
    pub parts: Memo<Option<Vec<MarkedPart>>>,
    /// Counted through all of the parts.
    pub current: RwSignal<Option<usize>>,
    /// The current match is not on the page, and the page that has it is on its way.
    is_travelling: StoredValue<bool>,
    /// The person has typed in the find box, and has yet to be taken to the first match.
    owes_first_match: StoredValue<bool>,
    here: Here,
}

impl Cursor {
    pub fn provide(asked: Memo<Asked>) {
        let searched = Memo::new(move |_| {
            let Asked { id, sought, reading } = asked.get();
            Searched { id, sought, brief: reading.brief }
        });
        let loader = Loader::start(searched, marked_parts, None);
        live().on_change(move || async move { loader.ask() });
        let parts = Memo::new(move |_| {
            let (_, answer) = loader.latest.get().filter(|_| !loader.is_behind())?;
            answer.ok().flatten()
        });

        let first = asked.get_untracked();
        let names_no_place =
            first.reading.open.is_none() && first.reading.from.is_empty() && first.reading.before.is_empty();
        let cursor = Self {
            parts,
            current: RwSignal::new(None),
            is_travelling: StoredValue::new(false),
            owes_first_match: StoredValue::new(first.sought.is_find && names_no_place),
            here: here(),
        };
        provide_context(cursor);

        let start_over = move |searched: &Searched, _: Option<&Searched>, _: Option<()>| {
            cursor.current.set(None);
            cursor.is_travelling.set_value(false);
            cursor.owes_first_match.set_value(searched.sought.is_find && !cursor.here.is_return());
        };
        Effect::watch(move || searched.get(), start_over, false);
        Effect::watch(move || parts.track(), move |(), _, _| cursor.settle(), false);
    }

    pub fn count(self) -> Option<usize> {
        Some(self.parts.read().as_ref()?.iter().map(|part| part.marks).sum())
    }

    /// Once a new page is shown: scrolls to the match that it was fetched for, or else to the part that the server chose.
    pub fn land(self) {
        let was_travelling = std::mem::take(&mut *self.is_travelling.write_value());
        if was_travelling && let Some(mark) = self.current.get_untracked().and_then(|number| self.mark(number)) {
            return show(&mark);
        }

        // The last is the innermost: its turn is a target too.
        if let Some(target) = dom::find_all(".scroller .target").pop() {
            match best_mark(&target) {
                Some(mark) => show(&mark),
                None => dom::scroll_to(&target, ScrollLogicalPosition::Start),
            }
        }
        self.settle();
    }

    /// Past either end, it wraps round. From no match, it goes to the first on this page or after it.
    pub fn step(self, distance: isize) {
        let Some(count) = untrack(|| self.count()).filter(|count| *count > 0) else { return };
        let next = match self.current.get_untracked() {
            Some(current) => current as isize + distance,
            None => self.first_on_page().unwrap_or(0) as isize + distance.min(0),
        };
        self.go_to(next.rem_euclid(count as isize) as usize);
    }

    /// The matches and the page arrive in either order, and this runs after each.
    fn settle(self) {
        let is_ready = self.parts.read_untracked().is_some() && dom::find(".reader .behind").is_none();
        if !is_ready || self.is_travelling.get_value() {
            return;
        }
        if std::mem::take(&mut *self.owes_first_match.write_value()) {
            self.go_to(0);
        } else {
            self.current.set(dom::find(".scroller mark.current").and_then(|mark| self.number_of(&mark)));
        }
    }

    fn go_to(self, number: usize) {
        let Some((part, _)) = self.locate(number) else { return };
        self.current.set(Some(number));
        let is_page_staying = dom::find(".reader .behind").is_none();
        if let Some(mark) = self.mark(number).filter(|_| is_page_staying) {
            return show(&mark);
        }

        self.is_travelling.set_value(true);
        self.here.replace(|route| {
            route.reading.open = Some(Opened { address: part.address, offset: Some(part.offset) });
            if matches!(route.page, Page::Session(_)) {
                route.reading.start_at(part.turn);
            }
        });
    }

    /// Each part, with the number of its first match.
    fn numbered_parts(self) -> Vec<(usize, MarkedPart)> {
        let mut numbered = Vec::new();
        let mut first = 0;
        for part in self.parts.get_untracked().unwrap_or_default() {
            let marks = part.marks;
            numbered.push((first, part));
            first += marks;
        }
        numbered
    }

    /// The part that holds a match, and which of its marks that is.
    fn locate(self, number: usize) -> Option<(MarkedPart, usize)> {
        let (first, part) = self.numbered_parts().into_iter().find(|(first, part)| number < first + part.marks)?;
        Some((part, number - first))
    }

    /// `None` if it is not on the page.
    fn mark(self, number: usize) -> Option<HtmlElement> {
        let (part, position) = self.locate(number)?;
        marks_in(&part).into_iter().nth(position)
    }

    fn number_of(self, mark: &HtmlElement) -> Option<usize> {
        let name = mark.closest("[data-part]").ok()??.get_attribute("data-part")?;
        let (first, part) = self.numbered_parts().into_iter().find(|(_, part)| name_of(part) == name)?;
        let position = marks_in(&part).iter().position(|other| other == mark)?;
        Some(first + position)
    }

    fn first_on_page(self) -> Option<usize> {
        let turns: Vec<String> =
            dom::find_all(".turn").iter().filter_map(|turn| turn.get_attribute("data-turn")).collect();
        let (first, _) = self.numbered_parts().into_iter().find(|(_, part)| turns.contains(&part.turn))?;
        Some(first)
    }
}

async fn marked_parts(Searched { id, sought, brief }: Searched) -> Call<Option<Vec<MarkedPart>>> {
    if sought.is_blank() {
        return Ok(Ok(None));
    }
    Ok(api::marked_parts(id, sought, brief).await?.map(Some))
}

fn name_of(part: &MarkedPart) -> String {
    part_name(&part.turn, &part.address, (!part.is_input).then_some(part.offset))
}

fn marks_in(part: &MarkedPart) -> Vec<HtmlElement> {
    dom::find_all(&format!("[data-part=\"{}\"] mark", name_of(part)))
}

/// A whole passage, or else the first word.
fn best_mark(target: &HtmlElement) -> Option<HtmlElement> {
    let mut marks = dom::find_in(target, "[data-part] mark");
    marks.retain(dom::is_visible);
    let is_passage = |mark: &&HtmlElement| mark.text_content().is_some_and(|text| text.contains(' '));
    marks.iter().find(is_passage).or(marks.first()).cloned()
}

/// Unfolds it, highlights it and scrolls to it.
fn show(mark: &HtmlElement) {
    while let Ok(Some(fold)) = mark.closest("details:not([open])")
        && fold.set_attribute("open", "").is_ok()
    {}
    for highlighted in dom::find_all(".scroller mark.current") {
        let _ = highlighted.class_list().remove_1("current");
    }
    let _ = mark.class_list().add_1("current");
    dom::scroll_to(mark, ScrollLogicalPosition::Center);
}
