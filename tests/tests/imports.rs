//! The folders of `core/src` have no circles of imports.

use std::fs;
use std::path::Path;

fn sources(folder: &Path) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: &Path| {
        if path.is_dir() { sources(path) } else { vec![fs::read_to_string(path).unwrap()] }
    };
    paths.flat_map(|path| read(&path)).collect()
}

#[test]
fn each_folder_names_only_those_above_it_in_the_manual() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = page
        .split_once("imports only from those above it")
        .unwrap()
        .1
        .split("\n\n")
        .nth(1)
        .unwrap();
    let folders = Vec::from_iter(
        table.lines().filter_map(|row| Some(row.strip_prefix("| `")?.split_once('/')?.0)),
    );
    let src = root.join("core/src");
    assert_eq!(
        folders.len(),
        fs::read_dir(&src).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
    );

    for (at, folder) in folders.iter().enumerate() {
        for source in sources(&src.join(folder)) {
            let code = source.split("#[cfg(test)]").next().unwrap();
            for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
                let later = folders[at + 1..]
                    .iter()
                    .find(|later| line.contains(&format!("crate::{later}::")));
                assert_eq!(later, None, "{folder} has: {line}");
            }
        }
    }
}
