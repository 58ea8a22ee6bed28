//! The secrets that let someone in. All come from files that only the folder's owner can read.

use std::{
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use cookie::Cookie;
use recall_config::{DataFolder, private};

const BASE_START: &str = "/s/";
const BASE_DIGITS: usize = 20;
const COOKIE_NAME_DIGITS: usize = 8;
const TOKEN_BYTES: usize = 24;
const MIN_TOKEN_CHARS: usize = 32;
const CODE_BYTES: usize = 16;
const CODE_LIFETIME: Duration = Duration::from_secs(120);

pub struct Access {
    folder: DataFolder,
    token: String,
}

impl Access {
    /// The token lasts, so links and cookies survive a restart. Deleting its file makes a new one.
    pub fn load(folder: &DataFolder) -> io::Result<Self> {
        let file = folder.join("token");
        if let Some(kept) = private::if_present(fs_err::read_to_string(&file))?
            && is_usable_token(kept.trim())
        {
            return Ok(Self { folder: folder.clone(), token: kept.trim().to_owned() });
        }

        let token = private::random_hex(TOKEN_BYTES)?;
        private::write(&file, token.as_bytes())?;
        Ok(Self { folder: folder.clone(), token })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn is_token(&self, given: &str) -> bool {
        same(given, &self.token)
    }

    /// Its value is not the token. Its name differs for each data folder, so that two servers do not share a cookie.
    pub fn cookie(&self) -> Cookie<'static> {
        Cookie::new(self.cookie_name(), self.derived("scoped cookie value"))
    }

    fn cookie_name(&self) -> String {
        format!("recall-{}", &self.derived("cookie name")[..COOKIE_NAME_DIGITS])
    }

    /// The only path for which a browser sends the cookie, to whichever port.
    pub fn base(&self) -> String {
        format!("{BASE_START}{}", &self.derived("cookie path")[..BASE_DIGITS])
    }

    fn derived(&self, purpose: &str) -> String {
        blake3::hash(format!("{purpose} {}", self.token).as_bytes()).to_hex().to_string()
    }

    pub fn is_cookie(&self, given: &Cookie<'_>) -> bool {
        let own = self.cookie();
        same(given.name(), own.name()) && same(given.value(), own.value())
    }

    /// A code stands in for the token in one link, for a short time.
    pub fn new_code(folder: &DataFolder) -> io::Result<String> {
        remove_stale_codes(folder)?;
        let code = private::random_hex(CODE_BYTES)?;
        private::open(&code_file(folder, &code))?;
        Ok(code)
    }

    /// True at most once for each code.
    pub fn redeem(&self, code: &str) -> bool {
        let file = code_file(&self.folder, code);
        is_fresh(&file) && fs_err::remove_file(file).is_ok()
    }
}

/// `path` without a base. Any base will do: under a wrong one the browser sends no cookie, and is asked to sign in.
pub fn without_base(path: &str) -> &str {
    let Some(digits_and_rest) = path.strip_prefix(BASE_START) else { return path };
    match digits_and_rest.get(BASE_DIGITS..) {
        Some(rest) if rest.is_empty() || rest.starts_with(['/', '?']) => rest,
        _ => path,
    }
}

fn is_usable_token(token: &str) -> bool {
    token.len() >= MIN_TOKEN_CHARS && token.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn remove_stale_codes(folder: &DataFolder) -> io::Result<()> {
    let Some(entries) = private::if_present(fs_err::read_dir(folder.state("codes")))? else { return Ok(()) };
    // An entry that cannot be read can wait: a stale code lets nobody in.
    for entry in entries.flatten() {
        if !is_fresh(&entry.path()) {
            private::remove(&entry.path())?;
        }
    }
    Ok(())
}

fn code_file(folder: &DataFolder, code: &str) -> PathBuf {
    folder.state("codes").join(blake3::hash(code.as_bytes()).to_hex().as_str())
}

fn is_fresh(code_file: &Path) -> bool {
    let made_at = code_file.metadata().and_then(|file| file.modified());
    made_at.is_ok_and(|made_at| made_at.elapsed().unwrap_or_default() < CODE_LIFETIME)
}

/// Hashes compare in constant time.
fn same(a: &str, b: &str) -> bool {
    blake3::hash(a.as_bytes()) == blake3::hash(b.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_works_once_and_the_cookie_is_not_the_token() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = DataFolder::new(scratch.path());
        let access = Access::load(&folder).unwrap();
        let code = Access::new_code(&folder).unwrap();

        assert!(!access.redeem("guess"));
        assert!(access.redeem(&code));
        assert!(!access.redeem(&code));

        assert!(!access.cookie().to_string().contains(access.token()));
        assert!(Access::load(&folder).unwrap().is_cookie(&access.cookie()));
    }
}
