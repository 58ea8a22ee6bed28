//! Windows Task Scheduler. Only a task given as XML can have two triggers and run on battery.

use recall_config::DataFolder;

use super::{Job, Recipe, words};

const HOURLY: &str = "<TimeTrigger><StartBoundary>2026-01-01T00:17:00</StartBoundary><Repetition><Interval>PT1H</Interval></Repetition></TimeTrigger>";

pub fn recipe(job: Job, command: &[String], data: &DataFolder) -> Recipe {
    let (name, path) = (job.name(), data.state(&format!("{}.xml", job.name())));
    // A logon trigger for any user needs an administrator; one for this user does not.
    let user = escaped(
        &["USERDOMAIN", "USERNAME"].iter().filter_map(|name| std::env::var(name).ok()).collect::<Vec<_>>().join("\\"),
    );
    // Windows paths hold no quotes, and these end in no backslash.
    let quoted: Vec<_> = command.iter().map(|word| escaped(&format!("\"{word}\""))).collect();
    let (program, arguments) =
        quoted.split_first().map_or(("", String::new()), |(program, rest)| (program, rest.join(" ")));
    let (hourly, priority) = if job == Job::Sweep { (HOURLY, 8) } else { ("", 5) };
    let task = format!(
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
    );
    Recipe {
        query: words(&["/Query", "/TN", name]),
        register: vec![words(&["/Create", "/TN", name, "/XML", &path.to_string_lossy(), "/F"])],
        start: words(&["/Run", "/TN", name]),
        unregister: vec![words(&["/End", "/TN", name]), words(&["/Delete", "/TN", name, "/F"])],
        forget: None,
        files: vec![(path, format!("\u{feff}{task}").encode_utf16().flat_map(u16::to_le_bytes).collect())],
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
