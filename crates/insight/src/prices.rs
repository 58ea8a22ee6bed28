//! What models cost, from a dated table that `prices.toml` in the data folder can add to.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use recall_config::{DataFolder, private};
use recall_model::Tokens;
use recall_store::{Billing, Error, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    pub date: String,
    pub source: String,
    #[serde(skip_serializing)]
    models: HashMap<String, Price>,
    /// The person's own table, if there is one.
    #[serde(skip_deserializing)]
    pub overrides: Option<String>,
}

/// US dollars per million tokens. Cached tokens cost as much as input unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    /// Twice the input, unless it says otherwise.
    cache_write_1h: Option<f64>,
    long: Option<LongContext>,
    /// How many times as much the fast tier costs.
    fast: Option<f64>,
}

/// How many times as much a response costs when its model was sent more than `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongContext {
    above: u32,
    /// Also for cached tokens.
    input: f64,
    output: f64,
}

/// A [`Price`] with its defaults filled in.
struct Rates {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    cache_write_1h: f64,
}

impl Prices {
    pub fn load(folder: &DataFolder) -> Result<Self> {
        let path = folder.join("prices.toml");
        let parse = |text: &str| toml::from_str::<Self>(text).map_err(|error| refusal(&path, &error.to_string()));
        let mut prices = parse(include_str!("../prices.toml"))?;

        let Some(text) = private::if_present(private::read_text(&path))? else { return Ok(prices) };
        let own = parse(&text)?;
        if let Some((name, _)) = own.models.iter().find(|(_, price)| !price.is_sound()) {
            return Err(refusal(&path, &format!("a price of {name} is not a number from 0 up")));
        }

        prices.models.extend(own.models);
        prices.overrides = Some(path.display().to_string());
        Ok(prices)
    }

    /// The lengths of context past which some model costs more.
    pub fn context_steps(&self) -> BTreeSet<i64> {
        self.models.values().filter_map(|price| price.long).map(|long| i64::from(long.above)).collect()
    }

    /// By its own name, or by that without its provider and date. A model that is only like another has no price.
    pub fn of(&self, model: &str) -> Option<Price> {
        let name = without_date(bare_name(model));
        let dashed = name.replace('.', "-");
        [model, name, dashed.as_str()].into_iter().find_map(|name| self.models.get(name).copied())
    }
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::refused(
        format!("{} cannot be used: {}", path.display(), cause.trim_end()),
        "Under [models], write each as: \"NAME\" = { input = 3, output = 15, cache_read = 0.3, cache_write = 3.75 }",
    )
}

/// Without what providers put before and after it.
fn bare_name(model: &str) -> &str {
    let name = model.rsplit_once('/').map_or(model, |(_, name)| name);
    let name = name.rsplit_once("anthropic.").map_or(name, |(_, name)| name);
    let name = name.split_once(['[', '@', ':']).map_or(name, |(name, _)| name);
    name.trim_end_matches("-v1").trim_end_matches("-latest")
}

fn without_date(name: &str) -> &str {
    let is_date =
        |text: &str| text.starts_with("-20") && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    for length in ["-20260101".len(), "-2026-01-01".len()] {
        if let Some(start) = name.len().checked_sub(length)
            && let Some((undated, end)) = name.split_at_checked(start)
            && is_date(end)
        {
            return undated;
        }
    }
    name
}

impl Price {
    fn rates(self) -> Rates {
        Rates {
            input: self.input,
            output: self.output,
            cache_read: self.cache_read.unwrap_or(self.input),
            cache_write: self.cache_write.unwrap_or(self.input),
            cache_write_1h: self.cache_write_1h.unwrap_or(2.0 * self.input),
        }
    }

    fn is_sound(self) -> bool {
        let rates = self.rates();
        let mut numbers = vec![rates.input, rates.output, rates.cache_read, rates.cache_write, rates.cache_write_1h];
        numbers.extend(self.fast);
        if let Some(long) = self.long {
            numbers.extend([long.input, long.output]);
        }
        numbers.iter().all(|number| number.is_finite() && *number >= 0.0)
    }

    /// `None` at the fast tier, if its price is not known.
    pub fn cost(self, tokens: Tokens, billing: Billing) -> Option<Costs> {
        let tier = if billing.is_fast { self.fast? } else { 1.0 };
        let long = self.long.filter(|long| billing.context > i64::from(long.above));
        let for_input = tier * long.map_or(1.0, |long| long.input);
        let for_output = tier * long.map_or(1.0, |long| long.output);

        let rates = self.rates();
        let dollars = |count: i64, rate: f64| count as f64 * rate / 1e6;
        let for_an_hour = tokens.cache_write_1h_tokens.min(tokens.cache_write_tokens);
        let written = dollars(tokens.cache_write_tokens - for_an_hour, rates.cache_write)
            + dollars(for_an_hour, rates.cache_write_1h);
        Some(Costs {
            input: for_input * dollars(tokens.input_tokens, rates.input),
            output: for_output * dollars(tokens.output_tokens, rates.output),
            cache_read: for_input * dollars(tokens.cache_read_tokens, rates.cache_read),
            cache_write: for_input * written,
            unsplit: 0.0,
        })
    }
}

/// In US dollars, by kind of token.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Costs {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
    /// What an agent recorded as one sum.
    pub unsplit: f64,
}

impl Costs {
    pub fn total(self) -> f64 {
        self.input + self.output + self.cache_read + self.cache_write + self.unsplit
    }
}

impl std::ops::AddAssign for Costs {
    fn add_assign(&mut self, more: Self) {
        self.input += more.input;
        self.output += more.output;
        self.cache_read += more.cache_read;
        self.cache_write += more.cache_write;
        self.unsplit += more.unsplit;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_write_for_an_hour_has_its_own_rate() {
        let price: Price = toml::from_str("input = 3\noutput = 15\ncache_write = 3.75\ncache_write_1h = 6").unwrap();
        let tokens = Tokens { cache_write_tokens: 3_000_000, cache_write_1h_tokens: 1_000_000, ..Tokens::default() };

        assert_eq!(price.cost(tokens, Billing::default()).unwrap().cache_write, 2.0 * 3.75 + 6.0);
    }
}
