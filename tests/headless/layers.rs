//! Modules use one another only in the direction that docs/architecture.md gives.

use std::path::Path;

const SHARED_BY_ALL: [&str; 5] = ["cancel", "resource", "text", "units", "warning"];

#[test]
fn a_module_uses_only_those_above_it_in_the_table() {
    let section =
        include_str!("../../docs/architecture.md").lines().take_while(|line| *line != "## Front ends and engines");
    let table = section.filter_map(|line| line.strip_prefix("| `"));
    let order: Vec<&str> = table.filter_map(|row| row.split(['`', ':']).next()).collect();
    assert!(order.len() > 10, "{order:?}");
    for (place, module) in order.iter().enumerate() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module);
        for file in walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.expect("the module is a folder")) {
            let code = std::fs::read_to_string(file.path()).unwrap_or_default();
            for after in code.split("crate::").skip(1) {
                let used = after.split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or_default();
                let is_allowed = SHARED_BY_ALL.contains(&used) || order[..=place].contains(&used);
                assert!(is_allowed, "{} uses {used:?}", file.path().display());
            }
        }
    }
}

#[test]
fn only_front_ends_ask_which_loader_is_in_use() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let may_ask = |path: &Path| ["frontend", "settings"].iter().any(|folder| path.starts_with(source.join(folder)));
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|file| !may_ask(file.path())) {
        let code = std::fs::read_to_string(file.path()).unwrap_or_default();
        for question in ["table_name()", "== Loader::", "!= Loader::", "loader().name ==", "loader.name =="] {
            assert!(!code.contains(question), "{} has {question}", file.path().display());
        }
    }
}
