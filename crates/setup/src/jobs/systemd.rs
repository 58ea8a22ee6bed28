use std::path::Path;

use super::{Job, Recipe, words};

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
    let (service, timer) = (format!("{}.service", job.name()), format!("{}.timer", job.name()));
    // systemd refuses a program whose path has a quote in it, but not such an argument.
    let start = format!(
        "ExecStart=/bin/sh -c 'exec \"$$@\"' recall {}",
        command.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
    );
    let (units, enabled) = match job {
        Job::Sweep => {
            let unit = format!(
                "[Unit]\nDescription=Recall's sweep\n\n[Service]\nType=oneshot\n{start}\nNice=10\nIOSchedulingClass=idle\n"
            );
            (vec![(&service, unit), (&timer, TIMER.to_owned())], &timer)
        }
        Job::Serve => {
            // Its first line of output holds the token, which has no place in the journal.
            let settings = "StandardOutput=null\nRestart=on-failure\nRestartSec=10";
            (
                vec![(
                    &service,
                    format!(
                        "[Unit]\nDescription=Recall's app\n\n[Service]\n{start}\n{settings}\n\n[Install]\nWantedBy=default.target\n"
                    ),
                )],
                &service,
            )
        }
    };
    Recipe {
        files: units
            .into_iter()
            .map(|(name, text)| (home.join(".config/systemd/user").join(name), text.into_bytes()))
            .collect(),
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

fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
}
