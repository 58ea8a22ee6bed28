//! VS Code and the editors that are made from it. Each keeps its data in a `User` folder.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use recall_model::text::joined;
use serde_json::Value;

use crate::{
    Surroundings,
    homes::{application_folder, application_folders, existing, moved_application_folder},
    journal::{Disk, Session, raw},
};

pub const VS_CODE: &str = "Code";
pub const CURSOR: &str = "Cursor";
const PRODUCTS: [&str; 11] = [
    VS_CODE,
    "Code - Insiders",
    "Code - OSS",
    "VSCodium",
    CURSOR,
    "Windsurf",
    "Positron",
    "Kiro",
    "Trae",
    "Antigravity",
    "Void",
];
/// Under the home folder of the far side, over SSH or in a container.
const SERVERS: [&str; 4] =
    [".vscode-server/data", ".vscode-server-insiders/data", ".cursor-server/data", ".local/share/code-server"];

pub const ITEM: &str = "SELECT value FROM ItemTable WHERE key = ?";

pub fn usual_user_folder(product: &str, around: &dyn Surroundings) -> Option<PathBuf> {
    Some(application_folder(around)?.join(product).join("User"))
}

pub fn moved_user_folder(product: &str, around: &dyn Surroundings) -> Option<PathBuf> {
    Some(moved_application_folder(around)?.join(product).join("User"))
}

/// Those of one product that exist.
pub fn user_folders_of(product: &str, around: &dyn Surroundings) -> Vec<PathBuf> {
    existing(application_folders(around).iter().map(|base| base.join(product).join("User")), around)
}

/// All that exist.
pub fn user_folders(around: &dyn Surroundings) -> Vec<PathBuf> {
    let mut editors: Vec<PathBuf> = SERVERS.iter().map(|server| around.home().join(server)).collect();
    for base in application_folders(around) {
        editors.extend(PRODUCTS.iter().map(|product| base.join(product)));
    }
    existing(editors.iter().map(|editor| editor.join("User")), around)
}

/// The data of these extensions, in every editor that has any.
pub fn extension_folders(extensions: &[&str], around: &dyn Surroundings) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for user in user_folders(around) {
        folders.extend(extensions.iter().map(|extension| user.join("globalStorage").join(extension)));
    }
    existing(folders, around)
}

/// Settings that may have comments in them.
pub fn settings_at(path: &Path, around: &dyn Surroundings) -> Option<Value> {
    let text = recall_config::private::decode(&around.read(path, u64::MAX)?);
    jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default()).ok()
}

/// Gives a session the folders that were open in a workspace. `workspace` is its folder in `workspaceStorage`.
pub fn place_in_workspace(session: &mut Session, workspace: &Path, disk: &dyn Disk) {
    let mut folders = workspace_folders(workspace, disk).into_iter();
    session.folder = folders.next().unwrap_or_default();
    session.other_folders = folders.collect();
}

pub fn workspace_folders(workspace: &Path, disk: &dyn Disk) -> Vec<String> {
    let text = disk.start_of(&workspace.join("workspace.json"));
    let described = raw::lenient(&text);
    if let Some(folder) = described.get("folder").string() {
        return vec![path_in(&folder)];
    }
    let Some(list) = described.get("workspace").string().map(|list| path_in(&list)) else { return Vec::new() };
    let beside = list.rsplit_once('/').map_or("", |(folder, _)| folder);
    let is_in_reach = disk.exists(Path::new(&list));
    let settings = is_in_reach.then(|| settings_at(Path::new(&list), disk.around())).flatten().unwrap_or_default();
    let entries = settings["folders"].as_array().map(Vec::as_slice).unwrap_or_default();
    let folders: Vec<String> =
        entries.iter().filter_map(|entry| Some(joined(beside, entry["path"].as_str()?))).collect();
    if folders.is_empty() { vec![beside.to_owned()] } else { folders }
}

/// The path in an address such as `file:///c%3A/src` or `vscode-remote://wsl%2Bubuntu/home/kim`.
pub fn path_in(address: &str) -> String {
    let from_host = address.split_once("://").map_or(address, |(_scheme, rest)| rest);
    let path = from_host.find('/').map_or("", |slash| &from_host[slash..]);
    without_slash_before_drive(&percent_decode_str(path).decode_utf8_lossy()).to_owned()
}

/// The path in an address that is stored as an object.
pub fn path_of(address: crate::Json<'_>) -> String {
    let path = address.get("fsPath").string().or_else(|| address.get("path").string()).unwrap_or_default();
    without_slash_before_drive(&path).to_owned()
}

fn without_slash_before_drive(path: &str) -> &str {
    match path.as_bytes() {
        [b'/', letter, b':', ..] if letter.is_ascii_alphabetic() => &path[1..],
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_the_path_on_its_own_machine() {
        assert_eq!(path_in("file:///Users/kim/my%20shop"), "/Users/kim/my shop");
        assert_eq!(path_in("file:///c%3A/src"), "c:/src");
        assert_eq!(path_in("vscode-remote://wsl%2Bubuntu/home/kim/shop"), "/home/kim/shop");
    }
}
