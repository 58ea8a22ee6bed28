//! One excluded folder, or with `*` and `?`, several.

use globset::{GlobBuilder, GlobMatcher};
use recall_config::Folder;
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
        let rest_at = path[..first_wildcard].rfind('/').map_or(0, |slash| slash + 1);
        let folder = (rest_at > 0).then(|| Folder::at(&path[..rest_at]));
        let ignores_case = folder.as_ref().is_none_or(Folder::ignores_case);
        // One that cannot be understood excludes all that it could have matched.
        let glob = GlobBuilder::new(&path[rest_at..]).literal_separator(true).case_insensitive(ignores_case).build();
        Self { folder, wildcards: glob.ok().map(|glob| glob.compile_matcher()) }
    }

    pub fn covers(&self, inner: &Folder) -> bool {
        let rest = match &self.folder {
            Some(folder) => folder.path_to(inner),
            None => Some(inner.spellings()[0]),
        };
        let Some(rest) = rest else { return false };
        let Some(wildcards) = &self.wildcards else { return true };
        let mut ancestors = rest.match_indices('/').map(|(end, _)| &rest[..end]).chain([rest]);
        ancestors.any(|ancestor| !ancestor.is_empty() && wildcards.is_match(ancestor))
    }

    pub fn covers_dashed(&self, name: &str) -> bool {
        let is_start =
            |path: &str| name.strip_prefix(&dashed(path)).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        self.folder.iter().flat_map(Folder::spellings).any(is_start)
    }
}
