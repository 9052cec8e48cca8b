//! Imports point one way, and each heavy dependency has one home.

use std::fs;
use std::path::{Path, PathBuf};

/// Each module, and the others that it may name. Any may name `disk` and `text`.
const IMPORTS: [(&str, &str); 12] = [
    ("cli", "ui exam skills seed results score runner cases git journal stats"),
    ("ui", "exam skills seed results score runner cases git journal stats"),
    ("exam", "results score runner cases git journal"),
    ("skills", "runner git journal stats"),
    ("seed", "cases git"),
    ("results", "score cases"),
    ("score", "cases stats"),
    ("runner", "cases"),
    ("cases", ""),
    ("git", ""),
    ("journal", ""),
    ("stats", ""),
];

/// Words that only these modules may use.
const HOMES: [(&str, &str); 5] = [
    ("git2::", "git"),
    ("tree_sitter", "seed"),
    ("io::stdout().lock", "ui"),
    ("console::", "ui"),
    ("clap::", "cli"),
];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn imports_point_one_way() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let import = regex_lite::Regex::new(r"\bcrate::(\w+|\{[\w, ]+\})").unwrap();
    let mut seen = 0;
    for file in sources(&root).iter().filter(|file| file.extension() == Some("rs".as_ref())) {
        let module = file
            .strip_prefix(&root)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let allowed =
            IMPORTS.iter().find(|(name, _)| *name == module).map_or("", |(_, allowed)| allowed);
        let code = fs::read_to_string(file).unwrap();
        for names in import.captures_iter(&code) {
            for name in names[1].trim_matches(['{', '}']).split(", ") {
                assert!(
                    [module, "disk", "text"]
                        .into_iter()
                        .chain(allowed.split(' '))
                        .any(|it| it == name),
                    "{file:?} imports {name}"
                );
                seen += 1;
            }
        }
        for (word, home) in HOMES {
            assert!(module == home || !code.contains(word), "{file:?} uses {word}");
        }
        // The runner may see a paper, and nothing else of a case.
        assert!(
            module != "runner" || !code.replace("crate::cases::Paper;", "").contains("cases::"),
            "{file:?}"
        );
    }
    assert!(seen > 100);
}
