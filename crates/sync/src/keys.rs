//! The store's keys, and the sealed form of an object: `RCS1`, a MAC, then the content encrypted with age.
//!
//! age keeps an object secret. It does not say who wrote one, so each also carries a MAC.

use std::io;

use age::{
    DecryptError, pq,
    secrecy::{ExposeSecret, SecretString},
};
use recall_config::private;
use recall_store::{Error, Result};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

const MAGIC: &[u8] = b"RCS1";
const SECRET_BYTES: usize = 32;
const INVITATION: &str = "recall-push-";
/// scrypt with 256 MiB: about a second here, and slow for whoever has the store and guesses.
const WORK_FACTOR: u8 = 18;
const MAX_WORK_FACTOR: u8 = 20;
/// Takes no time, and is written with as many digits as the real one.
const TRIAL_WORK_FACTOR: u8 = 10;
const WRAPPED_START: &[u8] = b"age-encryption.org/v1\n-> scrypt ";

#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    recipient: String,
    /// Good for transcripts alone.
    push_secret: String,
    /// A push-only machine has neither.
    identity: Option<String>,
    secret: Option<String>,
}

/// Whose key vouches for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    Member,
    PushOnly,
}

/// Why wrapped keys did not open.
#[derive(Debug, PartialEq, Eq)]
pub enum Locked {
    WrongPassphrase,
    Damaged,
}

impl Keys {
    pub fn generate() -> io::Result<Self> {
        let identity = pq::Identity::generate();
        Ok(Self {
            recipient: identity.to_public().to_string(),
            push_secret: private::random_hex(SECRET_BYTES)?,
            identity: Some(identity.to_string().expose_secret().to_owned()),
            secret: Some(private::random_hex(SECRET_BYTES)?),
        })
    }

    pub fn wrap(&self, passphrase: &str) -> io::Result<Vec<u8>> {
        self.wrap_with(&passphrase.nfc().collect::<String>(), WORK_FACTOR)
    }

    fn wrap_with(&self, passphrase: &str, work_factor: u8) -> io::Result<Vec<u8>> {
        let mut recipient = age::scrypt::Recipient::new(SecretString::from(passphrase));
        recipient.set_work_factor(work_factor);
        age::encrypt(&recipient, &serde_json::to_vec(self)?).map_err(io::Error::other)
    }

    /// Tries each Unicode form of the passphrase. Keyboards differ in how they spell an accent or a Korean syllable,
    /// and the first release did not normalise it.
    pub fn unwrap(wrapped: &[u8], passphrase: &str) -> std::result::Result<Self, Locked> {
        let mut spellings: Vec<String> =
            vec![passphrase.nfc().collect(), passphrase.to_owned(), passphrase.nfd().collect()];
        spellings.dedup();

        for spelling in spellings {
            let mut identity = age::scrypt::Identity::new(SecretString::from(spelling));
            identity.set_max_work_factor(MAX_WORK_FACTOR);
            match age::decrypt(&identity, wrapped) {
                Ok(json) => return serde_json::from_slice(&json).map_err(|_| Locked::Damaged),
                Err(DecryptError::DecryptionFailed) => {}
                Err(_) => return Err(Locked::Damaged),
            }
        }
        Err(Locked::WrongPassphrase)
    }

    /// Whether `wrapped` has the form and the length of these keys under some passphrase.
    pub fn could_be_in(&self, wrapped: &[u8]) -> bool {
        if !wrapped.starts_with(WRAPPED_START) {
            return false;
        }
        self.wrap_with("trial", TRIAL_WORK_FACTOR).is_ok_and(|trial| trial.len() == wrapped.len())
    }

    /// What a push-only machine is given.
    pub fn invitation(&self) -> String {
        format!("{INVITATION}{}-{}", self.recipient, self.push_secret)
    }

    pub fn invited(invitation: &str) -> Result<Self> {
        let not_a_key = || {
            Error::refused(
                "that is not a push key",
                "Run `recall sync push-key` on a machine that syncs, and copy all of it.",
            )
        };
        let parts = invitation.trim().strip_prefix(INVITATION).ok_or_else(not_a_key)?;
        let (recipient, push_secret) = parts.split_once('-').ok_or_else(not_a_key)?;
        if recipient.parse::<pq::Recipient>().is_err() {
            return Err(not_a_key());
        }
        Ok(Self { recipient: recipient.to_owned(), push_secret: push_secret.to_owned(), identity: None, secret: None })
    }

