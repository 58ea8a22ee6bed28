use leptos::prelude::*;

use crate::{
    data::Overview,
    icon::{self, icon},
    language::language,
    live::SharedOverview,
};

#[component]
pub fn Welcome() -> impl IntoView {
    let show = |overview: ReadSignal<Overview>| {
        let language = language();
        let state = Memo::new(move |_| {
            overview.with(|overview| (overview.turns + overview.deleted > 0, overview.importing.is_some()))
        });
        let hint = move |key: &'static str, meaning| view! { <li><kbd>{key}</kbd>{language.t(meaning)}</li> };
        let content = move || {
            match state.get() {
            (true, _) => view! {
                <h1>{language.t("welcome.choose")}</h1>
                <p>{language.t("welcome.search_hint")}</p>
                <ul class="hints needs-wasm">{hint("/", "keys.search")}{hint("j", "keys.move")}{hint("Ctrl K", "keys.palette")}{hint("?", "keys.title")}</ul>
            }
            .into_any(),
            (false, true) => view! { <h1>{language.t("welcome.importing")}</h1><p>{language.t("welcome.importing_hint")}</p>
                    <p>{language.t("welcome.leave_out")}" "<code>"recall exclude FOLDER"</code></p> }.into_any(),
            (false, false) => view! {
                <h1>{language.t("empty.no_history")}</h1>
                <p>{language.t("welcome.looked")}</p>
                {super::sources(overview.get_untracked().sources)}
                <p>{language.t("welcome.demo")}" "<code>"recall serve --demo"</code></p>
            }
            .into_any(),
        }
        };
        let older_tools = Memo::new(move |_| overview.read().older_tools.join(", "));
        let moving_in = move || {
            let tools = Some(older_tools.get()).filter(|tools| !tools.is_empty())?;
            Some(
                view! { <p class="moving-in">{language.with("welcome.migrate", &[("tools", &tools)])}" "<code>"recall migrate"</code></p> },
            )
        };
        let excluded = move || {
            let count = Some(overview.read().excluded_turns).filter(|count| *count > 0)?;
            let offer = language.with("welcome.excluded", &[("n", &count.to_string())]);
            Some(view! { <p class="moving-in">{offer}" "<code>"recall forget --excluded"</code></p> })
        };
        view! { <div class="welcome">{icon(icon::LOGO)}{content}{moving_in}{excluded}</div> }.into_any()
    };
    SharedOverview::show(show)
}
