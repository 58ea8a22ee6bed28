//! The shared store as a machine with keys sees it.

use std::{
    collections::BTreeMap,
    io,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use recall_store::Result;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    blocking,
    bucket::{Bucket, Listing, Stamp, Stamped},
    keys::{Author, Keys},
    log::data_path,
};

const MAX_JSON_BYTES: u64 = 2 << 30;
/// A bucket lists this many objects to a request.
const LISTING_PAGE: u64 = 1000;

pub struct Remote {
    pub bucket: Bucket,
    pub keys: Arc<Keys>,
    pub requests: AtomicU64,
    /// Counts data objects only.
    pub bytes_received: AtomicU64,
    /// By name, the data objects that were just read or written. `None` for one that could not be read.
    touched: Mutex<BTreeMap<String, Option<Stamp>>>,
}

/// What is wrong with an object.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub path: String,
    pub cause: &'static str,
}

/// An object's content, or why it was skipped. An error around this means that the store cannot be reached.
pub type Fetched<T> = std::result::Result<T, Flaw>;

impl Flaw {
    pub const MISSING: &str = "is missing, or has not arrived yet";
    pub const DAMAGED: &str = "is damaged, half copied or tampered with";

    pub fn new(path: &str, cause: &'static str) -> Self {
        Self { path: path.to_owned(), cause }
    }
}

impl std::fmt::Display for Flaw {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {}", self.path, self.cause)
    }
}

impl Remote {
    pub fn new(bucket: Bucket, keys: Keys) -> Self {
        Self { bucket, keys: Arc::new(keys), requests: 0.into(), bytes_received: 0.into(), touched: Mutex::default() }
    }

    pub async fn list(&self, prefix: &str) -> Result<Listing> {
        self.count_request();
        let listing = self.bucket.list(prefix).await?;
        self.requests.fetch_add(listing.len() as u64 / LISTING_PAGE, Ordering::Relaxed);
        Ok(listing)
    }

    /// For the two objects that are not sealed.
    pub async fn get_plain(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.count_request();
        self.bucket.get(path).await
    }

    pub async fn put_plain(&self, path: &str, bytes: Vec<u8>) -> Result<Stamp> {
        self.count_request();
        self.bucket.put(path, bytes).await
    }

    pub async fn get_json<T: DeserializeOwned>(&self, author: Author, path: &str) -> Result<Fetched<Stamped<T>>> {
        let fetched = self.get(author, path).await?;
        Ok(fetched.and_then(|packed| {
            let content = parse_object(&packed.content, path)?;
            Ok(Stamped { content, stamp: packed.stamp })
        }))
    }

    pub async fn put_json(&self, path: &str, value: &impl Serialize) -> Result<Stamp> {
        let sealed = self.seal(path, pack_json(value)?).await?;
        self.put_plain(path, sealed).await
    }

    /// `None` if the place is taken.
    pub async fn create_json(&self, path: &str, value: &impl Serialize) -> Result<Option<Stamp>> {
        self.count_request();
        let sealed = self.seal(path, pack_json(value)?).await?;
        self.bucket.create(path, sealed).await
    }

    pub async fn get_data(&self, author: Author, name: &str) -> Result<Fetched<Vec<u8>>> {
        match self.get(author, &data_path(name)).await? {
            Ok(Stamped { content, stamp }) => {
                self.bytes_received.fetch_add(stamp.size, Ordering::Relaxed);
                self.touched().insert(name.to_owned(), Some(stamp));
                Ok(Ok(content))
            }
            Err(flaw) => {
                self.touched().insert(name.to_owned(), None);
                Ok(Err(flaw))
            }
        }
    }

    /// Returns the object's size.
    pub async fn put_data(&self, name: &str, content: Vec<u8>) -> Result<u64> {
        let path = data_path(name);
        let sealed = self.seal(&path, content).await?;
        let stamp = self.put_plain(&path, sealed).await?;

        let size = stamp.size;
        self.touched().insert(name.to_owned(), Some(stamp));
        Ok(size)
    }

    pub fn take_touched(&self) -> BTreeMap<String, Option<Stamp>> {
        std::mem::take(&mut self.touched())
    }

    async fn get(&self, author: Author, path: &str) -> Result<Fetched<Stamped<Vec<u8>>>> {
        self.count_request();
        let Some(Stamped { content: sealed, stamp }) = self.bucket.get_stamped(path).await? else {
            return Ok(Err(Flaw::new(path, Flaw::MISSING)));
        };

        let keys = Arc::clone(&self.keys);
        let place = path.to_owned();
        let opened = blocking(move || Ok(keys.open(author, &place, &sealed))).await?;
        match opened {
            Some(content) => Ok(Ok(Stamped { content, stamp })),
            None => Ok(Err(Flaw::new(path, Flaw::DAMAGED))),
        }
    }

    async fn seal(&self, path: &str, content: Vec<u8>) -> io::Result<Vec<u8>> {
        let keys = Arc::clone(&self.keys);
        let path = path.to_owned();
        blocking(move || keys.seal(&path, &content)).await
    }

    fn count_request(&self) {
        self.requests.fetch_add(1, Ordering::Relaxed);
    }

    fn touched(&self) -> MutexGuard<'_, BTreeMap<String, Option<Stamp>>> {
        self.touched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn pack_json(value: &impl Serialize) -> io::Result<Vec<u8>> {
    zstd::encode_all(&serde_json::to_vec(value)?[..], 0)
}

pub fn unpack_json<T: DeserializeOwned>(packed: &[u8]) -> Option<T> {
    let json = io::Read::take(zstd::Decoder::new(packed).ok()?, MAX_JSON_BYTES);
    serde_json::from_reader(io::BufReader::new(json)).ok()
}

pub fn parse_object<T: DeserializeOwned>(packed: &[u8], path: &str) -> Fetched<T> {
    unpack_json(packed).ok_or_else(|| Flaw::new(path, "is not understood; upgrade Recall"))
}
