//! What surrounds the list and the reader.

mod controls;
mod dialogs;
mod divider;
mod double_clicks;
mod footer;
mod keys;
mod notices;
mod palette;
mod sidebar;

pub use dialogs::KeysDialog;
pub use divider::Divider;
pub use keys::listen_to_keys;
pub use notices::{Banner, Toasts};
pub use palette::Palette;
pub use sidebar::Sidebar;
