use std::path::{Path, PathBuf};

/// The repository that `folder` is in, its worktrees included.
pub fn project_of(folder: &Path, home: &Path) -> Option<PathBuf> {
    // A home folder kept under git would otherwise swallow every project in it.
    let mut parents =
        folder.ancestors().take_while(|parent| parent.is_absolute() && *parent != home && parent.parent().is_some());
    let repository = parents.find(|parent| parent.join(".git").exists());
    let repository = repository.map(|checkout| main_checkout(checkout).unwrap_or_else(|| checkout.to_owned()));
    // Claude Code removes its worktrees, but their place tells whose they were.
    repository.or_else(|| folder.to_str()?.split_once("/.claude/worktrees/").map(|(repository, _)| repository.into()))
}

/// A worktree's `.git` is a file that points to `<main>/.git/worktrees/<name>`.
fn main_checkout(checkout: &Path) -> Option<PathBuf> {
    let pointer = fs_err::read_to_string(Some(checkout.join(".git")).filter(|pointer| pointer.is_file())?).ok()?;
    let pointer = Path::new(pointer.strip_prefix("gitdir:")?.trim());
    let own_folder =
        if pointer.is_absolute() { pointer.to_owned() } else { checkout.join(pointer).canonicalize().ok()? };
    let shared = own_folder.parent().filter(|parent| parent.ends_with("worktrees"))?.parent()?;
    Some(if shared.ends_with(".git") { shared.parent()? } else { shared }.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subfolders_and_worktrees_belong_to_their_repository() {
        let scratch = tempfile::tempdir().unwrap();
        let (home, shop) = (scratch.path(), scratch.path().join("shop"));
        for folder in [".git", "shop/.git/worktrees/fix", "shop-fix"] {
            std::fs::create_dir_all(home.join(folder)).unwrap();
        }
        std::fs::write(home.join("shop-fix/.git"), format!("gitdir: {}/.git/worktrees/fix\n", shop.display())).unwrap();
        assert_eq!(project_of(&home.join("shop/src/gone"), home), Some(shop.clone()));
        assert_eq!(project_of(&home.join("shop-fix"), home), Some(shop));
        assert_eq!(project_of(&home.join("old/.claude/worktrees/7"), home), Some(home.join("old")));
        assert_eq!(project_of(&home.join("notes"), home), None);
    }
}
