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
/// A user's name in a URL that is this long may be a token.
const MIN_TOKEN_AS_NAME_BYTES: usize = 20;

/// `separator` is the `://`.
pub fn in_url(text: &[u8], separator: Range<usize>) -> Option<Secret> {
    let start = separator.end;
    match WEBHOOKS.iter().find(|webhook| text[start..].starts_with(webhook.as_bytes())) {
        Some(webhook) => webhook_path(text, start + webhook.len()),
        None => url_password(text, start),
    }
}

/// `word` is the header's name, or a `Bearer` that stands without one.
pub fn authorization(text: &[u8], word: Range<usize>) -> Option<Secret> {
    // Of the two triggers, only `bearer ` ends in a space.
    let is_header = !text[word.clone()].ends_with(b" ");
    let scheme_start = if is_header { after_padding(text, word.end, b" :=,\"'\\]") } else { word.start };
    let scheme = SCHEMES.into_iter().find(|scheme| starts_in_any_case(&text[scheme_start..], scheme))?;
    let token = run(text, scheme_start + scheme.len(), |byte| is_name_byte(byte) || b"._~+/=".contains(&byte));
    let place = without_trailing(text, token, b".");
    let value = &text[place.clone()];
    if value.len() < MIN_TOKEN_BYTES {
        return None;
    }
    // A sign such as `:` tells a real header from a sentence about one.
    let has_sign = is_header && text[word.end..scheme_start].iter().any(|byte| *byte != b' ');
    let is_token = is_random(value) || (has_sign && !speaks_of_secret(value));
    is_token.then_some(Secret { kind: Kind::Bearer, place })
}

/// All the cookies of a header, if any of them looks random. `word` is the header's name.
pub fn cookies(text: &[u8], word: Range<usize>) -> Option<Secret> {
    let colon = after_padding(text, word.end, b"\"'\\");
    if text.get(colon) != Some(&b':') {
        return None;
    }
    let start = after_padding(text, colon + 1, b" \"'\\");
    let first_name = short_run(text, start, |byte| is_name_byte(byte) || byte == b'.');
    if text.get(first_name.end) != Some(&b'=') {
        return None;
    }
    let place = run(text, start, |byte| !b"\"'`\\\r\n".contains(&byte));
    let has_random_part = text[place.clone()].split(|byte| b"=;".contains(byte)).any(is_random);
    has_random_part.then_some(Secret { kind: Kind::Cookie, place })
}

fn webhook_path(text: &[u8], start: usize) -> Option<Secret> {
    let place = run(text, start, |byte| is_name_byte(byte) || byte == b'/');
    if !is_random(&text[place.clone()]) {
        return None;
    }
    Some(Secret { kind: Kind::Webhook, place })
}

/// `start` is just after the `://`.
fn url_password(text: &[u8], start: usize) -> Option<Secret> {
    let authority = run(text, start, |byte| !byte.is_ascii_whitespace() && !b"/\"'<>\\`".contains(&byte));
    let user_length = text[authority].iter().rposition(|byte| *byte == b'@')?;
    let end = start + user_length;
    let offset = password_start(&text[start..end])?;
    let place = start + offset..end;
    let value = &text[place.clone()];
    if is_placeholder(value) || is_dummy(value) {
        return None;
    }
    Some(Secret { kind: Kind::InUrl, place })
}

/// Where the password starts in `user`, which is what a URL has before its `@`.
fn password_start(user: &[u8]) -> Option<usize> {
    let name = run(user, 0, |byte| !b":?#".contains(&byte));
    match user.get(name.end) {
        // A token can stand in place of the name.
        None if user.len() >= MIN_TOKEN_AS_NAME_BYTES && is_random(user) => Some(0),
        Some(b':') if !is_port_and_query(&user[name.end + 1..]) => Some(name.end + 1),
        _ => None,
    }
}

/// A password may hold `?` or `#`, but after a port they start the query.
fn is_port_and_query(after_colon: &[u8]) -> bool {
    let port = run(after_colon, 0, |byte| byte.is_ascii_digit());
    !port.is_empty() && matches!(after_colon.get(port.end), Some(b'?' | b'#'))
}

fn starts_in_any_case(text: &[u8], prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}
