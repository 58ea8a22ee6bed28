//! The first screen. It is redacted, since its recap is there to be pasted elsewhere.

use std::collections::HashSet;

use futures::{future::try_join_all, try_join};
use jiff::{ToSpan, civil::Date};
use recall_answers::Progress;
use recall_config::dates;
use recall_history::History;
use recall_insight::{
    recap::{self, Day, ProjectDay, SessionDay},
    usage::{Figures, usage},
};
use recall_model::{Commit, Filter, Millis, SessionSummary};
use recall_service::{
    recap::{day_lines, has_result},
    sessions_held_alone,
};
use recall_store::{DeedsWanted, Error, Page, Result};

use super::{
    Request,
    display::{fact_line, short_line},
    filters::filter,
    time,
};
use crate::{
    page_data::week::{DayView, DoneView, LeftOff, WeekView},
    route::PageQuery,
};

const SESSIONS_TO_PICK_UP: usize = 2;
const SESSIONS_PER_DAY: usize = 6;
const LINE_CHARS: usize = 160;
const FIRST: Page = Page { offset: 0, limit: 1 };

/// From a Monday to a Sunday.
#[derive(Clone, Copy, PartialEq)]
struct Week {
    monday: Date,
}

impl Week {
    fn holding(day: Date) -> Self {
        Self { monday: day.saturating_sub(day.weekday().to_monday_zero_offset().days()) }
    }

    fn sunday(self) -> Date {
        self.monday.saturating_add(6.days())
    }

    fn start(self) -> Option<Millis> {
        dates::since(&self.monday.to_string()).ok()
    }

    fn end(self) -> Option<Millis> {
        dates::until(&self.sunday().to_string()).ok()
    }
}

impl Request {
    /// With no week named, the latest in which anything was done.
    pub async fn week_view(&self, asked: &PageQuery) -> Result<Option<WeekView>> {
        let history = &self.visit().redacted()?;
        let chosen = filter(self.visit(), &asked.filters).await?;
        // A turn from the future comes from a wrong clock.
        let until_today = Filter { before: chosen.before.or(dates::until("today").ok()), ..chosen.clone() };
        let Some(latest_day) = day_of_turn(history, &until_today, FIRST).await? else { return Ok(None) };
        let latest = Week::holding(latest_day);
        let week = asked.viewing.week.parse().map_or(latest, Week::holding);

        let any_time = Filter { since: None, before: None, ..chosen.clone() };
        let in_week = Filter { since: week.start(), before: week.end(), ..any_time.clone() };
        let left_off =
            async { if week == latest { self.left_off(history, &until_today).await } else { Ok(Vec::new()) } };
        let (days, usage, left_off, (earlier, later), lessons_waiting, sessions_held_alone) = try_join!(
            recap::days(history, &in_week),
            usage(history, &in_week),
            left_off,
            neighbours(history, &any_time, week),
            self.count_waiting_lessons(&chosen),
            count_held_alone(history, &any_time),
        )?;

        Ok(Some(WeekView {
            title: self.week_title(week),
            summary: self.week_summary(&days, &usage.totals),
            earlier: earlier.map(|day| day.to_string()),
            later: later.map(|day| day.to_string()),
            left_off,
            lessons_waiting,
            sessions_held_alone,
            days: days.iter().rev().map(|day| self.day_view(day)).collect(),
            markdown: days.iter().flat_map(day_lines).collect::<Vec<_>>().join("\n"),
        }))
    }

    fn week_title(&self, week: Week) -> String {
        if week == Week::holding(time::today()) {
            return self.language.t("week.title");
        }
        self.language.with("week.of", &[("date", &time::date(week.monday, self.language))])
    }

    fn week_summary(&self, days: &[Day], totals: &Figures) -> String {
        let language = self.language;
        let project_days = || days.iter().flat_map(|day| &day.projects);
        let projects: HashSet<&String> = project_days().map(|project| &project.path).collect();
        let sessions = || project_days().flat_map(|project| &project.sessions);
        let by_agents: usize = sessions().map(|session| session.progress.commits.len()).sum();
        let by_hand: usize = project_days().map(|project| project.other_commits.len()).sum();
        let pull_requests: HashSet<&String> = sessions().flat_map(|session| &session.progress.pull_requests).collect();

        let mut facts =
            vec![language.count("week.prompts", totals.prompts), language.count("week.projects", projects.len())];
        facts.extend(
            self.counted(&[("list.commits", by_agents + by_hand), ("week.pull_requests", pull_requests.len())]),
        );
        facts.extend(totals.dollars().map(|dollars| language.with("week.cost", &[("cost", &dollars)])));
        fact_line(&facts)
    }

    /// The text of each key whose count is not 0.
    fn counted(&self, counts: &[(&str, usize)]) -> Vec<String> {
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        counts.map(|(key, count)| self.language.count(key, *count)).collect()
    }

