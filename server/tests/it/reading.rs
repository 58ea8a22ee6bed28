//! Looking changes nothing.

use std::{collections::BTreeMap, fs, path::PathBuf};

use crate::home::{Home, prompt, write};

const CHECKS: [&[&str]; 2] = [&["verify"], &["doctor"]];

fn contents(home: &Home) -> BTreeMap<PathBuf, blake3::Hash> {
    let mut contents = BTreeMap::new();
    for file in home.files("") {
        // SQLite's readers take their locks in this file. It holds no data.
        if file.to_string_lossy().ends_with("-shm") {
            continue;
        }
        let hash = blake3::hash(&fs::read(&file).unwrap());
        contents.insert(file, hash);
    }
    contents
}

#[test]
fn a_check_makes_no_data_folder() {
    let home = Home::new();
    home.session("s1").turn("Feed the walrus", "Fed.");
    for check in CHECKS {
        home.run(check);
        assert!(!home.data.exists(), "{check:?}");
    }
}

#[test]
fn a_check_leaves_every_byte_even_when_there_is_work_to_do() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("Feed the walrus", "Fed.");
    home.ok(&["import"]);
    session.turn("Wash the beluga", "Washed.");
    home.hook(prompt(&session, "Count the narwhals"));
    write(&home.data.join("index/left-over.db"), "from a rebuild that was killed");

    let before = contents(&home);
    for check in CHECKS {
        home.ok(check);
        assert_eq!(contents(&home), before, "{check:?}");
    }
}

#[test]
fn verify_reports_a_damaged_index_and_does_not_mend_it() {
    let home = Home::new();
    home.session("s1").turn("Feed the walrus", "Fed.");
    home.ok(&["import"]);
    write(&home.index(), [0x55; 8192]);

    let before = contents(&home);
    home.fails(&["verify"]);
    assert_eq!(contents(&home), before);
}
