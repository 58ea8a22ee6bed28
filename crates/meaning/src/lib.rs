//! all-MiniLM-L6-v2, which turns a text into a vector. Texts that mean about the same get vectors that are close.

mod download;
mod embedder;
mod files;

pub use download::download;
pub use embedder::Embedder;
pub use files::{MODEL_NAME, ModelFolder};
