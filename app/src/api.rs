//! Server functions. A failure that the page can explain is an [`Answer`], not an HTTP error.

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use crate::backend::Request;
use crate::{
    address::Address,
    data::{
        Answer, Change, Groups, Listing, Overview, Row, SessionPage, Sought, Status, StepBody, Text, TurnPage,
        WrittenText,
    },
    page_data::{AuditView, DocsView, FileView, PromptLibrary, Reuse, UsageView},
    route::{ListQuery, Reading, Viewing},
};

/// The outer error is a call that did not get through.
pub type Call<T> = Result<Answer<T>, ServerFnError>;

#[server(name = OverviewCall, prefix = "/app", endpoint = "overview", input = Json)]
pub async fn overview() -> Result<Answer<Overview>, ServerFnError> {
    Ok(Request::answer(async |request| request.overview().await).await)
}

#[server(name = ListingCall, prefix = "/app", endpoint = "listing", input = Json)]
pub async fn listing(query: ListQuery, offset: usize) -> Result<Answer<Listing>, ServerFnError> {
    Ok(Request::answer(async |request| request.listing(&query, offset).await).await)
}

#[server(name = TurnCall, prefix = "/app", endpoint = "turn", input = Json)]
pub async fn turn_page(id: String, sought: Sought, reading: Reading) -> Result<Answer<TurnPage>, ServerFnError> {
    Ok(Request::answer(async |request| request.turn_page(&id, &sought, &reading).await).await)
}

#[server(name = SessionCall, prefix = "/app", endpoint = "session", input = Json)]
pub async fn session_page(id: String, sought: Sought, reading: Reading) -> Result<Answer<SessionPage>, ServerFnError> {
    Ok(Request::answer(async |request| request.session_page(&id, &sought, &reading).await).await)
}

#[server(name = StepCall, prefix = "/app", endpoint = "step", input = Json)]
pub async fn step_body(turn: String, path: Address, sought: Sought) -> Result<Answer<StepBody>, ServerFnError> {
    Ok(Request::answer(async |request| request.step_body(&turn, &path, &sought).await).await)
}

#[server(name = TextCall, prefix = "/app", endpoint = "text", input = Json)]
pub async fn text_page(
    turn: String,
    path: Address,
    offset: usize,
    sought: Sought,
) -> Result<Answer<Text>, ServerFnError> {
    Ok(Request::answer(async |request| request.text_page(&turn, &path, offset, &sought).await).await)
}

#[server(name = SourceCall, prefix = "/app", endpoint = "source", input = Json)]
pub async fn text_source(turn: String, path: Address) -> Result<Answer<WrittenText>, ServerFnError> {
    Ok(Request::answer(async |request| request.written_text(&turn, &path).await).await)
}

#[server(name = StatusCall, prefix = "/app", endpoint = "status", input = Json)]
pub async fn status_page() -> Result<Answer<Status>, ServerFnError> {
    Ok(Request::answer(async |request| request.status().await).await)
}

#[server(name = GroupsCall, prefix = "/app", endpoint = "groups", input = Json)]
pub async fn all_groups() -> Result<Answer<Groups>, ServerFnError> {
    Ok(Request::answer(async |request| request.groups().await).await)
}

#[server(name = EmptyTurnsCall, prefix = "/app", endpoint = "empty-turns", input = Json)]
pub async fn empty_turns() -> Result<Answer<Vec<Row>>, ServerFnError> {
    Ok(Request::answer(async |request| request.empty_turns().await).await)
}

/// Returns the turns that were deleted, if any.
#[server(name = ChangeCall, prefix = "/app", endpoint = "change", input = Json)]
pub async fn apply(change: Change) -> Result<Answer<Vec<String>>, ServerFnError> {
    Ok(Request::answer(async |request| request.apply(&change).await).await)
}

#[server(name = UsageCall, prefix = "/app", endpoint = "usage", input = Json)]
pub async fn usage_view(viewing: Viewing) -> Result<Answer<UsageView>, ServerFnError> {
    Ok(Request::answer(async |request| request.usage_view(&viewing).await).await)
}

#[server(name = PromptsCall, prefix = "/app", endpoint = "prompts", input = Json)]
pub async fn prompt_library() -> Result<Answer<PromptLibrary>, ServerFnError> {
    Ok(Request::answer(async |request| request.prompt_library().await).await)
}

/// Returns what to tell the person.
#[server(name = ReuseCall, prefix = "/app", endpoint = "reuse", input = Json)]
pub async fn reuse_prompt(asked: Reuse) -> Result<Answer<String>, ServerFnError> {
    Ok(Request::answer(async |request| request.reuse(&asked)).await)
}

#[server(name = FileCall, prefix = "/app", endpoint = "file", input = Json)]
pub async fn file_view(viewing: Viewing) -> Result<Answer<FileView>, ServerFnError> {
    Ok(Request::answer(async |request| request.file_view(&viewing).await).await)
}

#[server(name = DocsCall, prefix = "/app", endpoint = "docs", input = Json)]
pub async fn docs_view(viewing: Viewing) -> Result<Answer<DocsView>, ServerFnError> {
    Ok(Request::answer(async |request| request.docs_view(&viewing).await).await)
}

#[server(name = AuditCall, prefix = "/app", endpoint = "audit", input = Json)]
pub async fn audit_view() -> Result<Answer<AuditView>, ServerFnError> {
    Ok(Request::answer(async |request| request.audit_view().await).await)
}
