//! Which git repository a folder belongs to, read from git's own files.
//!
//! `gix-discover` would need the folder to exist and the repository to be sound. A session's folder is often neither.

use std::{
    io,
    path::{Path, PathBuf},
};

use recall_agents::Worktrees;
use recall_config::private;

/// Where people and their tools put worktrees inside a repository. Agents have places of their own.
const WORKTREE_PLACE: &str = "/.worktrees/";
const WORKTREES: &str = "worktrees";

/// The top of a checkout or a worktree, and the repository's main folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    pub top: PathBuf,
    pub main: PathBuf,
}

/// The checkout that `folder` is in. A look that was denied is an error, since it is no answer.
pub fn checkout_of(folder: &Path, home: &Path) -> io::Result<Option<Checkout>> {
    // A home folder kept under git would otherwise swallow every project in it.
    let is_below_home = |parent: &&Path| parent.is_absolute() && *parent != home && parent.parent().is_some();
    for top in folder.ancestors().take_while(is_below_home) {
        match top.join(".git").metadata() {
            Ok(_) => return Ok(Some(Checkout { top: top.to_owned(), main: main_folder(top)? })),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
            Err(_) => {}
        }
    }
    Ok(None)
}

/// The repository that `folder` is in, its worktrees included, as far as that can be told.
pub fn project_of(folder: &Path, home: &Path) -> Option<PathBuf> {
    if let Ok(Some(checkout)) = checkout_of(folder, home) {
        return Some(checkout.main);
    }
    owner_of_worktree(folder.to_str()?).map(PathBuf::from)
}

/// The repository whose worktree `folder` is in, by its path alone.
pub fn owner_of_worktree(folder: &str) -> Option<&str> {
    let with_slashes = folder.replace('\\', "/");
    let by_agent = recall_agents::split_worktree(&with_slashes).map(|worktree| worktree.repository.len());
    let by_person = with_slashes.find(WORKTREE_PLACE);
    let end = [by_agent, by_person].into_iter().flatten().min()?;
    Some(&folder[..end])
}

/// A folder that lies where tools put the worktrees of a repository, away from that repository.
#[derive(Debug, PartialEq)]
pub struct LooseWorktree {
    /// The names that its repository may have.
    pub names: Vec<String>,
    /// Set if the place is an agent's, and so surely holds worktrees: one path for all of that repository's.
    pub shared_path: Option<String>,
}

impl LooseWorktree {
    /// Knows `AGENT/worktrees/ID/NAME`, `worktrees/NAME/…`, `NAME/worktrees/…` and `NAME.worktrees/…`.
    pub fn at(folder: &str) -> Option<Self> {
        let parts: Vec<&str> = folder.split(['/', '\\']).collect();
        let position = parts.iter().position(|part| part.ends_with(WORKTREES))?;
        let above = &parts[..position];
        let below = &parts[position + 1..];
        let parent = *above.last()?;

        if let Some(name) = parts[position].strip_suffix(WORKTREES)?.strip_suffix(['.', '-', '_']) {
            return (!below.is_empty()).then(|| Self { names: vec![name.to_owned()], shared_path: None });
        }
        let is_by_id = matches!(recall_agents::worktrees_under(parent), Some(Worktrees::ById { .. }));
        match *below {
            [_id, name, ..] if is_by_id => {
                let shared_path = format!("{}/{WORKTREES}/{name}", above.join("/"));
                Some(Self { names: vec![name.to_owned()], shared_path: Some(shared_path) })
            }
            [] => None,
            [_branch] => Some(Self { names: vec![parent.to_owned()], shared_path: None }),
            [name, ..] => Some(Self { names: vec![name.to_owned(), parent.to_owned()], shared_path: None }),
        }
    }
}

/// The worktrees that a repository has now. None, if it is no repository.
pub fn worktrees_of(repository: &Path) -> Vec<PathBuf> {
    let Ok(common) = common_folder(repository) else { return Vec::new() };
    let records = private::list(&common.join("worktrees")).unwrap_or_default();
    records.iter().filter_map(|record| worktree_in(record)).collect()
}

/// Git's record of a worktree points to the `.git` file at its top.
fn worktree_in(record: &Path) -> Option<PathBuf> {
    let pointer = fs_err::read_to_string(record.join("gitdir")).ok()?;
    let git_file = record.join(pointer.trim());
    git_file.parent().map(Path::to_owned)
}

/// Where a repository came from, as `host/owner/name` whatever the protocol, and without credentials.
pub fn remote_of(repository: &Path) -> Option<String> {
    let common = common_folder(repository).ok()?;
    let config = fs_err::read_to_string(common.join("config")).ok()?;
    plain_address(remote_url(&config)?)
}

