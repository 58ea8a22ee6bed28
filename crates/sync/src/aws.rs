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
const SECRET: &str = "AWS_SECRET_ACCESS_KEY";
const TOKEN: &str = "AWS_SESSION_TOKEN";
const PROFILE: &str = "AWS_PROFILE";
/// These two can move the files in `~/.aws`.
const CREDENTIALS_FILE: &str = "AWS_SHARED_CREDENTIALS_FILE";
const CONFIG_FILE: &str = "AWS_CONFIG_FILE";
const NO_INSTANCE_ROLE: &str = "AWS_EC2_METADATA_DISABLED";
const OTHER_WAYS_IN: [&str; 4] = [
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
];

/// The shell's variables as they were on joining. The hourly sweep inherits none, and a later shell may be set for
/// another account.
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
        variables.retain(|name, _| is_used(name));
        if credentials_are_temporary {
            variables.retain(|name, _| !is_credential(name));
        }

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
        if self.credentials_are_temporary {
            shell.retain(|name, _| is_credential(name));
            fill_in(&mut settings, shell);
        }

        let profile = self.variables.get(PROFILE).map_or("default", String::as_str);
        let credentials_file = self.file(CREDENTIALS_FILE, home, "credentials");
        let config_file = self.file(CONFIG_FILE, home, "config");
        fill_in(&mut settings, read_profile(&credentials_file, profile));
        fill_in(&mut settings, read_profile(&config_file, profile));

        if !has_a_way_in(&settings) {
            return Err(Error::refused(
                "no AWS credentials were found",
                format!(
                    "Set {KEY} and {SECRET}, or put keys in ~/.aws, and run `recall sync init` with them. For single \
                     sign-on, export those that `aws configure export-credentials` prints. For an EC2 role, set \
                     {NO_INSTANCE_ROLE}=false."
                ),
            ));
        }
        Ok(settings)
    }

    /// `~/.aws/<name>`, unless `variable` moves it.
    fn file(&self, variable: &str, home: &Path, name: &str) -> PathBuf {
        match self.variables.get(variable) {
            Some(path) => PathBuf::from(path),
            None => home.join(".aws").join(name),
        }
    }
}

fn is_used(variable: &str) -> bool {
    let is_for_client = variable.to_lowercase().parse::<AmazonS3ConfigKey>().is_ok();
    is_for_client || [PROFILE, NO_INSTANCE_ROLE, CREDENTIALS_FILE, CONFIG_FILE].contains(&variable)
}

fn is_credential(variable: &str) -> bool {
    [KEY, SECRET, TOKEN].contains(&variable)
}

fn has_a_way_in(settings: &Settings) -> bool {
    let wants_instance_role = settings.get(NO_INSTANCE_ROLE).is_some_and(|value| value == "false");
    let has_other_way = OTHER_WAYS_IN.iter().any(|name| settings.contains_key(*name));
    settings.contains_key(KEY) || wants_instance_role || has_other_way
}

/// Adds what `settings` lack. A key, its secret and its token must all come from one place.
fn fill_in(settings: &mut Settings, more: Settings) {
    let has_key = settings.contains_key(KEY);
    for (name, value) in more {
        if has_key && is_credential(&name) {
            continue;
        }
        settings.entry(name).or_insert(value);
    }
}

fn shell() -> Settings {
    let mut variables = Settings::new();
    for (name, value) in std::env::vars_os() {
        if let Ok(name) = name.into_string()
            && let Ok(value) = value.into_string()
            && name.starts_with("AWS_")
            && !value.is_empty()
        {
            variables.insert(name, value);
        }
    }
    variables
}

/// One profile's settings, named like the variables.
///
/// `rust-ini` cannot do this: it takes an indented comment for the start of a key, and refuses a whole file for a
/// comment after a heading. The AWS CLI allows both.
fn read_profile(file: &Path, name: &str) -> Settings {
    // Neither file has to exist, and the caller reports it if no credentials are found anywhere.
    let text = recall_config::private::read_text(file).unwrap_or_default();
    let after_heading = text.lines().skip_while(|line| !is_heading_of(line, name)).skip(1);
    let section = after_heading.take_while(|line| !line.trim_start().starts_with('['));

    let mut settings = Settings::new();
    // A name with no value, such as `s3 =`, heads the settings of one service, which are indented further.
    let mut indent_of_other_service = None;
    for line in section {
        let Some((key, value)) = line.split_once(['=', ':']) else { continue };
        let key = key.trim();
        let value = value.trim();
        let is_comment = key.starts_with(['#', ';']);
        let indent = line.len() - line.trim_start().len();
        let is_for_other_service = indent_of_other_service.is_some_and(|heading| indent > heading);
        if is_comment || is_for_other_service {
            continue;
        }

        let heads_other_service = value.is_empty() && key != "s3";
        indent_of_other_service = heads_other_service.then_some(indent);
        if !value.is_empty() {
            let variable = format!("AWS_{}", key.trim_start_matches("aws_").to_uppercase());
            settings.insert(variable, value.to_owned());
        }
    }
    settings
}

/// A comment may follow a heading.
fn is_heading_of(line: &str, profile: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(&format!("[{profile}]")) || line.starts_with(&format!("[profile {profile}]"))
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
    fn a_profile_may_have_nested_settings_comments_crlf_and_a_bom() {
        let lines = [
            "\u{feff}[default] # Mine",
            "dynamodb =",
            "  endpoint_url = http://elsewhere.test",
            "region: here",
            "s3 =",
            "  addressing_style = path",
            "  # An indented comment",
            "aws_access_key_id = own",
            "[work] ; A comment after a heading",
            "aws_secret_access_key = work",
        ];
        for line_end in ["\n", "\r\n"] {
            let found = settings("", "", &lines.join(line_end)).unwrap();
            assert_eq!(found, "ACCESS_KEY_ID=own ADDRESSING_STYLE=path REGION=here ");
        }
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
