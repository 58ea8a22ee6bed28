//! The shared store's objects as they are stored, in a bucket or a folder.

use std::{
    collections::BTreeMap,
    io,
    path::PathBuf,
    time::{Duration, UNIX_EPOCH},
};

use futures::TryStreamExt;
use object_store::{
    ClientOptions, ObjectStore, ObjectStoreExt, PutMode, PutResult, RetryConfig, aws::AmazonS3Builder,
    local::LocalFileSystem, path::Path, prefix::PrefixStore,
};
use recall_archive::portable_path;
use recall_config::{durable, private};
use recall_store::{Error, Result};
use serde::{Deserialize, Serialize};

/// A chunk is a few MB, and rows of the library rarely more.
const MAX_OBJECT_BYTES: u64 = 512 << 20;
/// As in `log/<writer>/<number>`.
const MAX_DEPTH: usize = 3;

pub struct Bucket {
    objects: Box<dyn ObjectStore>,
    /// Set if it is a folder.
    folder: Option<PathBuf>,
}

/// Changes whenever an object does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    version: String,
}

/// An object's content, and the stamp that it had.
pub struct Stamped<T> {
    pub content: T,
    pub stamp: Stamp,
}

/// Objects by their paths.
pub type Listing = BTreeMap<String, Stamp>;

impl Stamp {
    /// Without the inode, which a network drive numbers anew each time it is mounted.
    fn of_file(file: &std::fs::Metadata) -> Self {
        let modified = file.modified().unwrap_or(UNIX_EPOCH);
        let since_epoch = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { size: file.len(), version: since_epoch.as_nanos().to_string() }
    }

    fn of_object(size: u64, e_tag: Option<&str>) -> Self {
        Self { size, version: e_tag.unwrap_or_default().trim_matches('"').to_owned() }
    }
}

impl Bucket {
    pub fn folder(path: &str) -> Result<Self> {
        let objects = LocalFileSystem::new_with_prefix(path).map_err(unreachable)?;
        Ok(Self { objects: Box::new(objects), folder: Some(path.into()) })
    }

    /// `settings` are named like AWS's variables.
    pub fn s3(place: &str, settings: &BTreeMap<String, String>) -> Result<Self> {
        let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
        // Every object is encrypted and signed, so plain HTTP is the person's choice to make.
        let client = ClientOptions::new()
            .with_allow_http(true)
            .with_timeout(Duration::from_secs(300))
            .with_connect_timeout(Duration::from_secs(10));
        let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(30), ..RetryConfig::default() };
        let known = settings.iter().filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
        let builder = known.fold(AmazonS3Builder::new().with_client_options(client), |builder, (key, value)| {
            builder.with_config(key, value)
        });
        let store = builder.with_bucket_name(bucket).with_retry(retry).build().map_err(unreachable)?;
        Ok(Self { objects: Box::new(PrefixStore::new(store, prefix)), folder: None })
    }

    pub fn is_folder(&self) -> bool {
        self.folder.is_some()
    }

    /// `None` if there is no such object.
    pub async fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.get_stamped(path).await?.map(|object| object.content))
    }

    /// One that is too large to be ours reads as empty.
    pub async fn get_stamped(&self, path: &str) -> Result<Option<Stamped<Vec<u8>>>> {
        // Taken before the bytes, so that a change meanwhile is seen next time.
        let on_disk = self.folder.as_ref().and_then(|folder| folder.join(path).metadata().ok());
        let found = match self.objects.get(&Path::from(path)).await {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            found => found.map_err(unreachable)?,
        };

        let stamp = match on_disk {
            Some(file) => Stamp::of_file(&file),
            None => Stamp::of_object(found.meta.size, found.meta.e_tag.as_deref()),
        };
        if found.meta.size > MAX_OBJECT_BYTES {
            return Ok(Some(Stamped { content: Vec::new(), stamp }));
        }
        let bytes = found.bytes().await.map_err(unreachable)?;
        Ok(Some(Stamped { content: bytes.into(), stamp }))
    }

    pub async fn put(&self, path: &str, bytes: Vec<u8>) -> Result<Stamp> {
        let size = bytes.len() as u64;
        let written = self.objects.put(&Path::from(path), bytes.into()).await.map_err(unreachable)?;
        self.finish(path, size, written).await
    }

    /// `None` if another machine got there first.
    pub async fn create(&self, path: &str, bytes: Vec<u8>) -> Result<Option<Stamp>> {
        match self.objects.put_opts(&Path::from(path), bytes.clone().into(), PutMode::Create.into()).await {
            Ok(written) => self.finish(path, bytes.len() as u64, written).await.map(Some),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(None),
            // Not every server or file system can create an object only if it is new, so look first instead.
            Err(_) => match self.get(path).await? {
                Some(_) => Ok(None),
                None => self.put(path, bytes).await.map(Some),
            },
        }
    }

    /// A folder's files are flushed here, since `object_store` knows only a kind of flush that most shares refuse.
    async fn finish(&self, path: &str, size: u64, written: PutResult) -> Result<Stamp> {
        let Some(folder) = &self.folder else { return Ok(Stamp::of_object(size, written.e_tag.as_deref())) };
        let path = folder.join(path);
        let stamp = crate::blocking(move || {
            let file = fs_err::OpenOptions::new().append(true).open(&path)?;
            durable::hand_over(file.file())?;
            durable::hand_over_folder(&path.with_file_name(""))?;
            Ok(Stamp::of_file(&fs_err::metadata(&path)?))
        });
        Ok(stamp.await?)
    }

    /// All the objects under `prefix`, which may be empty.
    pub async fn list(&self, prefix: &str) -> Result<Listing> {
        if let Some(top) = self.folder.clone() {
            let start = top.join(prefix);
            return Ok(crate::blocking(move || list_folder(&top, &start)).await?);
        }
        let prefix = Path::from(prefix);
        let objects = self.objects.list(Some(&prefix));
        let stamped = objects
            .map_ok(|object| (object.location.to_string(), Stamp::of_object(object.size, object.e_tag.as_deref())));
        stamped.try_collect().await.map_err(unreachable)
    }
}

/// `object_store` fails a whole listing on a name that no object could have, such as a folder's icon.
fn list_folder(top: &std::path::Path, start: &std::path::Path) -> io::Result<Listing> {
    let mut listing = Listing::new();
    let entries = walkdir::WalkDir::new(start).min_depth(1).max_depth(MAX_DEPTH).into_iter();
    for entry in entries.filter_entry(could_be_ours) {
        // Whatever syncs the folder can take a file away at any moment.
        let Some(entry) = private::if_present(entry.map_err(io::Error::from))? else { continue };
        let Some(file) = private::if_present(entry.metadata().map_err(io::Error::from))? else { continue };
        if file.is_file() {
            let path = entry.path().strip_prefix(top).unwrap_or(entry.path());
            listing.insert(portable_path(path), Stamp::of_file(&file));
        }
    }
    Ok(listing)
}

/// Keeps a listing out of a drive's own folders, such as `.Trashes` and `lost+found`, which cannot be read.
fn could_be_ours(entry: &walkdir::DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
}

fn unreachable(error: object_store::Error) -> Error {
    Error::refused(
        format!("the shared store cannot be used: {error}"),
        "Check the connection and the credentials. Nothing is lost, and the next sync goes on from here.",
    )
}
