//! Puts the whole app inside the binary, with nothing but Cargo: the WASM, its loader, the styles
//! and the demo.

use std::{
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use wasm_bindgen_cli_support::Bindgen;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const SOURCES: [&str; 7] =
    ["../app", "../frontend", "../crates/model", "../style", "../public", "../Cargo.lock", "demo"];

/// The browser's half of the app. Empty where the binary does not carry it.
#[derive(Default)]
struct Frontend {
    wasm: Vec<u8>,
    loader: Vec<u8>,
}

fn main() -> Result<()> {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-env-changed=RECALL_REQUIRE_WASM");
    println!("cargo::rerun-if-env-changed=LEPTOS_OUTPUT_NAME");

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let frontend = frontend(&out)?;
    let assets = [
        ("recall_bg.wasm", frontend.wasm),
        ("recall.js", frontend.loader),
        ("recall.css", styles()?),
        ("icon.svg", fs::read("../public/icon.svg")?),
    ];

    let mut version = blake3::Hasher::new();
    for (name, content) in assets {
        version.update(&content);
        write_gzipped(&out.join(format!("{name}.gz")), &content)?;
    }
    println!("cargo::rustc-env=RECALL_ASSET_VERSION={}", &version.finalize().to_hex()[..12]);

    fs::write(out.join("demo.rs"), demo_list()?)?;
    Ok(())
}

fn frontend(out: &Path) -> Result<Frontend> {
    // cargo-leptos builds the WASM itself, and the server then reads it from disk.
    if env::var_os("LEPTOS_OUTPUT_NAME").is_some() {
        println!("cargo::rustc-env=RECALL_HAS_WASM=1");
        return Ok(Frontend::default());
    }
    if !has_wasm_target()? {
        ensure!(env::var_os("RECALL_REQUIRE_WASM").is_none(), "the {WASM_TARGET} target is not installed");
        println!("cargo::warning=Without the {WASM_TARGET} target, the app is read-only. scripts/run installs it.");
        return Ok(Frontend::default());
    }

    println!("cargo::rustc-env=RECALL_HAS_WASM=1");
    let module = compile_wasm(out)?;
    add_loader(&module, out)
}

fn has_wasm_target() -> Result<bool> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let answer = rustc.args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    let libraries = PathBuf::from(String::from_utf8(answer.stdout)?.trim());
    // A missing path counts as changed, so the build notices when the target arrives.
    println!("cargo::rerun-if-changed={}", libraries.display());
    Ok(libraries.is_dir())
}

/// Returns the path of the module.
fn compile_wasm(out: &Path) -> Result<PathBuf> {
    // A folder of its own, since the outer build holds the lock on the usual one.
    let outer_folder = out.ancestors().nth(4).context("OUT_DIR is not inside a target folder")?;
    let target_folder = outer_folder.join("frontend");
    let profile = if is_release() { "wasm" } else { "dev" };
    let profile_folder = if is_release() { "wasm" } else { "debug" };

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--package", "recall-frontend", "--target", WASM_TARGET, "--profile", profile]);
    cargo.arg("--target-dir").arg(&target_folder);
    cargo.env("CARGO_ENCODED_RUSTFLAGS", wasm_flags());
    // The outer build may be Clippy's.
    cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
    ensure!(cargo.status()?.success(), "the WASM did not build");

    Ok(target_folder.join(WASM_TARGET).join(profile_folder).join("recall_frontend.wasm"))
}

/// The outer build's flags are for another platform. One carries over, because it changes the HTML
/// on which the server and the browser must agree.
fn wasm_flags() -> &'static str {
    if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg=erase_components" } else { "" }
}

fn add_loader(module: &Path, out: &Path) -> Result<Frontend> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("recall").web(true)?;
    bindgen.remove_name_section(true).demangle(false);
    bindgen.generate(out)?;

    Ok(Frontend { wasm: fs::read(out.join("recall_bg.wasm"))?, loader: fs::read(out.join("recall.js"))? })
}

/// One sheet, in which the files cascade in the order of their names.
fn styles() -> Result<Vec<u8>> {
    let mut sheet = Vec::new();
    for file in files_in("../style")? {
        sheet.extend(fs::read(file)?);
    }
    Ok(sheet)
}

/// Rust source for a slice that holds the name and the text of each file of the demo.
fn demo_list() -> Result<String> {
    let mut entries = String::new();
    for file in files_in("demo")? {
        let name = file.strip_prefix("demo")?;
        // Several checkouts may share one build folder, so the path is left for the compiler to complete.
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?})");
        entries += &format!("({name:?}, include_str!({path})),");
    }
    Ok(format!("&[{entries}]"))
}

/// Sorted by name.
fn files_in(folder: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn write_gzipped(path: &Path, content: &[u8]) -> Result<()> {
    let level = if is_release() { Compression::best() } else { Compression::fast() };
    let mut gzip = GzEncoder::new(fs::File::create(path)?, level);
    gzip.write_all(content)?;
    gzip.finish()?;
    Ok(())
}

fn is_release() -> bool {
    env::var("PROFILE").is_ok_and(|profile| profile == "release")
}
