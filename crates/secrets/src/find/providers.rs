//! Keys that are known by how they start.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{is_name_byte, run, starts_word, without_trailing},
    looks::{is_placeholder, is_random},
};

const JWT: &str = "JWT";
/// Encoded data this long holds every prefix by chance.
const DATA_BYTES: usize = 60;

/// Each kind of key, how it starts, and the least that follows.
const PROVIDERS: &[(&str, &[&str], usize)] = &[
    ("API key", &["sk-", "gsk_", "xai-", "hf_", "r8_", "pplx-", "nvapi-", "tvly-", "PMAK-"], 16),
    ("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 16),
    ("GitLab token", &["glpat-", "glrt-", "gldt-"], 16),
    ("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], 10),
    ("AWS key", &["AKIA", "ASIA"], 16),
    ("Google key", &["AIza", "ya29.", "GOCSPX-"], 20),
    ("Stripe key", &["sk_live_", "sk_test_", "rk_live_", "whsec_"], 16),
    ("package token", &["npm_", "pypi-", "dckr_pat_", "rubygems_"], 24),
    ("cloud token", &["dop_v1_", "shpat_", "SG.", "hvs.", "lin_api_", "sbp_", "glsa_", "tskey-", "dp.st."], 24),
    ("service token", &["ntn_", "figd_", "sntrys_", "ATATT3", "ops_eyJ"], 24),
    ("age identity", &["AGE-SECRET-KEY-"], 20),
    ("Recall's own token", &["recall-push-"], 24),
    (JWT, &["eyJ"], 30),
];

pub fn prefixes() -> Vec<&'static str> {
    PROVIDERS.iter().flat_map(|(_, prefixes, _)| prefixes.iter().copied()).collect()
}

pub fn key(text: &[u8], prefix: Range<usize>) -> Option<Secret> {
    if !starts_word(text, prefix.start) || is_inside_data(text, prefix.start) {
        return None;
    }
    let written = &text[prefix.clone()];
    let (title, _, least) =
        PROVIDERS.iter().find(|(_, known, _)| known.iter().any(|known| known.as_bytes() == written))?;
    let has_parts = *title == JWT || written.ends_with(b".");
    let body = run(text, prefix.end, |byte| is_name_byte(byte) || (has_parts && byte == b'.'));
    let body = without_trailing(text, body, b".");
    let is_whole = *title != JWT || text[body.clone()].iter().filter(|byte| **byte == b'.').count() >= 2;
    let is_key = body.len() >= *least && is_whole && is_opaque(&text[body.clone()]);
    is_key.then_some(Secret { kind: Kind::Provider(title), place: prefix.start..body.end })
}

/// The prefix says much already, so one long run will do. Words joined by dashes will not.
fn is_opaque(body: &[u8]) -> bool {
    let longest_run = body.split(|byte| !byte.is_ascii_alphanumeric()).map(<[u8]>::len).max().unwrap_or(0);
    (longest_run >= 16 || is_random(body)) && !is_placeholder(body)
}

fn is_inside_data(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(DATA_BYTES)..at];
    let is_encoded = before.iter().all(|byte| is_name_byte(*byte) || b"+/".contains(byte));
    before.len() == DATA_BYTES && is_encoded && is_random(before)
}
