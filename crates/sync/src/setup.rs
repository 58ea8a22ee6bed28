//! Joining a shared store, and what a machine keeps in `sync.json` in order to reach it again.

use std::{io, path::Path};

use recall_config::{DataFolder, Locations, private};
use recall_store::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{
    Keys, Remote, State,
    aws::Aws,
    bucket::Bucket,
    copies::Copies,
    founding::{ID, KEYS, is_an_id},
    keys::Locked,
    log::HEADS,
};

const FILE: &str = "sync.json";
const MIN_PASSPHRASE_CHARS: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub url: String,
    /// `None` for a folder.
    aws: Option<Aws>,
    keys: Keys,
}

/// A store that has been looked at, and not yet written to.
pub struct Joining {
    url: String,
    aws: Option<Aws>,
    /// `None` for a folder that does not exist yet.
    bucket: Option<Bucket>,
    found: Found,
}

enum Found {
    Nothing,
    /// With this machine's own, if it is a member already.
    WrappedKeys(Vec<u8>, Option<Keys>),
    /// The store has lost its keys, and this machine is a member that still has them.
    OwnStore(Keys),
}

impl Joining {
    pub async fn look(locations: &Locations, url: &str) -> Result<Self> {
        let url = match url.strip_prefix("file://").unwrap_or(url) {
            bucket if bucket.strip_prefix("s3://").is_some_and(|name| !name.is_empty()) => {
                bucket.trim_end_matches('/').to_owned()
            }
            other if other.is_empty() || other.contains("://") => {
                return Err(Error::refused(
                    format!("{url:?} is not a place to sync with"),
                    "Give s3://BUCKET/PREFIX, or a folder.",
                ));
            }
            folder => std::path::absolute(locations.expand(Path::new(folder)))?.display().to_string(),
        };
        let aws = url.starts_with("s3://").then(Aws::of_this_shell);
        if aws.is_none() && !Path::new(&url).exists() {
            return Ok(Self { url, aws, bucket: None, found: Found::Nothing });
        }
        let bucket = open(&url, aws.as_ref(), locations)?;
        let wrapped = bucket.get(KEYS).await?;
        let id = bucket.get(ID).await?;
        let lacks_keys = wrapped.as_ref().is_none_or(Vec::is_empty);
        let has_logs = lacks_keys && !bucket.list(HEADS).await?.is_empty();
        let is_own_store = |member: &Membership| match &id {
            Some(id) if is_an_id(id) => *id == member.keys.store_id().as_bytes(),
            // Nothing says whose store it is, and nothing in it can be lost.
            Some(_) => member.url == url && lacks_keys && !has_logs,
            None => false,
        };
        let member = Membership::load(&locations.data).ok().flatten().filter(is_own_store);
        let own_keys = member.map(|member| member.keys).filter(Keys::can_read);
        let found = match (wrapped, own_keys) {
            (Some(wrapped), own) if own.as_ref().is_none_or(|keys| keys.could_be_in(&wrapped)) => {
                Found::WrappedKeys(wrapped, own)
            }
            (_, Some(keys)) => Found::OwnStore(keys),
            _ if id.is_some() || has_logs => {
                return Err(Error::refused(
                    format!("{url} holds a store, but not its {KEYS}"),
                    "Wait until the folder has been copied, or choose an empty place. If the file is lost, `recall sync` on a member puts it back.",
                ));
            }
            _ => Found::Nothing,
        };
        Ok(Self { url, aws, bucket: Some(bucket), found })
    }

    /// Whether this starts a new store.
    pub fn is_first(&self) -> bool {
        matches!(self.found, Found::Nothing)
    }

    /// Whether the passphrase is being chosen, as opposed to checked.
    pub fn chooses_passphrase(&self) -> bool {
        !matches!(self.found, Found::WrappedKeys(..))
    }

    /// Whether only a shell with fresh credentials will be able to sync.
    pub fn has_temporary_credentials(&self) -> bool {
        self.aws.as_ref().is_some_and(|aws| aws.credentials_are_temporary)
    }

