//! Files as people save and type them.

use serde_json::Value;

use crate::support::{Sandbox, assert_holds, case, column};

const FIXTURES: [(&str, &str); 4] = [
    ("missed-fence-inside-diff", include_str!("../../fixtures/cases/missed-fence-inside-diff.md")),
    (
        "missed-two-defects-no-twin",
        include_str!("../../fixtures/cases/missed-two-defects-no-twin.md"),
    ),
    ("seeded-no-key", include_str!("../../fixtures/cases/seeded-no-key.md")),
    ("seeded-typed-by-hand", include_str!("../../fixtures/cases/seeded-typed-by-hand.md")),
];

/// `text` as it is, with CRLF, with a byte-order mark, and as UTF-16 in both byte orders.
pub fn encodings(text: &str) -> [Vec<u8>; 5] {
    let crlf = text.replace('\n', "\r\n");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}").encode_utf16().flat_map(bytes).collect()
    };
    [
        text.into(),
        crlf.clone().into(),
        format!("\u{feff}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ]
}

/// The listing and the prompts.
fn results(sandbox: &Sandbox) -> (Value, Value) {
    let exam = sandbox.exam(&["--dry-run", "--json", "--seed", "1"]);
    (sandbox.evals(&["list", "--json"]).ok().json(), exam.ok().json())
}

#[test]
fn the_fixtures_read_as_expected_in_every_encoding() {
    let sandbox = Sandbox::empty();
    let read = |encoding: usize| {
        FIXTURES
            .iter()
            .for_each(|(name, file)| sandbox.write_case(name, &encodings(file)[encoding]));
        let instructions = &encodings("Be strict.\n\nVery strict.\n")[encoding];
        sandbox.write("home/.agents/skills/workflow/references/phase-4-review.md", instructions);
        results(&sandbox)
    };
    let (listing, prompts) = read(0);
    (1..5).for_each(|encoding| assert_eq!(read(encoding), (listing.clone(), prompts.clone())));

    let cases = &listing["cases"];
    assert_eq!(column(cases, "usable"), ["true", "true", "false", "true"]);
    assert_eq!(column(cases, "has_twin"), ["true", "false", "null", "true"]);
    assert_eq!(column(cases, "problems").iter().filter(|problems| *problems == "[]").count(), 3);
    assert_eq!((&cases[3]["kind"], &cases[3]["added"]), (&"seeded".into(), &"2026-10-04".into()));
    assert_eq!(
        cases[3]["defects"][0],
        "P1 · shop/shipping.py shipping_fee · a subtotal of exactly 50.00 pays shipping, because \
         the comparison is strict"
    );
    assert_eq!(
        cases[1]["defects"][1],
        "P1 · upload/save.go Save · the file is not closed when store.Put fails · descriptors run \
         out"
    );

    let prompts = column(&prompts["calls"], "prompt");
    let holding = |text: &str| prompts.iter().filter(|prompt| prompt.contains(text)).count();
    assert_eq!(prompts.len(), 5);
    assert_eq!(holding(" ## Must name\n \n Every account must name its currency.\n````\n"), 2);
    assert_eq!(holding("+    return Decimal(\"4.90\")\n"), 2);
    assert_eq!([holding("+\tfile, err"), holding("{{ .Name }}"), holding("@README.md")], [1; 3]);
    assert_eq!([holding("As shipped"), holding("whole point"), holding("no test")], [0; 3]);
}

#[test]
fn a_large_diff_with_odd_lines_arrives_intact() {
    let sandbox = Sandbox::new();
    let lines = "+\tpad = \"ünï $HOME `x` \\n @file\"\r\n ```\n".repeat(28_000);
    sandbox
        .write_case("seeded-b", case("seeded-b", "2026-01-02").replace("+    return 5\n", &lines));
    sandbox.write(
        "reviewer/review.sh",
        "cat > \"${0%/*}/prompt.$$\"; echo '## Final findings'; echo '- none'",
    );
    sandbox.exam(&["--yes"]).ok();
    let prompts = std::fs::read_dir(sandbox.path("reviewer"))
        .unwrap()
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    assert!(lines.len() > 1 << 20);
    assert_eq!(prompts.filter(|prompt| prompt.contains(&lines)).count(), 2);
}

#[test]
fn instructions_that_cannot_be_used_are_refused_with_the_cause() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        (vec![b'x'; (4 << 20) + 1], "over the limit of 4 MiB"),
        (b" \n".into(), "are empty"),
        (b"caf\xe9".into(), "not UTF-8"),
    ] {
        sandbox.write("work/guide.md", content);
        assert_holds(
            &sandbox.exam(&["--yes", "--instructions", "guide.md"]).exits(2).stderr,
            cause,
        );
    }
    sandbox.exam(&["--yes", "--instructions", "/dev/zero"]).exits(2).says("not a regular file");
    assert!(sandbox.calls().is_empty());
}

#[test]
fn a_huge_case_is_skipped_without_being_read() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.in_set("seeded-huge.md")).unwrap().set_len(50 << 30).unwrap();
    let script = format!("ulimit -v 500000 2>/dev/null; exec {} list", crate::support::EVALS);
    let listed =
        crate::support::Ran::from(sandbox.command("sh", &["-c", &script]).output().unwrap());
    listed.ok().prints("seeded-huge.md:1: (skipped) cannot be read: it is over the limit of 4 MiB");
}
