//! Each setting changes the result as its help says.
#![allow(clippy::field_reassign_with_default, reason = "the test below looks for assignments")]

mod chassis;
mod driver;
mod parts;
mod powertrain;
mod wheels;

use std::fs;
use std::path::Path;

/// Engine tests cover these settings, because they need a network, a mesh, or a level to drive in.
const IN_ENGINE_TESTS: [&str; 9] = [
    "method",
    "snap_interval",
    "radius",
    "avoids_obstacles",
    "target_mode",
    "arrival_distance",
    "following_distance",
    "grip",
    "bumpiness",
];

/// Every row of every table must be assigned somewhere in this folder.
#[test]
fn every_setting_has_a_test() {
    fn text_under(folder: &Path) -> String {
        let mut text = String::new();
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            text +=
                &if path.is_dir() { text_under(&path) } else { fs::read_to_string(path).unwrap() };
        }
        text
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = text_under(&root.join("src"));
    let tests = text_under(&root.join("tests/vehicle/settings"));
    let is_row = |line: &&str| {
        [", range(", ", angle(", ", unlimited("].iter().any(|call| line.contains(call))
    };
    let names: Vec<_> =
        source.lines().filter(is_row).filter_map(|line| line.trim().split_once(": ")).collect();
    assert!(names.len() > 100, "the tables were found");
    for (name, _) in names.into_iter().filter(|(name, _)| !IN_ENGINE_TESTS.contains(name)) {
        assert!(tests.contains(&format!(".{name} = ")), "no test sets {name}");
    }
}
