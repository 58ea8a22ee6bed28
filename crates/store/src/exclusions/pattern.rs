//! One excluded folder, or with `*` and `?`, several.

use globset::{GlobBuilder, GlobMatcher};
use recall_config::{Folder, composed};
use recall_model::text::dashed;

#[derive(Debug)]
pub struct Pattern {
    /// The part before any wildcard. `None` if the pattern starts with one.
    folder: Option<Folder>,
    /// For the rest.
    wildcards: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(path: &str) -> Self {
        let Some(first_wildcard) = path.find(['*', '?']) else {
            return Self { folder: Some(Folder::at(path)), wildcards: None };
        };
        let rest_at = path[..first_wildcard].rfind(['/', '\\']).map_or(0, |slash| slash + 1);
        let (fixed, rest) = path.split_at(rest_at);
        // Spelled as the folders that it is matched with. To a glob, a backslash is an escape.
        let rest = composed(rest);
        let folder = if fixed.is_empty() { None } else { Some(Folder::at(fixed)) };

        let ignores_case = folder.as_ref().is_none_or(Folder::ignores_case);
        let glob = GlobBuilder::new(&rest).literal_separator(true).case_insensitive(ignores_case).build();
        // A glob that cannot be understood is left out, so the pattern excludes all that it could have matched.
        let wildcards = glob.ok().map(|glob| glob.compile_matcher());
        Self { folder, wildcards }
    }

    /// Whether `inner` is an excluded folder, or lies in one.
    pub fn covers(&self, inner: &Folder) -> bool {
        let rest = match &self.folder {
            Some(folder) => folder.path_to(inner),
            None => Some(inner.spellings()[0]),
        };
        let Some(rest) = rest else { return false };
        let Some(wildcards) = &self.wildcards else { return true };

        let is_match = |path: &str| !path.is_empty() && wildcards.is_match(path);
        let mut ancestors = rest.match_indices('/').map(|(end, _)| &rest[..end]);
        ancestors.any(is_match) || is_match(rest)
    }

    /// The same for a path that is written with dashes. Only the part before any wildcard is compared.
    pub fn covers_dashed(&self, name: &str) -> bool {
        let Some(folder) = &self.folder else { return false };
        folder.spellings().into_iter().any(|path| starts_with_folder(name, &dashed(path)))
    }
}

/// Both are written with dashes.
fn starts_with_folder(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}