    async fn left_off(&self, history: &History, filter: &Filter) -> Result<Vec<LeftOff>> {
        let sessions = history.sessions(filter, Page::new(0, SESSIONS_TO_PICK_UP)).await?;
        try_join_all(sessions.iter().map(|session| self.where_it_stands(history, session))).await
    }

    async fn where_it_stands(&self, history: &History, session: &SessionSummary) -> Result<LeftOff> {
        let key = session.key();
        let own = Filter::of_session(&key);
        let (turns, deeds) = try_join!(history.session_turns(&key, Page::ALL), history.deeds(&own, DeedsWanted::All))?;
        let last = turns.last().ok_or_else(|| Error::NotFound(session.session_id.clone()))?;
        let Progress { files, commits, open_error, .. } = Progress::of(&turns, &deeds);

        let mut facts = vec![session.project_name.clone(), last.branch.clone().unwrap_or_default()];
        facts.extend([session.agent.title().to_owned(), time::full(session.ended_at, self.language)]);
        facts.retain(|fact| !fact.is_empty());
        let mut work =
            self.counted(&[("list.turns", turns.len()), ("list.files", files.len()), ("list.commits", commits.len())]);
        if !files.is_empty() && commits.is_empty() {
            work.push(self.language.t("week.no_commit"));
        }
        Ok(LeftOff {
            session: session.handle.clone(),
            last_turn: last.id.to_string(),
            title: short_line(&session.title, LINE_CHARS),
            facts: fact_line(&facts),
            error: open_error.map(|error| short_line(error.lines.first().unwrap_or(&error.command), LINE_CHARS)),
            work: fact_line(&work),
            resume: last.has_transcript.then(|| self.session_command("resume", last, &[])),
        })
    }

    /// Sessions that led to something come first.
    fn day_view(&self, day: &Day) -> DayView {
        let mut sessions: Vec<&SessionDay> = day.projects.iter().flat_map(|project| &project.sessions).collect();
        sessions.sort_by_key(|session| (session.progress.commits.is_empty(), !has_result(session)));
        let others = sessions.len().saturating_sub(SESSIONS_PER_DAY);
        let mut entries: Vec<DoneView> =
            sessions.into_iter().take(SESSIONS_PER_DAY).map(|session| self.done_in(session)).collect();
        entries.extend(day.projects.iter().filter_map(|project| self.done_by_hand(project)));

        let name = day.date.parse().map_or_else(|_| day.date.clone(), |date| time::day_name(date, self.language));
        DayView { date: day.date.clone(), name, entries, others }
    }

    fn done_in(&self, session: &SessionDay) -> DoneView {
        let first = &session.turns[0];
        let progress = &session.progress;
        let prompts = session.turns.iter().filter(|turn| turn.has_prompt).count();
        DoneView {
            start: Some((first.session_handle.clone(), first.id.to_string())),
            project: short_line(&first.project_name, LINE_CHARS),
            title: short_line(&first.session_title, LINE_CHARS),
            facts: fact_line(&self.counted(&[("week.prompts", prompts), ("list.files", progress.files.len())])),
            commits: shown_commits(&progress.commits),
            pull_requests: progress.pull_requests.clone(),
        }
    }

    fn done_by_hand(&self, project: &ProjectDay) -> Option<DoneView> {
        (!project.other_commits.is_empty()).then(|| DoneView {
            start: None,
            project: short_line(&project.name, LINE_CHARS),
            title: self.language.t("week.by_hand"),
            facts: String::new(),
            commits: shown_commits(&project.other_commits),
            pull_requests: Vec::new(),
        })
    }
}

fn shown_commits(commits: &[Commit]) -> Vec<Commit> {
    let shown = |commit: &Commit| Commit { id: commit.id.clone(), subject: short_line(&commit.subject, LINE_CHARS) };
    commits.iter().map(shown).collect()
}

async fn day_of_turn(history: &History, filter: &Filter, page: Page) -> Result<Option<Date>> {
    Ok(history.turns(filter, page).await?.first().map(|turn| time::day_of(turn.at)))
}

/// The last day with any work before `week`, and the first after it.
async fn neighbours(history: &History, any_time: &Filter, week: Week) -> Result<(Option<Date>, Option<Date>)> {
    let earlier = day_of_turn(history, &Filter { before: week.start(), ..any_time.clone() }, FIRST).await?;
    let after = Filter { since: week.end(), ..any_time.clone() };
    let later = match history.count_turns(&after).await?.checked_sub(1) {
        Some(oldest) => day_of_turn(history, &after, Page::new(oldest, 1)).await?,
        None => None,
    };
    Ok((earlier, later))
}

async fn count_held_alone(history: &History, filter: &Filter) -> Result<usize> {
    let among_sessions = Some(sessions_held_alone(history).await?);
    history.count_sessions(&Filter { among_sessions, ..filter.clone() }).await
}
