//! The third pane: one turn, or a whole session.

mod action;
mod annotations;
mod asked;
mod blocks;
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
pub use frame::back_link;
pub use session::SessionReader;
pub use single::TurnReader;
