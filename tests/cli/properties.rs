//! Seeded properties of the formats.

use std::fs;

use evals::cases::Reading;
use evals::exam::{OpenRun, Run, State};
use evals::results::Ledger;
use evals::score::Review;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use self::noise::{damaged, lines};
use crate::support::Sandbox;

#[path = "../../src/cases/tests/noise.rs"]
mod noise;

#[test]
fn no_text_makes_a_parser_panic() {
    let block = "## 2027-01-04 · a · b · c\n- Recall: 2/3\n- False alarms: 2 on 3 (x ×2)\n\
                 - Misses: y (P1 · f)\n- Instructions: i @ 12\n- Cases: x@1, y@2\n\
                 - Deposited: z@3\n- Run: r\n";
    let mut blocks = 0;
    for seed in 0..3000 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        for text in [lines(random, &["", "- "]), damaged(block, random)] {
            assert!(
                Reading::new("x", &text)
                    .problems
                    .iter()
                    .all(|problem| problem.line <= text.split('\n').count())
            );
            assert!(
                Review::read(&text).findings.iter().all(|finding| !finding.text.contains('\n'))
            );
            blocks += Ledger::read(&text).map_or(0, |ledger| ledger.records().len().min(1));
        }
    }
    assert!(blocks > 500, "{blocks}");
}

#[test]
fn a_journal_cut_at_any_byte_opens_with_all_that_came_before() {
    let sandbox = Sandbox::new();
    sandbox.recorded_exam(&[]);
    let folder = sandbox.run_folder(sandbox.show()["id"].as_str().unwrap());
    let journal = folder.join("journal.jsonl");
    let whole = fs::read(&journal).unwrap();
    let mut reached = (State::Calling, 0);
    for length in 0..=whole.len() {
        fs::write(&journal, &whole[..length]).unwrap();
        // Another test's child may hold the lock for the moment between its fork and its exec.
        let mut run =
            std::iter::repeat_with(|| OpenRun::take(&folder).unwrap()).flatten().next().unwrap();
        let now = (run.state(), run.finished_calls());
        assert!(now >= reached, "at byte {length}");
        reached = now;
        if length % 97 == 0 || whole.get(length) == Some(&b'\n') {
            run.discard().unwrap();
            let again = Run::read(&folder).unwrap();
            assert!(
                again.is_discarded && (again.state(), again.finished_calls()) == now,
                "at byte {length}"
            );
        }
    }
    assert_eq!(reached, (State::Pushed, 6));
}
