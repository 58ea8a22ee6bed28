//! The secrets that let someone in. All come from files that only the folder's owner can read.

use std::{io, path::PathBuf, time::Duration};

use recall_config::{DataFolder, private};

const BASE_START: &str = "/s/";
const BASE_DIGITS: usize = 20;
const CODE_LIFETIME: Duration = Duration::from_secs(120);

pub struct Access {
    folder: DataFolder,
    token: String,
}

impl Access {
    /// The token lasts, so links and cookies survive a restart. Deleting its file makes a new one.
    pub fn load(folder: &DataFolder) -> io::Result<Self> {
        let kept =
            private::if_present(fs_err::read_to_string(folder.join("token")))?.map(|token| token.trim().to_owned());
        if let Some(token) =
            kept.filter(|token| token.len() >= 32 && token.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        {
            return Ok(Self { folder: folder.clone(), token });
        }
        let token = private::random_hex(24)?;
        private::write(&folder.join("token"), token.as_bytes())?;
        Ok(Self { folder: folder.clone(), token })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn is_token(&self, given: &str) -> bool {
        same(given, &self.token)
    }

    /// It is not the token, and its name is this folder's own.
    pub fn cookie(&self) -> String {
        format!("{}={}", self.cookie_name(), self.derived("scoped cookie value"))
    }

    fn cookie_name(&self) -> String {
        format!("recall-{}", &self.derived("cookie name")[..8])
    }

    /// The only path for which a browser sends the cookie, to whichever port.
    pub fn base(&self) -> String {
        format!("{BASE_START}{}", &self.derived("cookie path")[..BASE_DIGITS])
    }

    fn derived(&self, purpose: &str) -> String {
        blake3::hash(format!("{purpose} {}", self.token).as_bytes()).to_hex().to_string()
    }

    pub fn is_cookie(&self, given: &str) -> bool {
        same(given, &self.cookie())
    }

    pub fn new_code(folder: &DataFolder) -> io::Result<String> {
        for old in private::if_present(fs_err::read_dir(folder.state("codes")))?.into_iter().flatten().flatten() {
            if !is_fresh(&old.path()) {
                private::remove(&old.path())?;
            }
        }
        let code = private::random_hex(16)?;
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
    let rest = path.strip_prefix(BASE_START).and_then(|rest| rest.get(BASE_DIGITS..));
    rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])).unwrap_or(path)
}

fn code_file(folder: &DataFolder, code: &str) -> PathBuf {
    folder.state("codes").join(blake3::hash(code.as_bytes()).to_hex().as_str())
}

fn is_fresh(code_file: &std::path::Path) -> bool {
    code_file
        .metadata()
        .and_then(|file| file.modified())
        .is_ok_and(|made| made.elapsed().unwrap_or_default() < CODE_LIFETIME)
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
        let (access, code) = (Access::load(&folder).unwrap(), Access::new_code(&folder).unwrap());
        assert_eq!([access.redeem("guess"), access.redeem(&code), access.redeem(&code)], [false, true, false]);
        assert!(!access.cookie().contains(access.token()));
        assert!(Access::load(&folder).unwrap().is_cookie(&access.cookie()));
    }
}
