//! Shows Recall's own messages, which name commands between backticks.

use leptos::prelude::*;

use crate::data::Failure;

/// `text`, with what stands between backticks set as code.
pub fn worded(text: &str) -> AnyView {
    let mut pieces = Vec::new();
    for (position, piece) in text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()) {
        let piece = piece.to_owned();
        let is_code = position % 2 == 1;
        pieces.push(if is_code { view! { <code>{piece}</code> }.into_any() } else { piece.into_any() });
    }
    pieces.into_any()
}

/// What went wrong and what to do, in one paragraph. A cause in the system's own words is set apart.
pub fn explanation(failure: Failure) -> AnyView {
    let Failure { message, hint, cause } = failure;
    let cause = (!cause.is_empty()).then(|| {
        view! {
            <span class="cause" lang="en">
                {worded(&cause)}
            </span>
        }
    });
    view! {
        <strong>{worded(&message)}</strong>
        " "
        <span>{worded(&hint)}</span>
        {cause}
    }
    .into_any()
}
