//! The archive gives back exactly what it was given, and survives damage to its own files.
#![cfg(test)]

use std::{fs, io::Read};

use proptest::prelude::*;
use recall_archive::{Archive, FileKey, Kept};
use recall_config::DataFolder;

struct Scratch {
    archive: Archive,
    key: FileKey,
    _folder: tempfile::TempDir,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(&DataFolder::new(folder.path())).unwrap();
        let key = archive.key("claude", "projects/p/s.jsonl");
        Self { archive, key, _folder: folder }
    }

    fn keep(&self, source: &[u8]) -> Kept {
        self.archive.keep(&self.key, || Ok(source), Some(0)).unwrap()
    }

    fn read_all(&self) -> Vec<u8> {
        self.archive.read(&self.key).unwrap().read_all().unwrap()
    }

    /// As `zcat` reads it.
    fn gunzip(&self, key: &FileKey) -> Vec<u8> {
        let file = fs::File::open(self.archive.path(key)).unwrap();
        let mut bytes = Vec::new();
        flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes).unwrap();
        bytes
    }

    /// Archives three lines as three members, and returns where the second and third start.
    fn three_members(&self) -> [usize; 2] {
        let second = self.keep(&THREE[..4]).stored_size as usize;
        let third = self.keep(&THREE[..8]).stored_size as usize;
        self.keep(THREE);
        [second, third]
    }

    fn alter(&self, change: impl FnOnce(&mut Vec<u8>)) {
        let path = self.archive.path(&self.key);
        let mut stored = fs::read(&path).unwrap();
        change(&mut stored);
        fs::write(path, stored).unwrap();
    }
}

const THREE: &[u8] = b"one\ntwo\nsix\n";

fn from_hex(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn a_source_that_shrinks_or_changes_leaves_a_generation() {
    let scratch = Scratch::new();
    scratch.keep(b"first\n");

    let before_change = scratch.keep(b"other\n").earlier.unwrap();
    let before_shrinking = scratch.keep(b"oth").earlier.unwrap();

    assert_eq!(before_change.generation(), Some(1));
    assert_eq!(before_change.path(), "projects/p/s.jsonl");
    assert_eq!(scratch.gunzip(&before_change), b"first\n");

    assert_eq!(before_shrinking.generation(), Some(2));
    assert_eq!(before_shrinking.path(), "projects/p/s.jsonl");
    assert_eq!(scratch.gunzip(&before_shrinking), b"other\n");

    assert_eq!(scratch.gunzip(&scratch.key), b"oth");
}

#[test]
fn any_flipped_byte_spares_the_other_members_and_is_mended() {
    let [second, third] = Scratch::new().three_members();
    let mut noticed = 0;
    for at in second..third {
        let scratch = Scratch::new();
        scratch.three_members();
        scratch.alter(|stored| stored[at] ^= 0x55);

        let read = scratch.read_all();
        let damaged_at = scratch.archive.verify(&scratch.key).unwrap().first_damage;
        match damaged_at {
            // gzip's time and platform fields mean nothing.
            None => assert_eq!(read, THREE),
            Some(offset) => {
                assert_eq!(offset, 4, "byte {at}");
                assert_eq!(read, b"one\n\n\n\n\nsix\n", "byte {at}");
            }
        }

        if scratch.keep(THREE).mended {
            noticed += 1;
        }
        assert_eq!(scratch.gunzip(&scratch.key), THREE);
    }

    assert!(noticed >= third - second - 7, "{noticed} of {}", third - second);
}

#[test]
fn a_torn_tail_is_set_aside_and_written_again() {
    let scratch = Scratch::new();
    let [_, third] = scratch.three_members();
    scratch.alter(|stored| stored.truncate(third + 60));

    let kept = scratch.keep(THREE);

    assert_eq!(kept.appended, 4);
    assert_eq!(scratch.gunzip(&scratch.key), THREE);

    let path = scratch.archive.path(&scratch.key);
    let beside = fs::read_dir(path.parent().unwrap()).unwrap().map(Result::unwrap);
    let set_aside = beside.filter(|file| file.file_name().to_string_lossy().contains("damaged"));
    let sizes: Vec<_> = set_aside.map(|file| file.metadata().unwrap().len()).collect();
    assert_eq!(sizes, [60]);
}

#[test]
fn a_read_touches_only_the_members_that_it_needs() {
    let scratch = Scratch::new();
    let source: Vec<_> = (0..900_000_u32).flat_map(u32::to_le_bytes).collect();
    scratch.keep(&source);
    scratch.alter(|stored| stored[100] ^= 1);

    let mut reader = scratch.archive.read(&scratch.key).unwrap().reader(2_000_000..2_200_000, None);
    let mut read = Vec::new();
    reader.read_to_end(&mut read).unwrap();

    // `assert_eq!` would print all of both.
    assert!(read == source[2_000_000..2_200_000]);
    assert_eq!(reader.lost_bytes(), 0);
}

#[test]
fn a_part_is_read_from_the_source_only_while_its_whole_member_is_unchanged() {
    let scratch = Scratch::new();
    let original = tempfile::NamedTempFile::new().unwrap();
    let read_part = |source: &str| {
        fs::write(&original, source).unwrap();
        let mut reader = scratch.archive.read(&scratch.key).unwrap().reader(4..7, Some(original.path()));
        let mut read = String::new();
        reader.read_to_string(&mut read).unwrap();
        read
    };
    scratch.keep(b"one\ntwo\nsix\n");

    assert_eq!(read_part("one\nTWO\nsix\n"), "two");

    scratch.alter(|stored| stored[55] ^= 1);
    assert_eq!(read_part("one\ntwo\nsix\n"), "two");
    assert_eq!(read_part("one\ntwo\nten\n"), "\n\n\n");
}

#[test]
fn a_path_from_a_transcript_cannot_leave_its_root() {
    assert_eq!(Scratch::new().key.sibling("projects/../../../token"), None);
}

#[test]
fn the_stored_form_is_frozen() {
    let stored = "1f8b08040000000000ff2900526325000100000000000000000400000043000000e0e63aa4c8e1ed796c\
        b104d8a074e553c65b2c53cbcf4be502009fa817f804000000";
    let stored = from_hex(stored);
    let scratch = Scratch::new();
    scratch.keep(b"one\n");

    scratch.alter(|written| {
        // All of the header but the compressed size, and the check that covers it.
        assert_eq!(written[..29], stored[..29]);
        assert_eq!(written[33..49], stored[33..49]);
        *written = stored;
    });

    assert_eq!(scratch.read_all(), b"one\n");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_in_any_pieces_come_back_exactly(
        pieces in prop::collection::vec(prop::collection::vec(any::<u8>(), 0..300), 1..6),
    ) {
        let scratch = Scratch::new();
        let mut source = Vec::new();

        for piece in pieces {
            source.extend(&piece);
            prop_assert_eq!(scratch.keep(&source).appended, piece.len() as u64);
        }

        prop_assert_eq!(&scratch.gunzip(&scratch.key), &source);
        prop_assert_eq!(scratch.read_all(), source);
    }
}
