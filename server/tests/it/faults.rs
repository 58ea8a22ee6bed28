//! Things that go wrong around Recall. Each test ends with every prompt and byte accounted for.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{PermissionsExt, symlink},
    },
    path::Path,
    process::Command,
    time::{Duration, SystemTime},
};

use recall_model::DAY;
use serde_json::json;

use crate::home::{Home, inside_namespace, mount, noise, prompt, text, write};

const PAGE_BYTES: usize = 4096;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn a_disk_fills_mid_write_and_then_has_room() {
    if !inside_namespace("-rm") {
        return;
    }

    let home = Home::new();
    mount("size=3m", &home.data);
    let mut session = home.session("s1");
    session.turn("before", "ok");
    home.ok(&["import"]);

    session.prompt("large").tool("Bash", json!({}), &noise(8_000_000));
    assert!(home.fails(&["import"]).contains("Free some disk space"));

    // This write fails once it has taken the last of the room.
    let _ = fs::write(home.data.join("filler"), noise(3_000_000));
    session.at = recall_config::dates::now() + 1000;
    assert!(home.hook(prompt(&session, "while full")).contains("could not be saved"));
    session.turn("while full", "ok");

    mount("remount,size=50m", &home.data);
    assert_eq!(home.prompts(), ["before", "large", "while full"]);
    home.assert_archived(&[&session]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn a_read_only_data_folder_is_named_and_loses_nothing() {
    if !inside_namespace("-rm") {
        return;
    }

    let home = Home::new();
    mount("size=50m", &home.data);
    let mut session = home.session("s1");
    session.turn("before", "ok");
    home.ok(&["import"]);

    mount("remount,ro", &home.data);
    assert!(home.hook(prompt(&session, "during")).contains("could not be saved"));
    session.turn("during", "ok");
    assert!(home.fails(&["import"]).contains("Make the data folder writable"));

    mount("remount,rw", &home.data);
    assert_eq!(home.prompts(), ["before", "during"]);
    home.assert_archived(&[&session]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn a_read_only_data_folder_answers_after_a_process_ended_while_closing_its_database() {
    if !inside_namespace("-rm") {
        return;
    }

    let home = Home::new();
    mount("size=50m", &home.data);
    home.session("s1").turn("feed the walrus", "ok");
    home.ok(&["import"]);

    fs::OpenOptions::new().create(true).append(true).open(home.data.join("library.db-wal")).unwrap();
    recall_config::private::remove(&home.data.join("library.db-shm")).unwrap();
    mount("remount,ro", &home.data);

    assert!(home.ok(&["search", "walrus"]).contains("feed the walrus"));
}

#[test]
fn a_clock_that_jumps_back_hides_no_change() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.at += 400 * DAY;
    session.turn("in the future", "ok");
    let id = home.newest_id();
    home.ok(&["tag", &id, "old"]);
    home.with_library(
        "UPDATE changes SET clock = clock + (1 << 52); UPDATE facts SET clock = clock + (1 << 52)",
        || (),
    );

    session.at -= 800 * DAY;
    session.turn("in the past", "ok");
    let long_ago = SystemTime::now() - Duration::from_secs(40_000_000);
    fs::File::open(&session.file).unwrap().set_modified(long_ago).unwrap();

    assert_eq!(home.json(&["tag", &id, "old", "--remove"])["tags"], json!([]));
    assert_eq!(home.prompts(), ["in the future", "in the past"]);
    home.assert_archived(&[&session]);
}

#[test]
fn loops_fifos_and_odd_names_stop_nothing() {
    let home = Home::new();
    let mut session = home.session("s1");
    let mut odd = home.session("s2");
    session.turn("plain", "ok");

    let folder = session.file.with_file_name("");
    symlink(&folder, folder.join("loop")).unwrap();
    symlink("nowhere", folder.join("dangling.jsonl")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("pipe.jsonl")).status().unwrap().success());

    // macOS allows no such name.
    let name: &[u8] = if cfg!(target_os = "linux") { b"caf\xe9.jsonl" } else { b"cafe.jsonl" };
    odd.file = folder.join(OsStr::from_bytes(name));
    odd.at = session.at + 1;
    odd.turn("odd name", "ok");
    write(&folder.join(format!("{}.jsonl", "n".repeat(249))), "{}\n");

    assert_eq!(home.prompts(), ["plain", "odd name"]);
    assert!(text(&home.run(&["import"]).stderr).contains("nnn.jsonl"));
    home.assert_archived(&[&session]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn an_unreadable_folder_or_file_is_named_and_the_sweep_goes_on() {
    // With no user mapped, not even root can read them.
    if !inside_namespace("-U") {
        return;
    }

    let home = Home::new();
    let mut open = home.session("open");
    let mut shut = home.session("shut");
    shut.at += 1000;
    shut.turn("shut", "ok");
    let private = home.write(".claude/projects/private/x", "").with_file_name("");
    open.turn("open", "ok");

    set_mode(&shut.file, 0o000);
    set_mode(&private, 0o000);
    let warnings = text(&home.run(&["import"]).stderr);
    assert!(warnings.contains("shut.jsonl: cannot be read"), "{warnings}");
    assert!(warnings.contains("private: cannot be read"), "{warnings}");
    assert_eq!(home.prompts(), ["open"]);

    set_mode(&shut.file, 0o700);
    set_mode(&private, 0o700);
    assert_eq!(home.prompts(), ["open", "shut"]);
    home.assert_archived(&[&open, &shut]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux has namespaces")]
fn documents_in_a_folder_that_cannot_be_read_stay_in_the_index() {
    if !inside_namespace("-U") {
        return;
    }

    let home = Home::new();
    let notes = home.write("notes/a.md", "walrus").with_file_name("");
    home.ok(&["docs", "add", "~/notes"]);

    set_mode(&notes, 0o000);
    assert!(text(&home.run(&["docs"]).stderr).contains("cannot be read"));
    assert!(home.ok(&["docs", "search", "walrus"]).contains("a.md"));

    set_mode(&notes, 0o700);
}

#[test]
fn damage_in_the_archive_is_named_spares_the_rest_and_is_mended_from_the_source() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("first", "lost for now");
    let first = home.newest_id();
    session.turn("second", "still here");
    let second = home.newest_id();

    let stored = home.files("archive").remove(0);
    let mut bytes = fs::read(&stored).unwrap();
    bytes[90] ^= 1;
    write(&stored, &bytes);

    let checked = home.run(&["verify"]);
    assert_eq!(checked.status.code(), Some(1));
    assert!(text(&checked.stdout).contains("s1.jsonl.gz: damaged from byte 0"));
    assert!(home.ok(&["show", &first]).contains("damaged in the archive"));
    assert!(home.ok(&["show", &second]).contains("still here"));

    home.ok(&["import", "--rebuild"]);
    home.assert_archived(&[&session]);

    let whole = fs::read(&stored).unwrap();
    write(&stored, &whole[..100]);
    assert_eq!(home.prompts(), ["first", "second"]);
    home.assert_archived(&[&session]);
}

#[test]
fn a_corrupt_index_heals_itself() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("walrus", "ok");
    let id = home.newest_id();
    home.ok(&["bookmark", &id]);
    fs::remove_file(&session.file).unwrap();

    let cases =
        [(0, &["search", "walrus"][..]), (PAGE_BYTES, &["prompts", "--no-sweep"]), (0, &["prompts", "--no-sweep"])];
    for (spared, arguments) in cases {
        for file in home.files("index").into_iter().filter(|file| !file.ends_with("current")) {
            let mut bytes = fs::read(&file).unwrap();
            for byte in bytes.iter_mut().skip(spared) {
                *byte = 0x55;
            }
            write(&file, bytes);
        }

        let found = &home.json(arguments)[0];
        assert_eq!(found["id"], id);
        assert_eq!(found["bookmarked"], true);
    }

    home.ok(&["verify"]);
}

#[test]
fn a_corrupt_library_is_set_aside_and_a_snapshot_takes_its_place() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("tagged", "ok");
    home.ok(&["tag", &home.newest_id(), "kept"]);
    home.ok(&["import"]);
    home.hook(prompt(&session, "after the snapshot"));
    home.ok(&["import"]);
    assert!(home.ok(&["recover"]).contains("Nothing was changed"));

    let library = home.data.join("library.db");
    home.with_library("PRAGMA wal_checkpoint(TRUNCATE)", || ());
    write(&library, [b'x'; 9000]);
    home.hook(prompt(&session, "while damaged"));
    assert!(home.fails(&["prompts"]).contains("recall recover"));
    assert!(text(&home.run(&["verify"]).stdout).contains("library.db is damaged"));

    assert!(home.ok(&["recover"]).contains("the snapshot of"));
    let aside = home.files("").into_iter().find(|file| file.to_string_lossy().contains("library.damaged-"));
    assert_eq!(fs::read(aside.unwrap()).unwrap(), [b'x'; 9000]);

    home.ok(&["import", "--rebuild"]);
    assert_eq!(home.prompts(), ["tagged", "after the snapshot", "while damaged"]);
    assert_eq!(home.json(&["prompts", "--tag", "kept"])[0]["prompt"], "tagged");
    home.assert_archived(&[&session]);
}

#[test]
fn a_missing_library_comes_back_from_its_snapshot() {
    let home = Home::new();
    home.session("s1").turn("marked", "ok");
    home.ok(&["bookmark", &home.newest_id()]);
    home.ok(&["import"]);

    fs::remove_file(home.data.join("library.db")).unwrap();

    assert_eq!(home.json(&["prompts"])[0]["bookmarked"], true);
}

#[test]
fn one_bad_page_in_the_library_stops_no_archiving_and_costs_only_its_rows() {
    let home = Home::new();
    let mut session = home.session("s1");
    session.turn("tagged", "ok");
    let id = home.newest_id();
    let tags: Vec<String> = (0..200).map(|number| format!("{number:03}{}", "x".repeat(70))).collect();
    let mut arguments = vec!["tag", id.as_str()];
    arguments.extend(tags.iter().map(String::as_str));
    home.ok(&arguments);

    home.with_library("PRAGMA wal_checkpoint(TRUNCATE)", || ());
    let mut library = fs::read(home.data.join("library.db")).unwrap();
    for page in library.chunks_mut(PAGE_BYTES) {
        if text(page).contains(&tags[190]) {
            page.fill(0x55);
        }
    }
    write(&home.data.join("library.db"), library);

    session.turn("meanwhile", "ok");
    assert!(home.fails(&["import"]).contains("recall recover"));

    fs::remove_file(&session.file).unwrap();
    home.ok(&["recover"]);
    assert_eq!(home.prompts(), ["tagged", "meanwhile"]);
    let tags_left = home.json(&["show", &id])["tags"].as_array().unwrap().len();
    assert!((140..200).contains(&tags_left));
}
