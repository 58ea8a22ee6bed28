//! The one door.

mod findings;

pub use findings::record_sweep;