    pub fn can_read(&self) -> bool {
        self.identity.is_some()
    }

    pub fn author(&self) -> Author {
        if self.can_read() { Author::Member } else { Author::PushOnly }
    }

    /// Tells this store from any other, and nothing else.
    pub fn store_id(&self) -> String {
        self.hasher(Author::PushOnly, "store").update(self.recipient.as_bytes()).finalize().to_hex().to_string()
    }

    /// Gives an object its name, from its content.
    pub fn namer(&self, author: Author) -> blake3::Hasher {
        self.hasher(author, "name")
    }

    pub fn seal(&self, path: &str, content: &[u8]) -> io::Result<Vec<u8>> {
        let recipient: pq::Recipient = self.recipient.parse().map_err(io::Error::other)?;
        let encrypted = age::encrypt(&recipient, content).map_err(io::Error::other)?;
        let mac = self.mac(self.author(), path, &encrypted);
        Ok([MAGIC, mac.as_bytes(), &encrypted].concat())
    }

    /// `None` unless it is what `author`, or a full member, put at this very path.
    pub fn open(&self, author: Author, path: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (mac, encrypted) = sealed.strip_prefix(MAGIC)?.split_first_chunk::<32>()?;
        // Hashes compare in constant time.
        let is_written_by = |author: Author| self.mac(author, path, encrypted) == *mac;
        if !is_written_by(author) && !is_written_by(Author::Member) {
            return None;
        }

        let identity: pq::Identity = self.identity.as_ref()?.parse().ok()?;
        age::decrypt(&identity, encrypted).ok()
    }

    fn mac(&self, author: Author, path: &str, encrypted: &[u8]) -> blake3::Hash {
        self.hasher(author, "mac").update(path.as_bytes()).update(b"\0").update(encrypted).finalize()
    }

    fn hasher(&self, author: Author, purpose: &str) -> blake3::Hasher {
        let secret = match &self.secret {
            Some(secret) if author == Author::Member => secret,
            _ => &self.push_secret,
        };
        let key = blake3::derive_key(&format!("recall sync 1 {purpose}"), secret.as_bytes());
        blake3::Hasher::new_keyed(&key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passphrase_works_in_either_unicode_form() {
        let keys = Keys::generate().unwrap();
        let forms: [String; 2] = ["café 비밀번호".nfc().collect(), "café 비밀번호".nfd().collect()];
        for chosen in &forms {
            let wrapped = keys.wrap_with(chosen, TRIAL_WORK_FACTOR).unwrap();
            for typed in &forms {
                assert_eq!(Keys::unwrap(&wrapped, typed).unwrap().store_id(), keys.store_id());
            }
        }
    }

    #[test]
    fn keys_that_are_cut_short_are_damaged_and_the_passphrase_is_not_blamed() {
        let keys = Keys::generate().unwrap();
        let wrapped = keys.wrap_with("right", TRIAL_WORK_FACTOR).unwrap();
        assert!(keys.could_be_in(&wrapped));
        assert_eq!(Keys::unwrap(&wrapped, "wrong").err(), Some(Locked::WrongPassphrase));
        for length in (0..wrapped.len()).step_by(37) {
            assert_eq!(Keys::unwrap(&wrapped[..length], "right").err(), Some(Locked::Damaged), "{length}");
            assert!(!keys.could_be_in(&wrapped[..length]));
        }
    }

    #[test]
    fn a_push_key_reads_nothing_and_cannot_pass_for_a_member() {
        let member = Keys::generate().unwrap();
        let container = Keys::invited(&member.invitation()).unwrap();
        let sealed = container.seal("data/a", b"words").unwrap();
        assert_eq!(member.open(Author::PushOnly, "data/a", &sealed).unwrap(), b"words");
        assert_eq!(member.open(Author::Member, "data/a", &sealed), None);
        assert_eq!(member.open(Author::PushOnly, "data/b", &sealed), None);
        assert_eq!(container.open(Author::PushOnly, "data/a", &sealed), None);
    }
}
