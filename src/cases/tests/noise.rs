//! Seeded text that is hard on a parser.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

/// The pieces that mean something to one of the formats.
const PIECES: [&str; 44] = [
    "```",
    "````",
    "~~~",
    "```diff",
    "`",
    "# ",
    "## Diff",
    "## Must name",
    "## Context",
    "Must name:",
    "**Notes**",
    "- P1 · a · b",
    "P0",
    "Kind: seeded",
    "---",
    "===",
    "<!--",
    "-->",
    "<b>",
    "](",
    "[",
    "\\",
    "·",
    " · ",
    " - ",
    "|",
    "(",
    ")",
    "@",
    "×",
    ",",
    " ",
    "  ",
    "\t",
    "\r",
    "é",
    "没有",
    "\u{202e}",
    "\x1b[2J",
    "word",
    "none",
    "99999999999999999999",
    "<<<<<<< ",
    "@@ -1 +1 @@",
];

pub fn phrase(random: &mut ChaCha8Rng) -> String {
    (0..random.random_range(0..5)).map(|_| *PIECES.choose(random).unwrap()).collect()
}

pub fn lines(random: &mut ChaCha8Rng, markers: &[&str]) -> String {
    (0..random.random_range(0..8))
        .map(|_| format!("{}{}\n", markers.choose(random).unwrap(), phrase(random)))
        .collect()
}

/// `text` with a few of its lines dropped, indented, cut or given odd neighbours.
pub fn damaged(text: &str, random: &mut ChaCha8Rng) -> String {
    let mut all: Vec<String> = text.lines().map(String::from).collect();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..all.len());
        match random.random_range(0..5) {
            0 => drop(all.remove(at)),
            1 => all[at].insert(0, ' '),
            2 => {
                all[at] = all[at]
                    .chars()
                    .take(random.random_range(0..30))
                    .chain(phrase(random).chars())
                    .collect()
            }
            _ => all.insert(at, phrase(random)),
        }
    }
    all.join("\n")
}
