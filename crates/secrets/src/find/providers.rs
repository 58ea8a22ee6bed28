//! Keys that are known by how they start.

use std::ops::Range;

use super::{
    Kind, Secret,
    bytes::{MAX_VALUE_BYTES, is_name_byte, run, starts_word, without_trailing},
    looks::{is_placeholder, is_random},
};

const JWT: &str = "JWT";
/// Dots set apart its header, its claims and its signature.
const MIN_JWT_DOTS: usize = 2;
/// Encoded data this long holds every prefix by chance.
const DATA_BYTES: usize = 60;
/// A run of letters and digits this long is not a word.
const OPAQUE_RUN_BYTES: usize = 16;

const PROVIDERS: &[Provider] = &[
    Provider {
        title: "API key",
        prefixes: &["sk-", "gsk_", "xai-", "hf_", "r8_", "pplx-", "nvapi-", "tvly-", "PMAK-"],
        min_body_bytes: 16,
    },
    Provider {
        title: "GitHub token",
        prefixes: &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        min_body_bytes: 16,
    },
    Provider { title: "GitLab token", prefixes: &["glpat-", "glrt-", "gldt-"], min_body_bytes: 16 },
    Provider {
        title: "Slack token",
        prefixes: &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
        min_body_bytes: 10,
    },
    Provider { title: "AWS key", prefixes: &["AKIA", "ASIA"], min_body_bytes: 16 },
    Provider { title: "Google key", prefixes: &["AIza", "ya29.", "GOCSPX-"], min_body_bytes: 20 },
    Provider { title: "Stripe key", prefixes: &["sk_live_", "sk_test_", "rk_live_", "whsec_"], min_body_bytes: 16 },
    Provider { title: "package token", prefixes: &["npm_", "pypi-", "dckr_pat_", "rubygems_"], min_body_bytes: 24 },
    Provider {
        title: "cloud token",
        prefixes: &["dop_v1_", "shpat_", "SG.", "hvs.", "lin_api_", "sbp_", "glsa_", "tskey-", "dp.st."],
        min_body_bytes: 24,
    },
    Provider {
        title: "service token",
        prefixes: &["ntn_", "figd_", "sntrys_", "ATATT3", "ops_eyJ"],
        min_body_bytes: 24,
    },
    Provider { title: "age identity", prefixes: &["AGE-SECRET-KEY-"], min_body_bytes: 20 },
    Provider { title: "Recall's own token", prefixes: &["recall-push-"], min_body_bytes: 24 },
    Provider { title: JWT, prefixes: &["eyJ"], min_body_bytes: 30 },
];

pub fn prefixes() -> Vec<&'static str> {
    PROVIDERS.iter().flat_map(|provider| provider.prefixes).copied().collect()
}

pub fn key(text: &[u8], prefix: Range<usize>) -> Option<Secret> {
    if !starts_word(text, prefix.start) || is_inside_data(text, prefix.start) {
        return None;
    }
    let written = &text[prefix.clone()];
    let provider = PROVIDERS.iter().find(|provider| provider.has_prefix(written))?;
    let may_have_dots = provider.title == JWT || written.ends_with(b".");
    let rest = run(text, prefix.end, |byte| is_name_byte(byte) || (may_have_dots && byte == b'.'));
    let body = without_trailing(text, rest, b".");
    if !provider.is_body(&text[body.clone()]) {
        return None;
    }
    Some(Secret { kind: Kind::Provider(provider.title), place: prefix.start..body.end })
}

/// One kind of key.
struct Provider {
    title: &'static str,
    prefixes: &'static [&'static str],
    /// The least that follows the prefix.
    min_body_bytes: usize,
}

impl Provider {
    /// The case must be right too.
    fn has_prefix(&self, written: &[u8]) -> bool {
        self.prefixes.iter().any(|prefix| prefix.as_bytes() == written)
    }

    fn is_body(&self, body: &[u8]) -> bool {
        if self.title == JWT {
            let dots = body.iter().filter(|byte| **byte == b'.').count();
            // The second dot of a very long one lies beyond what is looked at.
            let needed_dots = if body.len() < MAX_VALUE_BYTES { MIN_JWT_DOTS } else { 1 };
            if dots < needed_dots {
                return false;
            }
        }
        body.len() >= self.min_body_bytes && is_opaque(body)
    }
}

/// The prefix says much already, so one long run will do. Words joined by dashes will not.
fn is_opaque(body: &[u8]) -> bool {
    let runs = body.split(|byte| !byte.is_ascii_alphanumeric());
    let longest_run = runs.map(<[u8]>::len).max().unwrap_or(0);
    (longest_run >= OPAQUE_RUN_BYTES || is_random(body)) && !is_placeholder(body)
}

fn is_inside_data(text: &[u8], at: usize) -> bool {
    let before = &text[at.saturating_sub(DATA_BYTES)..at];
    let is_encoded = before.iter().all(|byte| is_name_byte(*byte) || b"+/".contains(byte));
    before.len() == DATA_BYTES && is_encoded && is_random(before)
}
