//! Server functions. A failure that the page can explain is an [`Answer`], not an HTTP error.

use leptos::{prelude::*, server_fn::codec::Json};
use recall_model::Millis;

#[cfg(feature = "ssr")]
use crate::backend::Request;
use crate::{
    address::Address,
    change::Change,
    data::{Answer, Listing, MarkedPart, Overview, Row, SessionPage, Sought, StepBody, Text, TurnPage, WrittenText},
    page_data::{
        Paged,
        answers::{AdoptionView, CommandView, Cures, DecisionView, HandoffView, LessonView},
        audit::AuditView,
        docs::DocsView,
        files::FileView,
        prompts::{PromptLibrary, Reuse},
        settings::{ErasurePreview, SecretView, Settings},
        status::{Groups, Status},
        usage::UsageView,
        week::WeekView,
    },
    route::{ListQuery, PageQuery, Reading},
};

/// The outer error is a call that did not get through.
pub type Call<T> = Result<Answer<T>, ServerFnError>;

#[server(name = PingCall, prefix = "/app", endpoint = "ping", input = Json)]
pub async fn ping() -> Result<(), ServerFnError> {
    Ok(())
}

#[server(name = OverviewCall, prefix = "/app", endpoint = "overview", input = Json)]
pub async fn overview() -> Result<Answer<Overview>, ServerFnError> {
    Ok(Request::answer(async |request| request.overview().await).await)
}

#[server(name = ListingCall, prefix = "/app", endpoint = "listing", input = Json)]
pub async fn listing(query: ListQuery, offset: usize) -> Result<Answer<Listing>, ServerFnError> {
    Ok(Request::answer(async |request| request.listing(&query, offset).await).await)
}

#[server(name = CountCall, prefix = "/app", endpoint = "count", input = Json)]
pub async fn count_hits(query: ListQuery) -> Result<Answer<usize>, ServerFnError> {
    Ok(Request::answer(async |request| request.count_hits(&query).await).await)
}

#[server(name = NewerCall, prefix = "/app", endpoint = "newer", input = Json)]
pub async fn rows_newer_than(query: ListQuery, at: Millis) -> Result<Answer<usize>, ServerFnError> {
    Ok(Request::answer(async |request| request.rows_newer_than(&query, at).await).await)
}

#[server(name = TurnCall, prefix = "/app", endpoint = "turn", input = Json)]
pub async fn turn_page(id: String, sought: Sought, reading: Reading) -> Result<Answer<TurnPage>, ServerFnError> {
    Ok(Request::answer(async |request| request.turn_page(&id, &sought, &reading).await).await)
}

#[server(name = SessionCall, prefix = "/app", endpoint = "session", input = Json)]
pub async fn session_page(id: String, sought: Sought, reading: Reading) -> Result<Answer<SessionPage>, ServerFnError> {
    Ok(Request::answer(async |request| request.session_page(&id, &sought, &reading).await).await)
}

/// In a turn or a session.
#[server(name = MarksCall, prefix = "/app", endpoint = "marks", input = Json)]
pub async fn marked_parts(id: String, sought: Sought, brief: bool) -> Result<Answer<Vec<MarkedPart>>, ServerFnError> {
    Ok(Request::answer(async |request| request.marked_parts(&id, &sought, brief).await).await)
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

/// `None` if no turn passes the filters.
#[server(name = UsageCall, prefix = "/app", endpoint = "usage", input = Json)]
pub async fn usage_view(asked: PageQuery) -> Result<Answer<Option<UsageView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.usage_view(&asked).await).await)
}

#[server(name = PromptsCall, prefix = "/app", endpoint = "prompts", input = Json)]
pub async fn prompt_library(asked: PageQuery) -> Result<Answer<PromptLibrary>, ServerFnError> {
    Ok(Request::answer(async |request| request.prompt_library(&asked).await).await)
}

/// Returns what to tell the person.
#[server(name = ReuseCall, prefix = "/app", endpoint = "reuse", input = Json)]
pub async fn reuse_prompt(asked: Reuse) -> Result<Answer<String>, ServerFnError> {
    Ok(Request::answer(async |request| request.reuse(&asked)).await)
}

