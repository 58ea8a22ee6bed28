//! Joining a shared store, or starting a new one.

use std::path::Path;

use recall_config::{DataFolder, Locations, private};
use recall_store::{Error, Result};

use crate::{
    Keys, State,
    aws::Aws,
    bucket::Bucket,
    copies::Copies,
    founding::{ID, KEYS, is_an_id},
    keys::Locked,
    log::HEADS,
    membership::{Membership, open_bucket},
};

const MIN_PASSPHRASE_CHARS: usize = 12;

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
    WrappedKeys {
        wrapped: Vec<u8>,
        /// This machine's keys, if it is a member already.
        own: Option<Keys>,
    },
    /// The store has lost its keys, and this machine is a member that still has them.
    OwnStore(Keys),
}

/// A store's keys, and the same keys under the passphrase.
struct Unlocked {
    keys: Keys,
    wrapped: Vec<u8>,
}

impl Joining {
    pub async fn look(locations: &Locations, url: &str) -> Result<Self> {
        let url = normal_url(locations, url)?;
        let aws = url.starts_with("s3://").then(Aws::of_this_shell);
        if aws.is_none() && !Path::new(&url).exists() {
            return Ok(Self { url, aws, bucket: None, found: Found::Nothing });
        }

        let bucket = open_bucket(&url, aws.as_ref(), locations)?;
        let found = look_inside(&bucket, &url, &locations.data).await?;
        Ok(Self { url, aws, bucket: Some(bucket), found })
    }

    /// Whether this starts a new store.
    pub fn is_first(&self) -> bool {
        matches!(self.found, Found::Nothing)
    }

    /// Whether the passphrase is being chosen, as opposed to checked.
    pub fn chooses_passphrase(&self) -> bool {
        !matches!(self.found, Found::WrappedKeys { .. })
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
        let Unlocked { keys, wrapped } = self.unlock(&bucket, passphrase).await?;

        let id = keys.store_id().into_bytes();
        if bucket.get(ID).await?.as_ref() != Some(&id) {
            bucket.put(ID, id).await?;
        }
        self.join(folder, keys)?;
        Ok(Copies::of(folder).keep_proven_keys(&wrapped)?)
    }

    /// Opens the store's keys, or writes them if the store has none that are sound.
    async fn unlock(&self, bucket: &Bucket, passphrase: &str) -> Result<Unlocked> {
        match &self.found {
            Found::Nothing => start_store(bucket, passphrase).await,
            Found::OwnStore(own) => wrap_anew(bucket, own, passphrase).await,
            Found::WrappedKeys { wrapped, own } => match Keys::unwrap(wrapped, passphrase) {
                Ok(keys) => Ok(Unlocked { keys, wrapped: wrapped.clone() }),
                Err(cause) => match own {
                    Some(own) if cause == Locked::Damaged => wrap_anew(bucket, own, passphrase).await,
                    _ => Err(self.refusal(cause)),
                },
            },
        }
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
        let stored_id = match &self.bucket {
            Some(bucket) => bucket.get(ID).await?,
            None => None,
        };
        if stored_id != Some(keys.store_id().into_bytes()) {
            return Err(Error::refused(
                format!("that push key is not for {}", self.url),
                "Check the URL, and run `recall sync push-key` on a member of that store.",
            ));
        }
        self.join(folder, keys)
    }

    fn join(&self, folder: &DataFolder, keys: Keys) -> Result<()> {
        let is_same = earlier_membership(folder)
            .is_some_and(|old| old.keys.store_id() == keys.store_id() && old.keys.author() == keys.author());
        if !is_same {
            State::discard(folder)?;
        }

        let membership = Membership { url: self.url.clone(), aws: self.aws.clone(), keys };
        Ok(membership.save(folder)?)
    }
}

/// A bucket without a slash at its end, or a folder's absolute path.
fn normal_url(locations: &Locations, url: &str) -> Result<String> {
    let place = url.strip_prefix("file://").unwrap_or(url);
    if place.strip_prefix("s3://").is_some_and(|name| !name.is_empty()) {
        return Ok(place.trim_end_matches('/').to_owned());
    }
    if place.is_empty() || place.contains("://") {
        return Err(Error::refused(
            format!("{url:?} is not a place to sync with"),
            "Give s3://BUCKET/PREFIX, or a folder.",
        ));
    }
    let folder = std::path::absolute(locations.expand(Path::new(place)))?;
    Ok(folder.display().to_string())
}

async fn look_inside(bucket: &Bucket, url: &str, folder: &DataFolder) -> Result<Found> {
    let wrapped = bucket.get(KEYS).await?;
    let id = bucket.get(ID).await?;
    let lacks_keys = wrapped.as_ref().is_none_or(Vec::is_empty);
    let has_logs_without_keys = lacks_keys && !bucket.list(HEADS).await?.is_empty();

    let is_own_store = |member: &Membership| match &id {
        Some(id) if is_an_id(id) => *id == member.keys.store_id().as_bytes(),
        // Nothing says whose store it is, and nothing in it can be lost.
        Some(_) => member.url == url && lacks_keys && !has_logs_without_keys,
        None => false,
    };
    let member = earlier_membership(folder).filter(is_own_store);
    let own = member.map(|member| member.keys).filter(Keys::can_read);

    if let Some(wrapped) = wrapped
        && own.as_ref().is_none_or(|keys| keys.could_be_in(&wrapped))
    {
        return Ok(Found::WrappedKeys { wrapped, own });
    }
    if let Some(keys) = own {
        return Ok(Found::OwnStore(keys));
    }
    if id.is_some() || has_logs_without_keys {
        return Err(Error::refused(
            format!("{url} holds a store, but not its {KEYS}"),
            "Wait until the folder has been copied, or choose an empty place. If the file is lost, `recall sync` on a \
             member puts it back.",
        ));
    }
    Ok(Found::Nothing)
}

/// A damaged one counts as none, since joining again is how it is mended.
fn earlier_membership(folder: &DataFolder) -> Option<Membership> {
    Membership::load(folder).ok().flatten()
}

async fn wrap_anew(bucket: &Bucket, keys: &Keys, passphrase: &str) -> Result<Unlocked> {
    let wrapped = keys.wrap(passphrase)?;
    bucket.put(KEYS, wrapped.clone()).await?;
    Ok(Unlocked { keys: keys.clone(), wrapped })
}

async fn start_store(bucket: &Bucket, passphrase: &str) -> Result<Unlocked> {
    let keys = Keys::generate()?;
    let wrapped = keys.wrap(passphrase)?;
    if bucket.create(KEYS, wrapped.clone()).await?.is_none() {
        return Err(Error::refused(
            "another machine has just set this store up",
            "Run the same command again to join it.",
        ));
    }
    Ok(Unlocked { keys, wrapped })
}
