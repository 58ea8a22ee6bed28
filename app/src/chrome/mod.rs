//! What surrounds the list and the reader.

mod dialogs;
mod divider;
mod keys;
mod notices;
mod sidebar;

pub use dialogs::Dialogs;
pub use divider::Divider;
pub use keys::listen_to_keys;
pub use notices::{Banner, Toasts};
pub use sidebar::Sidebar;
