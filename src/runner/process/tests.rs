//! Programs that misbehave in every way we know, and what is left of them afterwards.

use std::future::pending;
use std::path::Path;

use rustix::process::{Pid, test_kill_process};
use tempfile::TempDir;

use super::*;

const LONG: Duration = Duration::from_secs(60);

fn shell(script: &str, folder: &TempDir) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", script])
        .env("EVALS_MODEL", "any")
        .current_dir(folder.path().canonicalize().unwrap());
    command
}

async fn finish(script: &str, input: &str) -> Output {
    let folder = TempDir::new().unwrap();
    run(&mut shell(script, &folder), input, LONG, pending(), |_| None).await.unwrap()
}

async fn until(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        sleep(Duration::from_millis(10)).await;
    }
}

/// The processes that have written their ids to the file `pids`.
fn pids(folder: &Path) -> Vec<Pid> {
    let text = std::fs::read_to_string(folder.join("pids")).unwrap_or_default();
    text.lines().filter_map(|line| Pid::from_raw(line.parse().ok()?)).collect()
}

/// A script that starts a child of each kind, and how many they are.
fn brood() -> (String, usize) {
    let child = "sh -c 'trap \"\" TERM; echo $$ >> pids; exec sleep 300'";
    let mut children = vec![format!("{child} &"), format!("({child} >/dev/null 2>&1 &);")];
    if cfg!(target_os = "linux") {
        children.push(format!("setsid {child} &"));
        children.push(
            "(setsid sh -c 'echo $$ >> pids; cd /; exec sleep 300' >/dev/null 2>&1 &);".into(),
        );
    }
    let count = children.len();
    let wait = format!("until [ $(cat pids | wc -l) -eq {count} ]; do sleep 0.01; done;");
    (format!("{} {wait}", children.join(" ")), count)
}

#[tokio::test]
async fn nothing_outlives_an_exit_a_timeout_an_interrupt_or_a_dropped_call() {
    for way in ["exit", "timeout", "interrupt", "drop"] {
        let (folder, (brood, count)) = (TempDir::new().unwrap(), brood());
        let script = format!("{brood} echo reply; [ {way} = exit ] || sleep 300");
        let all_started = || until(|| pids(folder.path()).len() == count);
        let interrupted =
            async { if way == "interrupt" { all_started().await } else { pending().await } };
        let timeout = if way == "timeout" { Duration::from_secs(2) } else { LONG };
        let mut command = shell(&script, &folder);
        tokio::select! {
            output = run(&mut command, "", timeout, interrupted, |_| None) => {
                let output = output.unwrap();
                match way {
                    "exit" => assert_eq!((output.succeeded(), &*output.stdout), (true, "reply\n")),
                    "timeout" => assert_eq!(output.end, End::TimedOut),
                    _ => assert_eq!(output.end, End::Interrupted),
                }
            }
            () = all_started(), if way == "drop" => {}
        }
        let pids = pids(folder.path());
        assert_eq!(pids.len(), count, "{way}");
        // A daemon lives until the calls of the other tests have ended too.
        until(|| pids.iter().all(|&pid| test_kill_process(pid).is_err())).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_daemon_that_no_call_started_is_spared() {
    finish("true", "").await;
    let folder = TempDir::new().unwrap();
    let mut git = shell("setsid sleep 300 >/dev/null 2>&1 & echo $! > pids", &folder);
    git.env_remove("EVALS_MODEL").status().await.unwrap();
    finish("sleep 300 & echo reply", "").await;
    let daemon = pids(folder.path())[0];
    rustix::process::kill_process(daemon, rustix::process::Signal::KILL)
        .expect("it is still alive");
}

#[tokio::test]
async fn a_large_input_arrives_whole_and_need_not_be_read() {
    let input = "é 0123456789\r\n".repeat(200_000);
    assert!(finish("cat", &input).await.stdout == input);
    let unread = finish("echo reply", &input).await;
    assert!(unread.succeeded() && unread.stdout == "reply\n");
}

#[tokio::test]
async fn invalid_utf8_spoils_only_itself() {
    assert_eq!(finish(r"printf 'a\377b'", "").await.stdout, "a\u{fffd}b");
}

#[tokio::test]
async fn output_may_reach_the_limit_and_not_pass_it() {
    let full = finish(&format!("head -c {OUTPUT_LIMIT} /dev/zero"), "").await;
    assert!(full.succeeded() && full.stdout.len() == OUTPUT_LIMIT);
    for flood in [&format!("head -c {} /dev/zero", OUTPUT_LIMIT + 1), "cat /dev/zero"] {
        let output = finish(flood, "").await;
        assert_eq!((output.end, output.stdout.len()), (End::Flooded, 0));
    }
}

#[tokio::test]
async fn only_the_end_of_standard_error_is_kept() {
    let output = finish("head -c 5000000 /dev/zero >&2; echo why >&2; echo reply", "").await;
    assert_eq!((output.stdout.as_str(), output.stderr.len()), ("reply\n", STDERR_TAIL));
    assert!(output.stderr.ends_with("why\n"));
}

#[tokio::test]
async fn a_program_that_hangs_after_its_last_event_is_dismissed() {
    let folder = TempDir::new().unwrap();
    let mut command = shell("trap '' TERM; printf la; sleep 0.1; echo st; sleep 300", &folder);
    let watch = |line: &[u8]| (line == b"last\n").then_some(Duration::ZERO);
    let output = run(&mut command, "", LONG, pending(), watch).await.unwrap();
    assert_eq!((output.end, output.stdout.as_str()), (End::Dismissed, "last\n"));
}

#[tokio::test]
async fn a_reply_counts_if_it_finished_before_the_interrupt_and_not_because_of_it() {
    for (script, finished) in
        [("echo all", true), ("trap 'exit 0' TERM; echo half; sleep 300", false)]
    {
        let folder = TempDir::new().unwrap();
        // Blocking keeps the runtime from hearing of the exit first.
        let interrupted = async { std::thread::sleep(Duration::from_secs(1)) };
        let output =
            run(&mut shell(script, &folder), "", LONG, interrupted, |_| None).await.unwrap();
        assert_eq!(output.succeeded(), finished, "{output:?}");
        assert!(!output.stdout.is_empty());
    }
}
