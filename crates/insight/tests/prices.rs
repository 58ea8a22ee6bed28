//! The built-in price list.

#![cfg(test)]

use recall_config::DataFolder;
use recall_insight::usage::Prices;

#[test]
fn a_model_is_known_under_its_providers_spellings_and_no_other() {
    let prices = Prices::load(&DataFolder::new("nowhere")).unwrap();
    let known = prices.of("claude-sonnet-4-5").unwrap();

    let spellings = [
        "claude-sonnet-4-5-20250929",
        "anthropic/claude-sonnet-4.5",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "claude-sonnet-4-5[1m]",
    ];
    for name in spellings {
        assert_eq!(prices.of(name), Some(known), "{name}");
    }
    for name in ["claude-sonnet-4-55", "", "한글한글한글"] {
        assert_eq!(prices.of(name), None, "{name}");
    }
}
