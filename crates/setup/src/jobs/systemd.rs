//! The user's systemd. Each job is a service, and a timer starts the sweep's.

use std::path::Path;

use super::{Job, JobFile, Recipe, words};

const TIMER: &str = "[Unit]
Description=Recall's hourly sweep

[Timer]
OnStartupSec=1min
OnCalendar=hourly
Persistent=true

[Install]
WantedBy=timers.target
";

pub fn recipe(job: Job, command: &[String], home: &Path) -> Recipe {
    let service = format!("{}.service", job.name());
    let timer = format!("{}.timer", job.name());
    let folder = home.join(".config/systemd/user");
    let unit = |name: &str, text: &str| JobFile { path: folder.join(name), content: text.as_bytes().to_vec() };

    let start = start_line(command);
    let files = match job {
        Job::Sweep => vec![unit(&service, &sweep_service(&start)), unit(&timer, TIMER)],
        Job::Serve => vec![unit(&service, &app_service(&start))],
    };
    let enabled = match job {
        Job::Sweep => &timer,
        Job::Serve => &service,
    };

    Recipe {
        files,
        query: words(&["--user", "is-enabled", enabled]),
        register: vec![words(&["--user", "daemon-reload"]), words(&["--user", "enable", "--now", enabled])],
        start: words(&["--user", "start", "--no-block", &service]),
        unregister: vec![
            words(&["--user", "disable", "--now", enabled]),
            words(&["--user", "stop", &service]),
            // A persistent timer leaves a stamp file.
            words(&["--user", "clean", "--what=state", enabled]),
        ],
        forget: Some(words(&["--user", "daemon-reload"])),
    }
}

fn sweep_service(start: &str) -> String {
    format!(
        "[Unit]
Description=Recall's sweep

[Service]
Type=oneshot
{start}
Nice=10
IOSchedulingClass=idle
"
    )
}

/// The app's first line of output holds the token, which has no place in the journal.
fn app_service(start: &str) -> String {
    format!(
        "[Unit]
Description=Recall's app

[Service]
{start}
StandardOutput=null
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
"
    )
}

/// It goes through `sh`, since systemd refuses a program whose path has a quote in it, but not such an argument.
fn start_line(command: &[String]) -> String {
    let arguments: Vec<String> = command.iter().map(|word| quoted(word)).collect();
    format!("ExecStart=/bin/sh -c 'exec \"$$@\"' recall {}", arguments.join(" "))
}

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
}
