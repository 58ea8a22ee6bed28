//! Roo Code, and Zoo Code, which continues it. They keep Cline's tasks in the editor's storage.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{
    Description, Format, McpFile, SavedPrompt, ShellOutput, Surroundings, Wiring,
    cline::tasks,
    editors::{self, VS_CODE},
    journal::{Disk, Journals, Keeper, Line, LineReader, Store},
    tools::Tools,
};

const EXTENSIONS: [&str; 2] = ["rooveterinaryinc.roo-cline", "zoocodeorganization.zoo-code"];

pub struct Roo;

impl Description for Roo {
    fn home(&self, around: &dyn Surroundings) -> Option<PathBuf> {
        Some(editors::usual_user_folder(VS_CODE, around)?.join("globalStorage").join(EXTENSIONS[0]))
    }

    fn format(&self) -> Format<'_> {
        Format::Journals(self)
    }

    fn tools(&self) -> &dyn Tools {
        &tasks::TOOLS
    }

    fn other_homes(&self, around: &dyn Surroundings) -> Vec<PathBuf> {
        let mut homes = editors::extension_folders(&EXTENSIONS, around);
        homes.extend(editors::user_folders(around).iter().filter_map(|user| custom_storage(user, around)));
        homes
    }

    fn shell_output<'a>(&self, result: &'a str) -> ShellOutput<'a> {
        tasks::shell_output(result)
    }

    fn wiring(&self) -> Option<&dyn Wiring> {
        Some(self)
    }
}

fn custom_storage(user: &Path, around: &dyn Surroundings) -> Option<PathBuf> {
    let settings = editors::settings_at(&user.join("settings.json"), around)?;
    let folder = PathBuf::from(settings["roo-cline.customStoragePath"].as_str()?);
    folder.is_absolute().then_some(folder)
}

impl Journals for Roo {
    fn stores(&self, home: &Path, disk: &dyn Disk) -> Vec<Store> {
        tasks::stores(home, disk)
    }

    fn gather(&self, store: &Store, disk: &dyn Disk, keeper: &mut dyn Keeper) -> io::Result<()> {
        tasks::gather(store, disk, keeper)
    }

    fn side_files(&self, store: &Store, _disk: &dyn Disk) -> Vec<PathBuf> {
        tasks::side_files(store)
    }

    fn reader<'a>(&self, turn: &'a [&'a Line<'a>]) -> LineReader<'a> {
        tasks::reader(turn)
    }
}

impl Wiring for Roo {
    fn mcp_file(&self, home: &Path, _around: &dyn Surroundings) -> McpFile {
        McpFile::usual(home.join("settings").join("mcp_settings.json"))
    }

    fn skill(&self, _home: &Path, name: &str, around: &dyn Surroundings) -> SavedPrompt {
        SavedPrompt::shared_skill(name, format!("use the {name} skill"), around)
    }
}
