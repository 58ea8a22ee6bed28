//! The model's files. Each is pinned by its hash, which is checked whenever it is read.

use std::path::{Path, PathBuf};

use recall_config::private;
use recall_store::{Error, Result};

pub const MODEL_NAME: &str = "all-MiniLM-L6-v2";

pub(crate) struct PinnedFile {
    /// In the model's repository.
    pub path: &'static str,
    pub bytes: u64,
    blake3: &'static str,
}

pub(crate) const WEIGHTS: PinnedFile = PinnedFile {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    blake3: "5cc64684f474bc626dd9aa32a50e54653de2274fdd02801a2381b56ba1aaa7a7",
};
pub(crate) const VOCABULARY: PinnedFile = PinnedFile {
    path: "vocab.txt",
    bytes: 231_508,
    blake3: "29a772c92cf4b7bc8f4c52d801f03d36ad8528ef964f856dadc4c4e7cb14e451",
};
pub(crate) const FILES: [PinnedFile; 2] = [VOCABULARY, WEIGHTS];

/// A folder that holds the model, or is to.
#[derive(Clone, Debug)]
pub struct ModelFolder(pub PathBuf);

impl PinnedFile {
    pub fn name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// `None` if what is at `path` is missing, or is anything else.
    pub fn read_at(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let size = private::if_present(fs_err::metadata(path))?.map(|file| file.len());
        if size != Some(self.bytes) {
            return Ok(None);
        }
        let bytes = fs_err::read(path)?;
        Ok((blake3::hash(&bytes).to_hex().as_str() == self.blake3).then_some(bytes))
    }
}

impl ModelFolder {
    pub fn is_sound(&self) -> bool {
        FILES.iter().all(|file| self.read(file).is_ok())
    }

    /// `source` may be laid out as the model's repository is, or hold the files side by side.
    pub fn copy_from(&self, source: &Path) -> Result<()> {
        for file in &FILES {
            let in_repository = file.read_at(&source.join(file.path))?;
            let Some(bytes) = in_repository.or(file.read_at(&source.join(file.name()))?) else {
                let problem =
                    format!("{} has no {} of {MODEL_NAME}, or has another version", source.display(), file.name());
                let hint =
                    "Take vocab.txt and onnx/model_quantized.onnx from Xenova/all-MiniLM-L6-v2, or leave out --from.";
                return Err(Error::refused(problem, hint));
            };
            private::write(&self.path_of(file), &bytes)?;
        }
        Ok(())
    }

    pub(crate) fn path_of(&self, file: &PinnedFile) -> PathBuf {
        self.0.join(file.name())
    }

    pub(crate) fn read(&self, file: &PinnedFile) -> Result<Vec<u8>> {
        let path = self.path_of(file);
        let damaged = || {
            Error::refused(format!("{} is missing or damaged", path.display()), "`recall meaning on` gets it again.")
        };
        file.read_at(&path)?.ok_or_else(damaged)
    }
}
