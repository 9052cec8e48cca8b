//! Every layout and trap, read through [`Review::read`].

mod boundaries;
mod denials;
mod details;
mod layouts;
mod list;
mod repeats;
mod robustness;

use super::*;

const NONE: &str = "\n\n## Final findings\n- none\n";

fn shown(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(|finding| format!("{} {}", finding.severity, finding.text)).collect()
}

/// Checks that each reply gives exactly its findings and no doubt, and reports all that do not.
#[track_caller]
fn assert_read(replies: &[(&str, &[&str])]) {
    let misread = |&(reply, expected): &(&str, &[&str])| {
        let review = Review::read(reply);
        let found = shown(&review.findings);
        (found != expected || review.doubt.is_some())
            .then(|| format!("{reply:?}\n  {found:?} {:?}", review.doubt))
    };
    let misread: Vec<String> = replies.iter().filter_map(misread).collect();
    assert!(misread.is_empty(), "{}", misread.join("\n"));
}

const LEAK: &[&str] = &["P1 Socket leaks"];
const PLACED: &[&str] = &["P1 pool.rs:40 · Socket leaks"];
const TWO: &[&str] = &["P1 Socket leaks", "P1 Row is lost"];
