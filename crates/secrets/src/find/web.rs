//! Credentials in URLs and HTTP headers.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{after_padding, is_name_byte, run, short_run, without_trailing},
    looks::{is_dummy, is_placeholder, is_random, speaks_of_secret},
};

/// URLs whose remainder is the credential.
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
const SCHEMES: [&str; 5] = ["bearer ", "basic ", "token ", "apikey ", "api-key "];
const MIN_TOKEN_BYTES: usize = 8;

/// `separator` is the `://`.
pub fn in_url(text: &[u8], separator: Range<usize>) -> Option<Secret> {
    let start = separator.end;
    if let Some(webhook) = WEBHOOKS.iter().find(|webhook| text[start..].starts_with(webhook.as_bytes())) {
        let place = run(text, start + webhook.len(), |byte| is_name_byte(byte) || byte == b'/');
        return is_random(&text[place.clone()]).then_some(Secret { kind: Kind::Webhook, place });
    }
    let authority = &text[run(text, start, |byte| !byte.is_ascii_whitespace() && !b"/\"'<>\\`".contains(&byte))];
    let user = &authority[..authority.iter().rposition(|byte| *byte == b'@')?];
    let name = run(user, 0, |byte| !b":?#".contains(&byte));
    let password = match user.get(name.end) {
        // A token can stand in place of the name.
        None if user.len() >= 20 && is_random(user) => 0..user.len(),
        Some(b':') if !is_port_and_query(&user[name.end + 1..]) => name.end + 1..user.len(),
        _ => return None,
    };
    let value = &user[password.clone()];
    let place = start + password.start..start + password.end;
    (!is_placeholder(value) && !is_dummy(value)).then_some(Secret { kind: Kind::InUrl, place })
}

/// A password may hold `?` or `#`, but after a port they start the query.
fn is_port_and_query(after_colon: &[u8]) -> bool {
    let port = run(after_colon, 0, |byte| byte.is_ascii_digit());
    !port.is_empty() && matches!(after_colon.get(port.end), Some(b'?' | b'#'))
}

/// `word` is the header's name, or a `Bearer` that stands without one.
pub fn authorization(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let is_header = !text[word.clone()].ends_with(b" ");
    let scheme_at = if is_header { after_padding(text, word.end, b" :=,\"'\\]") } else { word.start };
    let is_here = |scheme: &&str| {
        text[scheme_at..].get(..scheme.len()).is_some_and(|found| found.eq_ignore_ascii_case(scheme.as_bytes()))
    };
    let scheme = SCHEMES.into_iter().find(is_here)?;
    let token = run(text, scheme_at + scheme.len(), |byte| is_name_byte(byte) || b"._~+/=".contains(&byte));
    let place = without_trailing(text, token, b".");
    let value = &text[place.clone()];
    let has_sign = is_header && text[word.end..scheme_at].iter().any(|byte| *byte != b' ');
    let is_token = is_random(value) || (has_sign && !speaks_of_secret(value));
    (value.len() >= MIN_TOKEN_BYTES && is_token).then_some(Secret { kind: Kind::Bearer, place })
}

pub fn cookies(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let colon = after_padding(text, word.end, b"\"'\\");
    text.get(colon).filter(|byte| **byte == b':')?;
    let start = after_padding(text, colon + 1, b" \"'\\");
    let name = short_run(text, start, |byte| is_name_byte(byte) || byte == b'.');
    text.get(name.end).filter(|byte| **byte == b'=')?;
    let place = run(text, start, |byte| !b"\"'`\\\r\n".contains(&byte));
    let mut values = text[place.clone()].split(|byte| b"=;".contains(byte));
    values.any(is_random).then_some(Secret { kind: Kind::Cookie, place })
}
