//! What only a complete history can tell: why a line is there, what it all cost, which prompts worked.

pub mod blame;
mod git;
mod prices;
pub mod recap;
pub mod repeats;
pub mod reuse;
pub mod usage;
pub mod versions;
