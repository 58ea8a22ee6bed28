//! The `recall` command, with the files that `build.rs` made for it.

use recall_server::{Asset, Embedded};

macro_rules! gzipped {
    ($name:literal, $media_type:literal) => {
        Asset {
            name: $name,
            media_type: $media_type,
            gzipped: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gz")),
        }
    };
}

static EMBEDDED: Embedded = Embedded {
    assets: &[
        gzipped!("recall_bg.wasm", "application/wasm"),
        gzipped!("recall.js", "text/javascript"),
        gzipped!("recall.css", "text/css"),
        gzipped!("icon.svg", "image/svg+xml"),
    ],
    version: env!("RECALL_ASSET_VERSION"),
    has_wasm: option_env!("RECALL_HAS_WASM").is_some(),
    demo: include!(concat!(env!("OUT_DIR"), "/demo.rs")),
};

fn main() -> std::process::ExitCode {
    recall_server::cli::main(&EMBEDDED)
}
