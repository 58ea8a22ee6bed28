//! Windows Task Scheduler. Only a task given as XML can have two triggers and run on battery.

use recall_config::DataFolder;

use super::{Job, JobFile, Recipe, words};

const HOURLY: &str = "<TimeTrigger><StartBoundary>2026-01-01T00:17:00</StartBoundary>\
    <Repetition><Interval>PT1H</Interval></Repetition></TimeTrigger>";

/// A higher number is a lower priority.
const BACKGROUND_PRIORITY: u8 = 8;
const NORMAL_PRIORITY: u8 = 5;

pub fn recipe(job: Job, command: &[String], data: &DataFolder) -> Recipe {
    let name = job.name();
    let path = data.state(&format!("{name}.xml"));
    let content = utf16_with_byte_order_mark(&task(job, command));
    Recipe {
        query: words(&["/Query", "/TN", name]),
        register: vec![words(&["/Create", "/TN", name, "/XML", &path.to_string_lossy(), "/F"])],
        start: words(&["/Run", "/TN", name]),
        unregister: vec![words(&["/End", "/TN", name]), words(&["/Delete", "/TN", name, "/F"])],
        forget: None,
        files: vec![JobFile { path, content }],
    }
}

fn task(job: Job, command: &[String]) -> String {
    // A logon trigger for any user needs an administrator; one for this user does not.
    let user = escaped(&current_user());
    let hourly = if job == Job::Sweep { HOURLY } else { "" };
    let priority = if job == Job::Sweep { BACKGROUND_PRIORITY } else { NORMAL_PRIORITY };

    // Windows paths hold no quotes, and these end in no backslash.
    let mut quoted = command.iter().map(|word| escaped(&format!("\"{word}\"")));
    let program = quoted.next().unwrap_or_default();
    let arguments = quoted.collect::<Vec<_>>().join(" ");

    format!(
        r#"<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger>{hourly}</Triggers>
  <Principals><Principal id="Author"><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>{priority}</Priority>
  </Settings>
  <Actions Context="Author"><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"#
    )
}

/// `DOMAIN\name`.
fn current_user() -> String {
    let parts: Vec<String> = ["USERDOMAIN", "USERNAME"].iter().filter_map(|name| std::env::var(name).ok()).collect();
    parts.join("\\")
}

fn utf16_with_byte_order_mark(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
