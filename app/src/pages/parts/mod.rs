//! The parts that several pages share.

mod buttons;
mod facts;
mod frame;
mod jobs;
mod lists;
mod steady;

pub use buttons::{button, confirmed, copy_button, link_button};
pub use facts::{capture_state, fact_table, folder_line, heading, hint, remark, sources, totals};
pub use frame::{answered, filter_bar, from_route, land, page, search_bar, switch};
pub use jobs::Progress;
pub use lists::{each, paged, turn_link};
pub use steady::steady;