    pub async fn with_passphrase(mut self, folder: &DataFolder, passphrase: &str) -> Result<()> {
        if self.chooses_passphrase() && passphrase.chars().count() < MIN_PASSPHRASE_CHARS {
            return Err(Error::refused(
                format!("a passphrase needs {MIN_PASSPHRASE_CHARS} characters or more"),
                "It is all that guards the store. Four random words do well.",
            ));
        }
        let bucket = match self.bucket.take() {
            Some(bucket) => bucket,
            None => {
                private::create_folder(self.url.as_ref())?;
                Bucket::folder(&self.url)?
            }
        };
        let (keys, wrapped) = match &self.found {
            Found::WrappedKeys(wrapped, own) => match (Keys::unwrap(wrapped, passphrase), own) {
                (Ok(keys), _) => (keys, wrapped.clone()),
                (Err(Locked::Damaged), Some(own)) => wrap_anew(&bucket, own, passphrase).await?,
                (Err(cause), _) => return Err(self.refusal(cause)),
            },
            Found::OwnStore(own) => wrap_anew(&bucket, own, passphrase).await?,
            Found::Nothing => found_store(&bucket, passphrase).await?,
        };
        let id = keys.store_id().into_bytes();
        if bucket.get(ID).await?.as_ref() != Some(&id) {
            bucket.put(ID, id).await?;
        }
        self.join(folder, keys)?;
        Ok(Copies::of(folder).keep_proven_keys(&wrapped)?)
    }

    fn refusal(&self, cause: Locked) -> Error {
        match cause {
            Locked::WrongPassphrase => Error::refused(
                "that passphrase does not open the store",
                "Use the one that the first machine chose. Nothing was written.",
            ),
            Locked::Damaged => Error::refused(
                format!("{KEYS} in {} is damaged or half copied", self.url),
                "Wait until the folder has been copied, or run this same command on a member. Nothing was written.",
            ),
        }
    }

    pub async fn with_push_key(self, folder: &DataFolder, invitation: &str) -> Result<()> {
        let keys = Keys::invited(invitation)?;
        let found = if let Some(bucket) = &self.bucket { bucket.get(ID).await? } else { None };
        if found != Some(keys.store_id().into_bytes()) {
            return Err(Error::refused(
                format!("that push key is not for {}", self.url),
                "Check the URL, and run `recall sync push-key` on a member of that store.",
            ));
        }
        self.join(folder, keys)
    }

    fn join(&self, folder: &DataFolder, keys: Keys) -> Result<()> {
        let is_same = Membership::load(folder)
            .ok()
            .flatten()
            .is_some_and(|old| old.keys.store_id() == keys.store_id() && old.keys.author() == keys.author());
        if !is_same {
            State::discard(folder)?;
        }
        let json = serde_json::to_vec_pretty(&Membership { url: self.url.clone(), aws: self.aws.clone(), keys })
            .map_err(io::Error::from)?;
        Ok(private::write(&folder.join(FILE), &json)?)
    }
}

impl Membership {
    pub fn load(folder: &DataFolder) -> Result<Option<Self>> {
        let damaged = |cause| {
            Error::refused(
                format!("{} is damaged: {cause}", folder.join(FILE).display()),
                "Run `recall sync init` again.",
            )
        };
        private::if_present(fs_err::read(folder.join(FILE)))?
            .map(|json| serde_json::from_slice(&json).map_err(damaged))
            .transpose()
    }

    /// Stops syncing. The history here and the shared store both stay.
    pub fn leave(folder: &DataFolder) -> io::Result<()> {
        private::remove(&folder.join(FILE))?;
        State::discard(folder)
    }

    pub fn is_push_only(&self) -> bool {
        !self.keys.can_read()
    }

    pub fn push_key(&self) -> String {
        self.keys.invitation()
    }

    pub(crate) fn remote(&self, locations: &Locations) -> Result<Remote> {
        Ok(Remote::new(open(&self.url, self.aws.as_ref(), locations)?, self.keys.clone()))
    }
}

async fn wrap_anew(bucket: &Bucket, keys: &Keys, passphrase: &str) -> Result<(Keys, Vec<u8>)> {
    let wrapped = keys.wrap(passphrase)?;
    bucket.put(KEYS, wrapped.clone()).await?;
    Ok((keys.clone(), wrapped))
}

/// Returns the new keys, and their wrapped form.
async fn found_store(bucket: &Bucket, passphrase: &str) -> Result<(Keys, Vec<u8>)> {
    let keys = Keys::generate()?;
    let wrapped = keys.wrap(passphrase)?;
    if bucket.create(KEYS, wrapped.clone()).await?.is_none() {
        return Err(Error::refused(
            "another machine has just set this store up",
            "Run the same command again to join it.",
        ));
    }
    Ok((keys, wrapped))
}

fn open(url: &str, aws: Option<&Aws>, locations: &Locations) -> Result<Bucket> {
    match url.strip_prefix("s3://").zip(aws) {
        Some((place, aws)) => Bucket::s3(place, &aws.settings(&locations.home)?),
        None if !Path::new(url).is_dir() => Err(Error::refused(
            format!("{url} is not a folder, or is not mounted"),
            "Nothing is lost, and the next sync goes on from here.",
        )),
        None => Bucket::folder(url),
    }
}
