//! The shared store: a bucket or a folder.

use std::{
    collections::BTreeMap,
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use futures::TryStreamExt;
use object_store::{
    ClientOptions, ObjectStore, ObjectStoreExt, PutMode, RetryConfig, aws::AmazonS3Builder, local::LocalFileSystem,
    path::Path, prefix::PrefixStore,
};
use recall_store::{Error, Result};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    blocking,
    keys::{Author, Keys},
};

/// A chunk is a few MB, and rows of the library rarely more.
const MAX_OBJECT_BYTES: u64 = 512 << 20;
const MAX_JSON_BYTES: u64 = 2 << 30;
const LISTING_PAGE: u64 = 1000;

/// Objects as they are stored.
pub struct Bucket {
    objects: Box<dyn ObjectStore>,
    /// Set if it is a folder.
    folder: Option<std::path::PathBuf>,
}

/// Objects as a machine with keys sees them.
pub struct Remote {
    pub bucket: Bucket,
    pub keys: Arc<Keys>,
    pub requests: AtomicU64,
    /// In data objects.
    pub bytes_received: AtomicU64,
}

/// An object's content, or why it was skipped.
pub type Fetched<T> = std::result::Result<T, String>;

impl Bucket {
    pub fn folder(path: &str) -> Result<Self> {
        let objects = LocalFileSystem::new_with_prefix(path).map_err(unreachable)?.with_fsync(true);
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

    /// `None` if there is no such object. One that is too large to be ours reads as empty.
    pub async fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.objects.get(&Path::from(path)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Ok(found) if found.meta.size > MAX_OBJECT_BYTES => Ok(Some(Vec::new())),
            found => Ok(Some(found.map_err(unreachable)?.bytes().await.map_err(unreachable)?.into())),
        }
    }

    pub async fn put(&self, path: &str, bytes: Vec<u8>) -> Result<()> {
        self.objects.put(&Path::from(path), bytes.into()).await.map(drop).map_err(unreachable)
    }

    /// Returns false if another machine got there first.
    pub async fn create(&self, path: &str, bytes: Vec<u8>) -> Result<bool> {
        match self.objects.put_opts(&Path::from(path), bytes.clone().into(), PutMode::Create.into()).await {
            Ok(_) => Ok(true),
            Err(object_store::Error::AlreadyExists { .. }) => Ok(false),
            // Not every server or file system can do that.
            Err(_) if self.get(path).await?.is_none() => self.put(path, bytes).await.map(|()| true),
            Err(_) => Ok(false),
        }
    }

    /// Each object's name, and something that changes when it does.
    pub async fn list(&self, folder: &str) -> Result<BTreeMap<String, String>> {
        if let Some(top) = &self.folder {
            return self.list_folder(&top.join(folder), folder).await;
        }
        let objects = self.objects.list(Some(&Path::from(folder))).map_ok(name_and_stamp);
        objects.try_collect().await.map_err(unreachable)
    }

    /// Name by name, since one that no object could have, such as a folder's icon, would fail a whole listing.
    async fn list_folder(&self, on_disk: &std::path::Path, folder: &str) -> Result<BTreeMap<String, String>> {
        let mut objects = BTreeMap::new();
        for file in recall_store::private::list(on_disk)? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
                match self.objects.head(&Path::from(format!("{folder}/{name}"))).await {
                    Err(object_store::Error::NotFound { .. }) => {}
                    found => objects.extend([name_and_stamp(found.map_err(unreachable)?)]),
                }
            }
        }
        Ok(objects)
    }
}

fn name_and_stamp(object: object_store::ObjectMeta) -> (String, String) {
    let stamp = format!("{} {}", object.e_tag.unwrap_or_default(), object.last_modified.timestamp_millis());
    (object.location.filename().unwrap_or_default().to_owned(), stamp)
}

impl Remote {
    pub async fn writers(&self) -> Result<BTreeMap<String, String>> {
        let mut heads = self.bucket.list("heads").await?;
        self.requests.fetch_add(1 + heads.len() as u64 / LISTING_PAGE, Ordering::Relaxed);
        // Whatever syncs a folder leaves files of its own in it.
        heads.retain(|name, _| {
            name.trim_start_matches(crate::log::PUSH_ONLY).bytes().all(|byte| byte.is_ascii_hexdigit())
        });
        Ok(heads)
    }

    /// An error means that the store cannot be reached, and ends the sync.
    pub async fn get(&self, author: Author, path: String) -> Result<Fetched<Vec<u8>>> {
        self.requests.fetch_add(1, Ordering::Relaxed);
        let Some(sealed) = self.bucket.get(&path).await? else {
            return Ok(Err(format!("{path} is missing, or has not arrived yet")));
        };
        if path.starts_with("data/") {
            self.bytes_received.fetch_add(sealed.len() as u64, Ordering::Relaxed);
        }
        let keys = Arc::clone(&self.keys);
        Ok(blocking(move || {
            Ok(keys.open(author, &path, &sealed).ok_or(format!("{path} is damaged, half copied or tampered with")))
        })
        .await?)
    }

    pub async fn get_json<T: DeserializeOwned>(&self, author: Author, path: String) -> Result<Fetched<T>> {
        let parse = |packed: Vec<u8>| {
            let json = io::Read::take(zstd::Decoder::new(&packed[..]).ok()?, MAX_JSON_BYTES);
            serde_json::from_reader(io::BufReader::new(json)).ok()
        };
        Ok(self
            .get(author, path.clone())
            .await?
            .and_then(|packed| parse(packed).ok_or(format!("{path} is not understood; upgrade Recall"))))
    }

    /// Returns the object's size.
    pub async fn put(&self, path: String, content: Vec<u8>) -> Result<u64> {
        let sealed = self.sealed_to_send(path.clone(), content).await?;
        let size = sealed.len() as u64;
        self.bucket.put(&path, sealed).await.map(|()| size)
    }

    pub async fn put_json(&self, path: String, value: &impl Serialize) -> Result<u64> {
        self.put(path, packed(value)?).await
    }

    /// Returns false if the place is taken.
    pub async fn create_json(&self, path: String, value: &impl Serialize) -> Result<bool> {
        self.bucket.create(&path, self.sealed_to_send(path.clone(), packed(value)?).await?).await
    }

    async fn sealed_to_send(&self, path: String, content: Vec<u8>) -> io::Result<Vec<u8>> {
        self.requests.fetch_add(1, Ordering::Relaxed);
        let keys = Arc::clone(&self.keys);
        blocking(move || keys.seal(&path, &content)).await
    }
}

fn packed(value: &impl Serialize) -> io::Result<Vec<u8>> {
    zstd::encode_all(&serde_json::to_vec(value)?[..], 0)
}

fn unreachable(error: object_store::Error) -> Error {
    Error::refused(
        format!("the shared store cannot be used: {error}"),
        "Check the connection and the credentials. Nothing is lost, and the next sync goes on from here.",
    )
}
