use std::path::Path;

use anyhow::Result;
use plist::{Dictionary, Value};

use super::{Job, Recipe, words};

fn label(job: Job) -> String {
    job.name().replacen("recall-", recall_config::LAUNCHD_LABEL, 1)
}

fn domain() -> String {
    #[cfg(unix)]
    return format!("gui/{}", rustix::process::getuid().as_raw());
    #[cfg(not(unix))]
    String::new()
}

pub fn target(job: Job) -> String {
    format!("{}/{}", domain(), label(job))
}

pub fn recipe(job: Job, command: &[String], home: &Path) -> Result<Recipe> {
    let one = |key: &str, value: Value| Value::from(Dictionary::from_iter([(key, value)]));
    let arguments: Vec<Value> = command.iter().map(|word| word.as_str().into()).collect();
    let mut settings =
        vec![("Label", label(job).into()), ("ProgramArguments", arguments.into()), ("RunAtLoad", true.into())];
    // Without it, a job cannot read what Dropbox or iCloud has yet to download.
    settings.push(("MaterializeDatalessFiles", true.into()));
    settings.extend(match job {
        // Unlike StartInterval, a calendar time that passed during sleep fires on waking.
        Job::Sweep => vec![
            ("StartCalendarInterval", one("Minute", 17.into())),
            ("ProcessType", "Background".into()),
            ("LowPriorityIO", true.into()),
            ("Nice", 10.into()),
        ],
        Job::Serve => vec![("KeepAlive", one("SuccessfulExit", false.into())), ("ProcessType", "Interactive".into())],
    });
    let mut content = Vec::new();
    Value::from(Dictionary::from_iter(settings)).to_writer_xml(&mut content)?;
    let (path, target) = (home.join(format!("Library/LaunchAgents/{}.plist", label(job))), target(job));
    Ok(Recipe {
        query: words(&["print", &target]),
        register: vec![words(&["enable", &target]), words(&["bootstrap", &domain(), &path.to_string_lossy()])],
        start: words(&["kickstart", &target]),
        unregister: vec![words(&["bootout", &target])],
        forget: None,
        files: vec![(path, content)],
    })
}
