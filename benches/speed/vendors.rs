//! Twenty sealed calls of each real CLI against a server on loopback, and how much of that time is
//! ours.

use std::fs;
use std::time::{Duration, Instant, SystemTime};

use evals::runner::Cli;

use crate::server::{Answer, ModelServer};
use crate::support::{NO_FINDINGS, case};
use crate::user::User;

pub fn run() {
    let Ok(clis) = std::env::var("EVALS_TEST_CLIS") else {
        return println!(
            "Set EVALS_TEST_CLIS to the folder in which .ci/contract has put the CLIs."
        );
    };
    println!(
        "| CLI | The whole command | Outside the calls | The same, with the first proof |\n\
         |---|--:|--:|--:|"
    );
    for cli in Cli::ALL {
        let server = ModelServer::start(|_, _| Answer::text(NO_FINDINGS));
        let user = User::new(cli, &server);
        for name in (4..=10).map(|number| format!("seeded-n{number}")) {
            user.write_case(&name, case(&name, "2026-02-01"));
        }
        user.commit_and_push();
        // Each process of the CLI leaves two files, whose times are its start and its end.
        let log = user.path("log");
        user.wrap(&format!(
            ": > {0}/$$.start; {clis}/{cli} \"$@\"; code=$?; : > {0}/$$.end; exit $code",
            log.display()
        ));

        let lap = || {
            let _ = fs::remove_dir_all(&log);
            fs::create_dir(&log).unwrap();
            let start = Instant::now();
            user.run(&["--again"]).ok();
            let whole = start.elapsed();
            let times = |ending: &str| {
                let files = fs::read_dir(&log)
                    .unwrap()
                    .flatten()
                    .filter(|file| file.path().extension().unwrap() == ending);
                let mut times: Vec<SystemTime> =
                    files.map(|file| file.metadata().unwrap().modified().unwrap()).collect();
                times.sort_by(|a, b| b.cmp(a));
                times
            };
            // The calls are the last twenty to start.
            (
                whole,
                whole.saturating_sub(times("end")[0].duration_since(times("start")[19]).unwrap()),
            )
        };
        let (_, with_proof) = lap();
        let (mut wholes, mut ours): (Vec<Duration>, Vec<Duration>) = (0..3).map(|_| lap()).unzip();
        wholes.sort();
        ours.sort();
        println!("| `{cli}` | {:.2?} | {:.0?} | {with_proof:.2?} |", wholes[1], ours[1]);
    }
}
