//! The third pane: one turn, or a whole session.

mod action;
mod annotations;
mod asked;
mod blocks;
mod cursor;
mod editor;
mod frame;
mod matches;
mod more;
mod prompt;
mod scope;
mod session;
mod single;
mod steps;
mod text;
mod turn;

pub use action::action;
pub use editor::while_open;
pub use frame::back_link;
pub use session::SessionReader;
pub use single::TurnReader;
pub use turn::pull_request_link;
