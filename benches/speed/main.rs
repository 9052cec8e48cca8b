//! How fast the release binary is, through its command line.
//! `docs/performance.md` tells how to run this.

#![expect(clippy::print_stdout, reason = "the figures are what it is for")]

mod commands;
mod rivals;
mod skills;
mod stopwatch;
mod vendors;

#[path = "../../tests/vendors/server.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod server;
#[path = "../../tests/cli/support/mod.rs"]
#[allow(unused_imports, reason = "the tests use the rest")]
mod support;
#[path = "../../tests/vendors/user.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod user;

fn main() {
    let asked: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 4] = [
        ("rivals", rivals::run),
        ("commands", commands::run),
        ("skills", skills::run),
        ("vendors", vendors::run),
    ];
    for (name, part) in parts {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            println!("\n## {name}\n");
            part();
        }
    }
}
