//! What the build script of `recall` put inside the binary. Its `main` hands it in.

pub struct Embedded {
    /// The files that a page loads.
    pub assets: &'static [Asset],
    /// Changes with their content.
    pub version: &'static str,
    pub has_wasm: bool,
    /// The path and the text of each file of the invented history.
    pub demo: &'static [(&'static str, &'static str)],
}

pub struct Asset {
    pub name: &'static str,
    pub media_type: &'static str,
    pub gzipped: &'static [u8],
}
