//! Which S3 server to use, and as whom.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use object_store::aws::AmazonS3ConfigKey;
use recall_store::{Error, Result};
use serde::{Deserialize, Serialize};

type Settings = BTreeMap<String, String>;

const KEY: &str = "AWS_ACCESS_KEY_ID";
const TOKEN: &str = "AWS_SESSION_TOKEN";
const CREDENTIALS: [&str; 3] = [KEY, "AWS_SECRET_ACCESS_KEY", TOKEN];
const PROFILE: &str = "AWS_PROFILE";
/// Each variable that can move one of the files in `~/.aws`, and that file.
const FILES: [(&str, &str); 2] = [("AWS_SHARED_CREDENTIALS_FILE", "credentials"), ("AWS_CONFIG_FILE", "config")];
const NO_INSTANCE_ROLE: &str = "AWS_EC2_METADATA_DISABLED";
const OTHER_WAYS_IN: [&str; 4] = [
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
];

/// As it was on joining. The hourly sweep inherits no variables, and a later shell may be set for another account.
#[derive(Clone, Serialize, Deserialize)]
pub struct Aws {
    variables: Settings,
    /// They would go stale, so each sync takes them from its own shell.
    pub credentials_are_temporary: bool,
}

impl Aws {
    pub fn of_this_shell() -> Self {
        Self::new(shell())
    }

    fn new(mut variables: Settings) -> Self {
        let credentials_are_temporary = variables.contains_key(TOKEN);
        variables.retain(|name, _| {
            let is_used = name.to_lowercase().parse::<AmazonS3ConfigKey>().is_ok()
                || [PROFILE, NO_INSTANCE_ROLE, FILES[0].0, FILES[1].0].contains(&name.as_str());
            is_used && !(credentials_are_temporary && CREDENTIALS.contains(&name.as_str()))
        });
        // Otherwise a profile's region would win.
        if let Some(region) = variables.remove("AWS_DEFAULT_REGION") {
            variables.entry("AWS_REGION".to_owned()).or_insert(region);
        }
        Self { variables, credentials_are_temporary }
    }

    pub fn settings(&self, home: &Path) -> Result<Settings> {
        self.settings_in(shell(), home)
    }

    fn settings_in(&self, mut shell: Settings, home: &Path) -> Result<Settings> {
        let mut settings = self.variables.clone();
        shell.retain(|name, _| self.credentials_are_temporary && CREDENTIALS.contains(&name.as_str()));
        let name = settings.get(PROFILE).map_or("default", String::as_str);
        let profiles = FILES.map(|(variable, file)| {
            profile(&settings.get(variable).map_or_else(|| home.join(".aws").join(file), PathBuf::from), name)
        });
        for more in [shell].into_iter().chain(profiles) {
            // The three must come from one place.
            let is_settled = settings.contains_key(KEY);
            for (name, value) in
                more.into_iter().filter(|(name, _)| !is_settled || !CREDENTIALS.contains(&name.as_str()))
            {
                settings.entry(name).or_insert(value);
            }
        }
        let wants_instance_role = settings.get(NO_INSTANCE_ROLE).is_some_and(|value| value == "false");
        if wants_instance_role || OTHER_WAYS_IN.iter().chain([&KEY]).any(|name| settings.contains_key(*name)) {
            return Ok(settings);
        }
        Err(Error::refused(
            "no AWS credentials were found",
            format!(
                "Set {KEY} and {}, or put keys in ~/.aws, and run `recall sync init` with them. For single sign-on, \
                 export those that `aws configure export-credentials` prints. For an EC2 role, set {NO_INSTANCE_ROLE}=false.",
                CREDENTIALS[1]
            ),
        ))
    }
}

fn shell() -> Settings {
    let text = std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    text.filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty()).collect()
}

/// Its keys are named like the variables.
fn profile(file: &Path, name: &str) -> Settings {
    let (text, headings) = (
        recall_config::private::read_text(file).unwrap_or_default(),
        [format!("[{name}]"), format!("[profile {name}]")],
    );
    let lines = text.lines().map(str::trim).skip_while(|line| !headings.iter().any(|heading| heading == line)).skip(1);
    let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let variable = |key: &str| format!("AWS_{}", key.trim().trim_start_matches("aws_").to_uppercase());
    pairs.map(|(key, value)| (variable(key), value.trim().to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Variables are written `NAME=value`, without `AWS_`.
    fn settings(on_joining: &str, later: &str, credentials: &str) -> Result<String> {
        let parse = |text: &str| {
            let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.map(|(name, value)| (format!("AWS_{name}"), value.to_owned())).collect()
        };
        let home = tempfile::tempdir().unwrap();
        recall_config::private::write(&home.path().join(".aws/credentials"), credentials.as_bytes()).unwrap();
        let found = Aws::new(parse(on_joining)).settings_in(parse(later), home.path())?;
        Ok(found.iter().map(|(name, value)| format!("{}={value} ", &name[4..])).collect())
    }

    #[test]
    fn a_later_shell_changes_neither_the_account_nor_the_server() {
        let found = settings(
            "DEFAULT_REGION=here BEARER_TOKEN_BEDROCK=x",
            "PROFILE=work ENDPOINT_URL=elsewhere ACCESS_KEY_ID=other",
            "[default]\naws_access_key_id = own\nregion = there\n[work]\naws_access_key_id = work",
        );
        assert_eq!(found.unwrap(), "ACCESS_KEY_ID=own REGION=here ");
    }

    #[test]
    fn temporary_credentials_come_from_each_shell() {
        let joined = "ACCESS_KEY_ID=old SESSION_TOKEN=old";
        assert_eq!(
            settings(joined, "ACCESS_KEY_ID=new SESSION_TOKEN=new", "").unwrap(),
            "ACCESS_KEY_ID=new SESSION_TOKEN=new "
        );
        assert!(settings(joined, "", "").unwrap_err().to_string().contains("no AWS credentials"));
    }
}
