//! libFuzzer's entry point. `RECALL_FUZZ_TARGET` names what to feed.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("RECALL_FUZZ_TARGET").unwrap_or_default());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| assert_eq!(
    recall_fuzz::run(&TARGET, bytes).map_err(|error| error.to_string()),
    Ok(())
));
