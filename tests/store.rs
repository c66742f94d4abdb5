//! What users keep is never lost.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use willfit::store::{Folders, Store};

const FORMAT_1: &str = include_str!("stored/folders-1.ron");

fn holding(text: impl AsRef<[u8]>) -> (TempDir, Store) {
    let dir = TempDir::new().expect("a folder");
    fs::write(dir.path().join("folders.ron"), text).expect("it is writable");
    let store = Store::at(dir.path());
    (dir, store)
}

#[test]
fn the_first_format_opens_however_it_was_saved_and_is_what_is_written() {
    let clean = FORMAT_1.replace("\r\n", "\n");
    for text in [clean.clone(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
        let (dir, store) = holding(text);
        let kept = store.update(|kept: &mut Folders| kept.add("/srv/models".into())).expect("it opens");
        assert_eq!(kept.folders, ["/srv/models", "D:\\Modèles"].map(PathBuf::from));
        assert_eq!(fs::read_to_string(dir.path().join("folders.ron")).expect("it is there"), clean);
    }
}

#[test]
fn newer_and_damaged_files_are_reported_and_left_alone() {
    let cases: [(Vec<u8>, &str); 5] = [
        ("(version: 2, content: [Drive(letter: 'D')], extra: 1)".into(), "newer willfit (format 2)"),
        (FORMAT_1.replace("folders:", "fodlers:").into(), "line 4"),
        (FORMAT_1.replace("\"/srv/models\"", "12").into(), "line 5"),
        (b"(version: 1,\ncontent: (folders: [\"\xe8\"]))".into(), "line 2"),
        (Vec::new(), "line 1"),
    ];
    for (text, complaint) in cases {
        let (dir, store) = holding(&text);
        let error = store.update(|kept: &mut Folders| kept.add("/new".into())).expect_err(complaint).to_string();
        assert!(error.contains(complaint), "{error}");
        assert_eq!(fs::read(dir.path().join("folders.ron")).expect("it is there"), text);
    }
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let dir = TempDir::new().expect("a folder");
    let store = &Store::at(dir.path().join("not yet made"));
    std::thread::scope(|scope| {
        for writer in 0..16 {
            scope
                .spawn(move || store.update(|kept: &mut Folders| kept.add(format!("/{writer}").into())).expect("kept"));
        }
    });
    assert_eq!(store.load::<Folders>().expect("it opens").folders.len(), 16);
}