#[server(name = FileCall, prefix = "/app", endpoint = "file", input = Json)]
pub async fn file_view(asked: PageQuery) -> Result<Answer<FileView>, ServerFnError> {
    Ok(Request::answer(async |request| request.file_view(&asked.viewing).await).await)
}

#[server(name = DocsCall, prefix = "/app", endpoint = "docs", input = Json)]
pub async fn docs_view(asked: PageQuery) -> Result<Answer<DocsView>, ServerFnError> {
    Ok(Request::answer(async |request| request.docs_view(&asked.viewing).await).await)
}

/// If one has changed, every open page hears of it.
#[server(name = LookAtDocumentsCall, prefix = "/app", endpoint = "look-at-documents", input = Json)]
pub async fn look_at_documents() -> Result<Answer<()>, ServerFnError> {
    Ok(Request::answer(async |request| request.look_at_documents().await).await)
}

#[server(name = AuditCall, prefix = "/app", endpoint = "audit", input = Json)]
pub async fn audit_view(asked: PageQuery) -> Result<Answer<AuditView>, ServerFnError> {
    Ok(Request::answer(async |request| request.audit_view(&asked.viewing).await).await)
}

/// `None` if no turn passes the filters.
#[server(name = WeekCall, prefix = "/app", endpoint = "week", input = Json)]
pub async fn week_view(asked: PageQuery) -> Result<Answer<Option<WeekView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.week_view(&asked).await).await)
}

#[server(name = CuresCall, prefix = "/app", endpoint = "cures", input = Json)]
pub async fn cures(asked: PageQuery) -> Result<Answer<Cures>, ServerFnError> {
    Ok(Request::answer(async |request| request.cures(&asked).await).await)
}

/// The lines of a pasted output that are looked for, which are few enough for a URL.
#[server(name = ErrorLinesCall, prefix = "/app", endpoint = "error-lines", input = Json)]
pub async fn error_lines(pasted: String) -> Result<Answer<String>, ServerFnError> {
    Ok(Ok(recall_answers::error_lines(&pasted).join("\n")))
}

#[server(name = CommandsCall, prefix = "/app", endpoint = "commands", input = Json)]
pub async fn commands(asked: PageQuery) -> Result<Answer<Paged<CommandView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.commands(&asked).await).await)
}

#[server(name = DecisionsCall, prefix = "/app", endpoint = "decisions", input = Json)]
pub async fn decisions(asked: PageQuery) -> Result<Answer<Paged<DecisionView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.decisions(&asked).await).await)
}

#[server(name = LessonsCall, prefix = "/app", endpoint = "lessons", input = Json)]
pub async fn lessons(asked: PageQuery) -> Result<Answer<Vec<LessonView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.lessons(&asked.filters).await).await)
}

#[server(name = AdoptionCall, prefix = "/app", endpoint = "adoption", input = Json)]
pub async fn plan_adoption(lesson: String, filters: ListQuery) -> Result<Answer<AdoptionView>, ServerFnError> {
    Ok(Request::answer(async |request| request.adoption_view(&lesson, &filters).await).await)
}

#[server(name = HandoffCall, prefix = "/app", endpoint = "handoff", input = Json)]
pub async fn handoff(id: String) -> Result<Answer<HandoffView>, ServerFnError> {
    Ok(Request::answer(async |request| request.handoff(&id).await).await)
}

#[server(name = SettingsCall, prefix = "/app", endpoint = "settings", input = Json)]
pub async fn settings() -> Result<Answer<Settings>, ServerFnError> {
    Ok(Request::answer(async |request| request.settings().await).await)
}

#[server(name = SecretsCall, prefix = "/app", endpoint = "secrets", input = Json)]
pub async fn secrets() -> Result<Answer<Vec<SecretView>>, ServerFnError> {
    Ok(Request::answer(async |request| request.secrets().await).await)
}

#[server(name = ErasureCall, prefix = "/app", endpoint = "erasure", input = Json)]
pub async fn preview_erasure(secret: String) -> Result<Answer<ErasurePreview>, ServerFnError> {
    Ok(Request::answer(async |request| request.preview_erasure(&secret).await).await)
}