/// That of `origin`, or else of the first remote.
fn remote_url(config: &str) -> Option<&str> {
    let start = config.find("[remote \"origin\"]").or_else(|| config.find("[remote "))?;
    let after_heading = config[start..].lines().skip(1).map(str::trim);
    let section = after_heading.take_while(|line| !line.starts_with('['));
    for (key, value) in section.filter_map(|line| line.split_once('=')) {
        if key.trim() == "url" {
            return Some(value.trim().trim_matches('"'));
        }
    }
    None
}

/// `url` is `scheme://server/path`, `server:path` or `/path`, and `server` is `user@host:port` or a part of that.
pub fn plain_address(url: &str) -> Option<String> {
    let (server, path) = if let Some((_scheme, rest)) = url.split_once("://") {
        rest.split_once('/')?
    } else if let Some(server_and_path) = url.split_once(':') {
        server_and_path
    } else {
        ("", url.strip_prefix('/')?)
    };
    let host_and_port = server.rsplit('@').next()?;
    let host = host_and_port.split(':').next()?;
    let path = path.trim_matches('/').trim_end_matches(".git");
    Some(format!("{host}/{path}").to_lowercase())
}

/// Where git keeps what all the worktrees of the checkout at `top` share.
fn common_folder(top: &Path) -> io::Result<PathBuf> {
    let git = top.join(".git");
    if !git.is_file() {
        // A bare repository is its own.
        return Ok(if git.exists() { git } else { top.to_owned() });
    }
    let pointer = fs_err::read_to_string(&git)?;
    let own = top.join(pointer.trim().trim_start_matches("gitdir:").trim());
    let own = dunce::canonicalize(&own).unwrap_or(own);
    let shared = own.parent().filter(|parent| parent.ends_with("worktrees")).and_then(Path::parent);
    Ok(shared.unwrap_or(&own).to_owned())
}

fn main_folder(top: &Path) -> io::Result<PathBuf> {
    let common = common_folder(top)?;
    let name = common.file_name().unwrap_or_default().to_string_lossy();
    let is_submodule = common.iter().any(|part| part == ".git") && name != ".git";
    if is_submodule {
        return Ok(top.to_owned());
    }
    // `.git`, or a bare repository that is hidden in the project's folder, such as `.bare`.
    if name.starts_with('.')
        && let Some(project) = common.parent()
    {
        return Ok(project.to_owned());
    }
    let is_bare_with_worktrees = common.join("worktrees").is_dir();
    Ok(if is_bare_with_worktrees { common } else { top.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_remote_has_one_name_however_it_is_reached() {
        let scratch = tempfile::tempdir().unwrap();
        std::fs::create_dir(scratch.path().join(".git")).unwrap();
        for url in
            ["git@git.test:Team/shop.git", "https://me:pw@git.test/team/shop/", "ssh://git@git.test:22/team/shop"]
        {
            let config = format!("[remote \"fork\"]\n\turl = x:y\n[remote \"origin\"]\n\turl = {url}\n");
            std::fs::write(scratch.path().join(".git/config"), config).unwrap();
            assert_eq!(remote_of(scratch.path()).unwrap(), "git.test/team/shop");
        }
    }

    #[test]
    fn subfolders_and_worktrees_belong_to_their_repository() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        let shop = home.join("shop");
        for folder in [".git", "shop/.git/worktrees/fix", "shop-fix"] {
            std::fs::create_dir_all(home.join(folder)).unwrap();
        }
        std::fs::write(home.join("shop-fix/.git"), format!("gitdir: {}/.git/worktrees/fix\n", shop.display())).unwrap();
        assert_eq!(project_of(&home.join("shop/src/gone"), home), Some(shop.clone()));
        assert_eq!(project_of(&home.join("shop-fix"), home), Some(shop));
        assert_eq!(project_of(&home.join("old/.worktrees/7"), home), Some(home.join("old")));
        assert_eq!(project_of(&home.join("notes"), home), None);
        assert_eq!(owner_of_worktree(r"C:\old\.worktrees\7"), Some(r"C:\old"));
    }

    #[test]
    fn a_hidden_bare_repository_belongs_to_the_folder_around_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap();
        let shop = home.join("shop");
        std::fs::create_dir_all(shop.join(".bare/worktrees/fix")).unwrap();
        std::fs::create_dir_all(shop.join("fix")).unwrap();
        std::fs::write(shop.join(".git"), "gitdir: ./.bare\n").unwrap();
        std::fs::write(shop.join("fix/.git"), "gitdir: ../.bare/worktrees/fix\n").unwrap();
        assert_eq!(project_of(&shop, &home), Some(shop.clone()));
        assert_eq!(project_of(&shop.join("fix"), &home), Some(shop));
    }
}
