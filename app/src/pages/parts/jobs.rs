//! Starts a long task, and shows how it is going and how it ended.

use leptos::prelude::*;

use super::each;
use crate::{
    change::{Change, Job, JobState, Jobs, Task},
    language::language,
    live::live,
    message::{explanation, worded},
};

/// One job's.
#[derive(Clone, Copy)]
pub struct Progress {
    state: Memo<Option<JobState>>,
}

impl Progress {
    pub fn of(job: Job, jobs: Memo<Jobs>) -> Self {
        Self { state: Memo::new(move |_| jobs.read().get(&job).cloned()) }
    }

    pub fn is_running(self) -> bool {
        matches!(*self.state.read(), Some(JobState::Running { .. }))
    }

    pub fn has_succeeded(self) -> bool {
        matches!(*self.state.read(), Some(JobState::Done(_)))
    }

    pub fn button(self, label: &str, task: impl Fn() -> Task + 'static) -> AnyView {
        let live = live();
        let label = language().t(label);
        let command = label.clone();
        let is_running = move || self.is_running();
        let start = move |_| live.change(Change::Start(task()));
        view! {
            <button type="button" class="button needs-wasm" data-command=command disabled=is_running on:click=start>
                {label}
            </button>
        }
        .into_any()
    }

    pub fn report(self) -> AnyView {
        let report = move || self.state.get().map(described);
        view! {
            <div class="job" role="status">
                {report}
            </div>
        }
        .into_any()
    }
}

fn described(state: JobState) -> AnyView {
    match state {
        JobState::Running { percent } => {
            let done = percent.map(|percent| format!(" {percent}%"));
            view! {
                <p class="healthy">
                    <span class="dot busy"></span>
                    {language().t("job.running")}
                    {done}
                </p>
            }
            .into_any()
        }
        JobState::Done(lines) => each(lines, |line| view! { <p>{worded(&line)}</p> }.into_any()).into_any(),
        JobState::Failed(failure) => view! { <p class="problem">{explanation(failure)}</p> }.into_any(),
    }
}
