//! Quick hashes of words, and a Bloom filter of them. The index stores both, so a change needs a new version of it.

/// With these, about one value in 150 is wrongly held to be there.
const BITS_PER_VALUE: usize = 11;
const PROBES: u64 = 5;
const MIN_BYTES: usize = 32;

/// FNV-1a.
pub fn of_word(word: &str) -> u64 {
    let hash =
        word.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    mixed(hash)
}

pub fn of_pair(first: u64, second: u64) -> u64 {
    mixed(first.rotate_left(21) ^ second)
}

/// The last step of SplitMix64, after which every bit depends on all the others.
fn mixed(mut value: u64) -> u64 {
    value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

pub fn filter_of(values: impl ExactSizeIterator<Item = u64>) -> Vec<u8> {
    let mut filter = vec![0; MIN_BYTES.max(values.len() * BITS_PER_VALUE / 8)];
    for value in values {
        for bit in bits_of(value, filter.len()) {
            filter[bit / 8] |= 1 << (bit % 8);
        }
    }
    filter
}

pub fn may_hold(filter: &[u8], value: u64) -> bool {
    !filter.is_empty() && bits_of(value, filter.len()).all(|bit| filter[bit / 8] >> (bit % 8) & 1 == 1)
}

fn bits_of(value: u64, bytes: usize) -> impl Iterator<Item = usize> {
    (0..PROBES).map(move |probe| {
        let fraction = mixed(value.wrapping_add(probe)) >> 32;
        ((fraction * 8 * bytes as u64) >> 32) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_holds_its_values_and_few_others() {
        let word = |number: u32| of_word(&number.to_string());
        let filter = filter_of((0..5000).map(word));

        assert!((0..5000).all(|number| may_hold(&filter, word(number))));
        assert!((5000..15_000).filter(|number| may_hold(&filter, word(*number))).count() < 100);
    }
}
