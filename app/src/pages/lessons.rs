//! What keeps going wrong or being said, as rules to adopt.

use leptos::prelude::*;

use super::parts;
use crate::{
    api,
    change::Change,
    language::language,
    live::live,
    loading::afresh,
    message::worded,
    page_data::answers::{AdoptionView, LessonView},
    route::{ListQuery, PageQuery},
};

pub fn lessons() -> AnyView {
    let cards = parts::answered(api::lessons, |asked: PageQuery, lessons: ReadSignal<Vec<LessonView>>| {
        let hint = move || parts::hint(if lessons.read().is_empty() { "lessons.none" } else { "lessons.hint" });
        let each_lesson = move || lessons.get();
        let card = move |lesson: LessonView| lesson_card(lesson, asked.filters.clone());
        view! {
            {hint}
            <For each=each_lesson key=LessonView::clone children=card />
        }
        .into_any()
    });
    parts::page("lessons.title", (parts::filter_bar(), cards))
}

fn lesson_card(lesson: LessonView, filters: ListQuery) -> AnyView {
    let LessonView { id, rule, standing, is_adopted, turn } = lesson;
    let adoption =
        Adoption { lesson: StoredValue::new(id), filters: StoredValue::new(filters), plan: RwSignal::new(None) };
    let state = if is_adopted {
        view! { <span class="badge">{language().t("lessons.adopted")}</span> }.into_any()
    } else {
        adoption.button()
    };
    let preview = afresh(move || adoption.plan.get(), move |plan| plan.map(|plan| adoption.preview(plan)).into_any());
    view! {
        <article class="card lesson">
            <p class="title">{worded(&rule)}</p>
            <div class="remarks">
                {parts::turn_link("", standing, turn)} {parts::copy_button("turn.copy", rule.clone())} {state}
            </div>
            {preview}
        </article>
    }
    .into_any()
}

/// Nothing is written until the person has seen the line and the file.
#[derive(Clone, Copy)]
struct Adoption {
    lesson: StoredValue<String>,
    filters: StoredValue<ListQuery>,
    plan: RwSignal<Option<AdoptionView>>,
}

impl Adoption {
    fn button(self) -> AnyView {
        let live = live();
        parts::button("lessons.adopt", move || {
            let call = api::plan_adoption(self.lesson.get_value(), self.filters.get_value());
            live.call(call, move |plan: AdoptionView| _ = self.plan.try_set(Some(plan)));
        })
    }

    fn preview(self, AdoptionView { rule, file }: AdoptionView) -> AnyView {
        let live = live();
        let change =
            Change::Adopt { lesson: self.lesson.get_value(), rule: rule.clone(), filters: self.filters.get_value() };
        let close = move || _ = self.plan.try_set(None);
        view! {
            <div class="preview">
                <p>{language().t("lessons.will_add")}" "<code>{file}</code></p>
                <pre>{rule}</pre>
                <p class="buttons">
                    {parts::button("lessons.add", move || live.change_then(change.clone(), close))}
                    {parts::button("app.cancel", close)}
                </p>
            </div>
        }
        .into_any()
    }
}
