//! macOS's launchd. Each job is a property list in `~/Library/LaunchAgents`.

use std::path::Path;

use anyhow::Result;
use plist::{Dictionary, Value};

use super::{Job, JobFile, Recipe, words};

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
    let mut content = Vec::new();
    Value::from(settings(job, command)).to_writer_xml(&mut content)?;

    let path = home.join(format!("Library/LaunchAgents/{}.plist", label(job)));
    let target = target(job);
    Ok(Recipe {
        query: words(&["print", &target]),
        register: vec![words(&["enable", &target]), words(&["bootstrap", &domain(), &path.to_string_lossy()])],
        start: words(&["kickstart", &target]),
        unregister: vec![words(&["bootout", &target])],
        forget: None,
        files: vec![JobFile { path, content }],
    })
}

fn settings(job: Job, command: &[String]) -> Dictionary {
    let arguments: Vec<Value> = command.iter().map(|word| word.as_str().into()).collect();
    let mut settings: Vec<(&str, Value)> = vec![
        ("Label", label(job).into()),
        ("ProgramArguments", arguments.into()),
        ("RunAtLoad", true.into()),
        // Without it, a job cannot read what Dropbox or iCloud has yet to download.
        ("MaterializeDatalessFiles", true.into()),
    ];

    match job {
        Job::Sweep => {
            // Unlike StartInterval, a calendar time that passed during sleep fires on waking.
            settings.push(("StartCalendarInterval", dictionary_of("Minute", 17.into())));
            settings.push(("ProcessType", "Background".into()));
            settings.push(("LowPriorityIO", true.into()));
            settings.push(("Nice", 10.into()));
        }
        Job::Serve => {
            settings.push(("KeepAlive", dictionary_of("SuccessfulExit", false.into())));
            settings.push(("ProcessType", "Interactive".into()));
        }
    }
    Dictionary::from_iter(settings)
}

fn dictionary_of(key: &str, value: Value) -> Value {
    Value::from(Dictionary::from_iter([(key, value)]))
}
