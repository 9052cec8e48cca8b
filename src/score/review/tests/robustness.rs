//! Replies that are huge, or noise.

use std::time::Instant;

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::denials::NOT_FINDINGS;
use super::layouts::LAYOUTS;
use super::*;

#[test]
fn time_grows_no_faster_than_the_reply() {
    let replies: [fn(usize) -> String; 9] = [
        |n| "not a P1 ".repeat(n) + NONE,
        |n| format!("{0}## Final findings\n{0}", "- P1 · a.rs f · it leaks\n".repeat(n / 4)),
        |n| "> - ".repeat(n) + "P1: it leaks",
        |n| "{\"a\":\n".repeat(n),
        |n| "{\"a\":".repeat(n) + "1" + &"}".repeat(n),
        |n| "P1: a leak. ".repeat(n),
        |n| "![".repeat(n) + &"](u)".repeat(n),
        |n| format!("## {}\n{}", "a.rs".repeat(n), "- P1: it leaks\n".repeat(n)),
        |n| format!("Title:{}x\n{}", "    ".repeat(n), "\nx\n".repeat(n)),
    ];
    for (at, reply) in replies.into_iter().enumerate() {
        let time = |n| {
            let (reply, start) = (reply(n), Instant::now());
            Review::read(&reply);
            start.elapsed()
        };
        // Sixteen times the text would take a quadratic reader 256 times as long.
        assert!((0..3).any(|_| time(4000) < 64 * time(250)), "reply {at}");
    }
}

#[test]
fn no_text_breaks_the_reader() {
    let signs = "P0|P1|p2|P4|\n|\n\n|\r|\r\n| |    |\t|- |1. |> |#|## |**|_|__|`|```|~~~|\
                 [|]|(|)|{|}|\"|:|：|·|—|-|/|.|,|=|!|<|>|<b>|\
                 \\|&amp;|é|没|🔴|\0|\u{feff}|none|7|Severity|Final findings|::x";
    let mut pieces: Vec<&str> = signs.split('|').chain(["|"]).collect();
    let replies = LAYOUTS.iter().map(|(reply, _)| reply).chain(NOT_FINDINGS);
    pieces.extend(replies.flat_map(|reply| reply.split_inclusive('\n')).step_by(3));
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..5000 {
        let reply: String =
            (0..rng.random_range(0..30)).filter_map(|_| pieces.choose(&mut rng).copied()).collect();
        let review = Review::read(&reply);
        for finding in &review.findings {
            assert!((1..=reply.lines().count()).contains(&finding.line), "{reply:?}");
            assert!(!finding.text.contains(text::steers), "{reply:?}");
        }
        let is_clean = review.findings.is_empty() && review.doubt.is_none();
        assert!(!is_clean || reply.contains("Final findings"), "{reply:?}");
    }
}

#[test]
fn no_finding_is_lost_from_a_reply_with_too_many_to_compare() {
    let reply = format!("### P1 — Row is lost\n## More\n{}", "- P1: Socket leaks\n".repeat(300));
    assert_eq!(Review::read(&reply).findings.len(), 301);
}
