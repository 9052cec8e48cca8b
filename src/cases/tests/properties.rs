//! Seeded properties of the case format.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::noise::{damaged, lines, phrase};
use super::*;
use crate::text;

/// All that a prompt takes from a case.
fn shown(paper: Paper) -> String {
    format!("{}\n{}", paper.context, paper.fenced_diff())
}

fn any_case(random: &mut ChaCha8Rng) -> Case {
    let diff = |random: &mut ChaCha8Rng| {
        format!("--- a/x.md\n+++ b/x.md\n@@ -1 +1 @@\n+x\n{}", lines(random, &["+", "-", " "]))
    };
    // What must never reach a prompt is marked.
    let secret = |random: &mut ChaCha8Rng| text::one_line(&format!("SECRET{}", phrase(random)));
    let defect = |random: &mut ChaCha8Rng| Defect {
        severity: Severity::P0,
        place: secret(random).replace(['·', '`', '*'], "x"),
        what: secret(random) + "x",
    };
    Case {
        name: "missed-SECRET".into(),
        title: secret(random),
        kind: Kind::Missed,
        source: secret(random) + "x",
        added: "2027-01-04".parse().ok(),
        credit: format!("missed by {}x", secret(random)),
        context: lines(random, &[""]),
        diff: diff(random),
        twin: random.random_bool(0.7).then(|| Twin { note: secret(random), diff: diff(random) }),
        defects: (0..random.random_range(1..4)).map(|_| defect(random)).collect(),
    }
}

#[test]
fn any_case_that_we_write_reads_back_equal_and_no_paper_holds_its_key() {
    for seed in 0..3000 {
        let case = any_case(&mut ChaCha8Rng::seed_from_u64(seed));
        let file = markdown(&case).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{case:?}"));
        let read = Reading::new(&case.name, &file).case.unwrap();
        // A context that would break the file is quoted, and keeps its words.
        let words = |context: &str| {
            context.replace(['>', '\\'], " ").split_whitespace().collect::<String>()
        };
        assert_eq!(words(&read.context), words(&case.context), "seed {seed}");
        assert_eq!(read, Case { context: read.context.clone(), ..case }, "seed {seed}");
        assert_eq!(markdown(&read).unwrap(), file, "seed {seed}");
        for paper in [Side::Planted, Side::Clean].into_iter().filter_map(|side| read.paper(side)) {
            assert!(!shown(paper).contains("SECRET"), "seed {seed}");
        }
    }
}

#[test]
fn no_damage_to_a_case_puts_its_key_in_a_diff() {
    let mut usable = 0;
    for seed in 0..5000 {
        let file = damaged(CLEAN, &mut ChaCha8Rng::seed_from_u64(seed));
        let Some(case) = Reading::new("seeded-b", &file).case else { continue };
        usable += 1;
        for paper in [Side::Planted, Side::Clean].into_iter().filter_map(|side| case.paper(side)) {
            assert!(!shown(paper).contains("pays shipping"), "seed {seed}:\n{file}");
            assert!(
                !paper.diff.contains("As shipped") && !paper.diff.contains("Shipping is free"),
                "seed {seed}:\n{file}"
            );
            assert!(
                !(paper.diff.contains("> 50") && paper.diff.contains(">= 50")),
                "seed {seed}:\n{file}"
            );
        }
    }
    assert!(usable > 2000, "{usable}");
}
