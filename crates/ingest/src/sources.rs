//! Finds the files to archive, and opens them.

use std::{
    fs::Metadata,
    io::{self, Read},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use recall_agents::{role, sniff};
use recall_archive::{ArchiveReader, FileKey, IMPORTED, portable_path};
use recall_config::private::is_litter;
use recall_history::roots::{Root, short_hash};
use recall_store::{Error, Result};

use crate::{FoundStore, Problem};

const COMPRESSED: &str = ".zst";
pub(crate) const NANOS_PER_MILLI: i64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub key: FileKey,
    pub path: PathBuf,
    pub size: i64,
    /// In nanoseconds. Read before the content, so that growth meanwhile is seen by the next sweep.
    pub modified: i64,
}

/// What a sweep takes in.
#[derive(Clone, Default)]
pub struct Sources {
    pub files: Vec<SourceFile>,
    pub stores: Vec<FoundStore>,
}

impl From<Vec<SourceFile>> for Sources {
    fn from(files: Vec<SourceFile>) -> Self {
        Self { files, stores: Vec::new() }
    }
}

impl SourceFile {
    pub(crate) fn new(key: FileKey, path: PathBuf, metadata: &Metadata) -> Self {
        Self { key, path, size: metadata.len() as i64, modified: modified(metadata) }
    }

    /// For the sieve. Everything else reads through that.
    pub(crate) fn open_raw(&self) -> io::Result<Box<dyn Read>> {
        open(&self.path)
    }

    /// Every file under `roots` that belongs in the archive.
    pub fn discover(roots: &[Root], archive: &ArchiveReader, problems: &mut Vec<Problem>) -> Vec<Self> {
        let mut files = Vec::new();
        for root in roots {
            let entries = if root.is_flat { &[""] } else { recall_agents::of(root.agent).files().entries() };
            for entry in entries {
                walk(root, &root.path.join(entry), archive, &mut files, problems);
            }
        }
        files
    }

    /// One transcript and its side files. If it lies under no root, it is kept as an imported file.
    pub fn transcript(path: &Path, roots: &[Root], archive: &ArchiveReader) -> Result<Vec<Self>> {
        let real = fs_err::canonicalize(path)?;
        if !real.is_file() {
            let hint = "Name one transcript or a chat export, or add the folder to `sources` in config.toml.";
            return Err(Error::refused(format!("{} is not a file", path.display()), hint));
        }
        let mut files = Vec::new();
        for root in roots {
            let real_root = root.path.canonicalize().unwrap_or_else(|_| root.path.clone());
            let Ok(inside) = path.strip_prefix(&root.path).or_else(|_| real.strip_prefix(&real_root)) else { continue };
            let entries = recall_agents::of(root.agent).files().entries();
            if root.is_flat || entries.iter().any(|entry| inside.starts_with(entry)) {
                let transcript = root.path.join(inside);
                let side_folder = transcript.with_extension("");
                walk(root, &transcript, archive, &mut files, &mut Vec::new());
                walk(root, &side_folder, archive, &mut files, &mut Vec::new());
                let session_id = side_folder.file_name().unwrap_or_default().to_string_lossy();
                if let Some(backups) = recall_agents::of(root.agent).files().backup_path(&session_id, "") {
                    walk(root, &root.path.join(backups), archive, &mut files, &mut Vec::new());
                }
            }
        }
        if files.is_empty() { imported(&real, archive) } else { Ok(files) }
    }
}

/// In nanoseconds.
pub(crate) fn modified(file: &Metadata) -> i64 {
    let Ok(time) = file.modified() else { return 0 };
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

pub(crate) fn is_compressed(path: &Path) -> bool {
    path.to_string_lossy().strip_suffix(COMPRESSED).is_some_and(|name| name.ends_with(".jsonl"))
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = std::fs::File::open(path)?;
    if is_compressed(path) {
        Ok(Box::new(zstd::Decoder::new(file)?))
    } else if path.to_string_lossy().ends_with(".jsonl.gz") {
        Ok(Box::new(flate2::read::MultiGzDecoder::new(file)))
    } else {
        Ok(Box::new(file))
    }
}

fn walk(root: &Root, start: &Path, archive: &ArchiveReader, files: &mut Vec<SourceFile>, problems: &mut Vec<Problem>) {
    let entries = walkdir::WalkDir::new(start).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !is_litter(entry.file_name())) {
        match entry.and_then(|entry| source_at(entry, root, archive)) {
            Ok(file) => files.extend(file),
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => {
                let path = error.path().unwrap_or(start).to_owned();
                problems.extend(error.into_io_error().and_then(|cause| Problem::unreadable(&path, &cause)));
            }
        }
    }
}

/// `None` if it does not belong in the archive. A compressed transcript is archived under its plain name.
fn source_at(entry: walkdir::DirEntry, root: &Root, archive: &ArchiveReader) -> walkdir::Result<Option<SourceFile>> {
    let name = portable_path(entry.path().strip_prefix(&root.path).unwrap_or(entry.path()));
    let plain_name = name.strip_suffix(COMPRESSED).filter(|plain| plain.ends_with(".jsonl"));
    let has_plain_twin = plain_name.is_some() && entry.path().with_extension("").exists();
    let name = plain_name.unwrap_or(&name);
    if !entry.file_type().is_file() || has_plain_twin || recall_agents::of(root.agent).files().role(name).is_none() {
        return Ok(None);
    }

    let metadata = entry.metadata()?;
    Ok(Some(SourceFile::new(archive.key(&root.name, name), entry.into_path(), &metadata)))
}

fn imported(path: &Path, archive: &ArchiveReader) -> Result<Vec<SourceFile>> {
    const SNIFFED_BYTES: u64 = 16 << 20;
    let mut start = Vec::new();
    open(path)?.take(SNIFFED_BYTES).read_to_end(&mut start)?;
    let agent = sniff(&start).ok_or_else(|| {
        Error::refused(
            format!("{} is not a transcript", path.display()),
            "Give an agent's own session or history file, or a chat export. `recall import` reads the databases.",
        )
    })?;
    let folder = path.parent().unwrap_or(path);
    let name = portable_path(Path::new(path.file_name().unwrap_or_default()));
    let stem = name.trim_end_matches(COMPRESSED).trim_end_matches(".gz").trim_end_matches(".jsonl");
    let entry = recall_agents::of(agent).files().entries()[0];
    let key = |name: &str| archive.key(IMPORTED, &format!("{agent}/{entry}/{}/{name}", short_hash(folder)));

    let mut files = vec![SourceFile::new(key(&format!("{stem}.jsonl")), path.to_owned(), &fs_err::metadata(path)?)];
    for side in walkdir::WalkDir::new(folder.join(stem)).min_depth(1).into_iter().flatten() {
        let key = key(&portable_path(side.path().strip_prefix(folder).unwrap_or(side.path())));
        if let Ok(metadata) = side.metadata()
            && metadata.is_file()
            && role(&key).is_some()
        {
            files.push(SourceFile::new(key, side.into_path(), &metadata));
        }
    }
    Ok(files)
}
