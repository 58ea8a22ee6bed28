//! What the service said to one request, and whether that is a failure.

use std::{error::Error, time::Duration};

use serde_json::Value;

const MAX_ANSWER_BYTES: usize = 4 << 20;

pub struct Reply {
    status: u16,
    /// `Null` unless it was JSON.
    answer: Value,
}

impl Reply {
    pub async fn read(mut response: reqwest::Response) -> reqwest::Result<Self> {
        let mut bytes: Vec<u8> = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if bytes.len() >= MAX_ANSWER_BYTES {
                break;
            }
            bytes.extend(chunk);
        }
        let answer = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Self { status: response.status().as_u16(), answer })
    }

    /// The answer, or the cause of the failure with a hint.
    pub fn into_answer(self, route: &str) -> Result<Value, String> {
        let Self { status, answer } = self;
        // A duplicate is refused with 200, and is no failure.
        let is_accepted = answer["ok"] != false || answer["duplicate"] == true || route == "health";
        let hint = match status {
            200..300 if !answer.is_object() => "— the answer is not JSON; check the URL",
            200..300 if is_accepted => return Ok(answer),
            401 => "— the token was refused; run `recall install --second-brain` to set it again",
            403 => "— the token has no access to this workspace",
            404 => "— check the URL, and that the service is up to date",
            _ => "",
        };

        let error = answer["error"].as_str().unwrap_or_default();
        let code = answer["code"].as_str().unwrap_or_default();
        Err(format!("HTTP {status} {error} {code} {hint}"))
    }
}

/// The innermost cause, which says more than the errors around it.
pub fn why_no_reply(error: &reqwest::Error, limit: Duration) -> String {
    if error.is_timeout() {
        return format!("no reply within {}s", limit.as_secs());
    }
    let mut cause: &dyn Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
