//! Each rule in each language, and what must be left alone.

use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;

fn new_file<'a>(path: &'a str, text: &'a str) -> Changed<'a> {
    Changed { path, text, added: (1..=text.lines().count()).collect(), removed: BTreeMap::new() }
}

/// `body` as the one function of a file with that extension.
fn wrapped(extension: &str, body: &str) -> String {
    let (open, close) = match extension {
        "py" => ("async def run(a: int, b: int, c: str):", ""),
        "js" => ("async function run(a, b, c) {", "}"),
        "ts" | "tsx" => ("async function run(a: number, b: number, c: string) {", "}"),
        "go" => ("package p\nfunc run(a, b int, c string) error {", "}"),
        "rs" => ("fn run(a: u8, b: u8, c: &str) -> Result<()> {", "}"),
        "java" => ("class K { void run(int a, int b, String c) {", "} }"),
        "php" => ("<?php\nfunction run(int $a, int $b, string $c) {", "}"),
        _ => ("run() {", "}"),
    };
    format!("{open}\n    {}\n{close}\n", body.replace('\n', "\n    "))
}

fn planted(extension: &str, body: &str) -> Vec<String> {
    let (path, text) = (format!("src/lib.{extension}"), wrapped(extension, body));
    slips(&[new_file(&path, &text)]).into_iter().map(|slip| slip.after.trim().to_owned()).collect()
}

/// A language, some code, and a line that must be offered for it.
const OFFERED: &[(&str, &str, &str)] = &[
    ("py", "return a < b", "return a <= b"),
    ("py", "return a is not b", "return a is b"),
    ("py", "return a in b", "return a not in b"),
    ("py", "if a and b: go()", "if a or b: go()"),
    ("py", "if not ready(): go()", "if ready(): go()"),
    ("py", "return min(a, b)", "return max(a, b)"),
    ("py", "return all(f(x) for x in c)", "return any(f(x) for x in c)"),
    ("py", "await save(c)", "save(c)"),
    ("py", "copy(src, dst)", "copy(dst, src)"),
    ("py", "return c[len(c) - 1]", "return c[len(c)]"),
    ("py", "call(c, check=True)", "call(c, check=False)"),
    ("py", "try: go()\nexcept E: raise", "except E: pass"),
    ("py", "for x in c: total += x", "for x in c: total = x"),
    ("py", "for x in c:\n  if x: continue\n  go()", "if x: break"),
    ("js", "if (a >= b) go();", "if (a > b) go();"),
    ("js", "if (a || b) go();", "if (a && b) go();"),
    ("js", "return a === b;", "return a !== b;"),
    ("js", "const r = await get();", "const r = get();"),
    (
        "js",
        "try { return await get(); } catch { undo(); }",
        "try { return get(); } catch { undo(); }",
    ),
    ("js", "return c.some(f);", "return c.every(f);"),
    ("ts", "await save(c);", "save(c);"),
    ("ts", "return Math.max(a, b);", "return Math.min(a, b);"),
    ("ts", "move(a, b);", "move(b, a);"),
    ("tsx", "return <p hidden={a < b} />;", "return <p hidden={a <= b} />;"),
    ("go", "if a <= b { go1() }", "if a < b { go1() }"),
    ("go", "if err := f(); err != nil {\nreturn err\n}", "return nil"),
    ("go", "if a > 0 && b > 0 { go1() }", "if a > 0 || b > 0 { go1() }"),
    ("go", "move(a, b)", "move(b, a)"),
    ("go", "a = min(a, b)", "a = max(a, b)"),
    ("rs", "if a > b { go() }", "if a >= b { go() }"),
    ("rs", "file.flush()?;", "file.flush().ok();"),
    ("rs", "for i in a..=b { go(i) }", "for i in a..b { go(i) }"),
    ("rs", "let n = a.min(b);", "let n = a.max(b);"),
    ("rs", "if !ready() { go() }", "if ready() { go() }"),
    ("rs", "for x in c { if x { continue; } go() }", "for x in c { if x { break; } go() }"),
    ("java", "for (int i = 0; i < a; i++) go();", "for (int i = 0; i <= a; i++) go();"),
    ("java", "go(Math.min(a, b));", "go(Math.max(a, b));"),
    ("java", "move(a, b);", "move(b, a);"),
    ("java", "if (!ready()) go();", "if (ready()) go();"),
    ("php", "if ($a < $b) { go(); }", "if ($a <= $b) { go(); }"),
    ("php", "if ($a and $b) { go(); }", "if ($a or $b) { go(); }"),
    ("php", "if (!$a) { go(); }", "if ($a) { go(); }"),
    ("php", "return max($a, $b);", "return min($a, $b);"),
    ("php", "move($a, $b);", "move($b, $a);"),
    ("sh", "if [ \"$a\" -lt 3 ]; then go; fi", "if [ \"$a\" -le 3 ]; then go; fi"),
    ("sh", "if (( a < b )); then go; fi", "if (( a <= b )); then go; fi"),
    ("sh", "if [ -z \"$a\" ]; then go; fi", "if [ -n \"$a\" ]; then go; fi"),
    ("sh", "if [ \"$a\" = x ]; then go; fi", "if [ \"$a\" != x ]; then go; fi"),
    ("sh", "if [ -f a ] && [ -f b ]; then go; fi", "if [ -f a ] || [ -f b ]; then go; fi"),
    ("sh", "if ! ready; then go; fi", "if ready; then go; fi"),
    ("sh", "cd \"$a\" || exit 1", "cd \"$a\""),
];

#[test]
fn each_language_gets_the_slips_that_people_make_in_it() {
    let lacks = |&&(extension, body, line): &&(&str, &str, &str)| {
        !planted(extension, body).iter().any(|after| after == line)
    };
    let missing: Vec<_> = OFFERED.iter().filter(lacks).collect();
    assert!(missing.is_empty(), "{missing:#?}");
}

#[test]
fn text_types_tests_and_logging_take_no_slip() {
    let untouched = [
        ("py", "# a < b\nx = f'{a < b} and' + \"a == b\""),
        ("py", "assert a < b\nraise E(a + 1)"),
        ("py", "if a < b: logger.info(min(a, b))"),
        ("py", "def test_it(): return a < b\nclass Suite(TestCase): x = a < b"),
        ("py", "if __name__ == '__main__': go(a < b)"),
        ("py", "return name or 'guest'"),
        ("py", "query.all()\nadd(a, b)\nmove(b, c)"),
        ("js", "/* a < b */ go(`${a < b}`, /a<b/);"),
        ("js", "it('works', async () => { await go(a < b); });"),
        ("js", "if (a < b) { console.warn(a - 1); }"),
        ("js", "return await Promise.all(c);"),
        ("ts", "const m: Map<string, Array<number>> = f<A, B>(c);"),
        ("ts", "const r = await get();\nif (r === undefined) return;\nif (!r) return;"),
        ("tsx", "return <p>a && b</p>;"),
        ("go", "if a < b { log.Printf(\"a < b\") }\nio.Copy(dst, src)"),
        ("go", "err := f()\nreturn err"),
        ("go", "for range c { switch a { case 1: continue } }"),
        ("rs", "let v: Vec<[u8; N + 1]> = Vec::with_capacity(n + 1);"),
        ("rs", "go().await;\nlet n = get()?;\ndebug_assert!(a < b);"),
        (
            "rs",
            "#[cfg(test)]\n// Why.\nmod checks { fn f() { a < b; } }\n#[tokio::test]\n\
             fn g() { a < b; }",
        ),
        ("rs", "let r = a..=b;\nloop { continue; }"),
        ("java", "List<Map<A, B>> x; class T { @Test void f() { go(a < b); } }"),
        ("php", "// $a < $b\necho \"{$c[$a + 1]} && b\";"),
        ("sh", "sort < a > b # a && b\ncat <<E\n$(( a < b ))\nE\nmake && run"),
        ("sh", "if up; then make || run; fi"),
        ("rs", "ring.max();"),
        ("java", "if (a < b) { logger.log (c); }"),
        ("ts", "return !this.f || this.f();"),
        ("sh", "set -eu\ncd a || exit 1"),
    ];
    let found = untouched.map(|(extension, body)| planted(extension, body)).concat();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_boundary_stays_where_moving_it_changes_nothing_or_breaks_the_syntax() {
    let kept = [
        ("py", "if a > b: a = b", ">="),
        ("py", "return a if a < b else b", "<="),
        ("js", "return a < b ? a : b;", "<="),
        ("rs", "if a as usize <= n { go() }", " < "),
        ("sh", "if [[ a < b ]]; then go; fi", "<="),
    ];
    for (extension, body, sign) in kept {
        assert!(!planted(extension, body).iter().any(|after| after.contains(sign)), "{body}");
    }
}

#[test]
fn a_slip_that_does_not_parse_is_dropped_and_its_neighbours_kept() {
    let text = wrapped("go", "if a < b { f(40) }\nif a < 7 { g(a, 40) }");
    let mut file = new_file("a.go", &text);
    file.removed.insert(3, "if a < b { f(4x) ; }");
    let found = slips(&[file]);
    assert!(!found.iter().any(|slip| slip.after.contains("4x")), "{found:#?}");
    assert_eq!(found.iter().filter(|slip| slip.after.contains("<=")).count(), 2);
}

#[test]
fn an_old_value_goes_only_on_a_line_that_stays_in_the_diff() {
    let text = "WAIT = 60\ndef f():\n    get(url, timeout=45, retry=True)\n    sleep(60)\n    \
                return a <= b\n";
    let removed = [(1, "WAIT = 30"), (3, "    get(url, timeout=10)"), (5, "    return a < b")];
    let found = slips(&[Changed { removed: removed.into(), ..new_file("a.py", text) }]);
    let lines: Vec<&str> = found.iter().map(|slip| slip.after.trim()).collect();
    assert_eq!(lines, ["get(url, timeout=10, retry=True)", "sleep(30)", "return a >= b"]);
}

#[test]
fn a_slip_tells_its_place_and_drafts_its_case() {
    let text = "impl<T> Pager<T> {\r\n    fn more(&self) -> bool {\r\n        \
                if a < b { é() }\r\n        self.at < self.rows.len()\r\n    }\r\n}";
    let found = slips(&[Changed { added: vec![4], ..new_file("src/pager.rs", text) }]);
    assert!(found.iter().all(|slip| slip.line == 4));
    let Slip { before, after, symbol, title, what, .. } = &found[0];
    assert_eq!(
        [before, after],
        ["        self.at < self.rows.len()", "        self.at <= self.rows.len()"]
    );
    assert_eq!([symbol, title], ["Pager::more", "Pager::more is off by one at a boundary"]);
    assert!(
        what.starts_with("`self.at <= self.rows.len()` should be `self.at < self.rows.len()`: ")
    );
}

#[test]
fn tests_and_other_peoples_files_take_no_slip() {
    let tests = [
        "tests/a.js",
        "a/__tests__/b.js",
        "a.test.js",
        "a.spec.ts",
        "a_test.go",
        "test_a.py",
        "conftest.py",
        "src/ATest.java",
        "src/a/tests.rs",
    ];
    assert!(tests.iter().all(|path| is_test(path)));
    assert!(
        !["src/latest.rs", "contest/a.py", "attest.go", "src/spec.rs"]
            .iter()
            .any(|path| is_test(path))
    );
    let count = |path, header: &str| {
        slips(&[new_file(path, &format!("{header}\nif (a < b) go();\n"))]).len()
    };
    assert_eq!([count("a.js", ""), count("bin/tool", "#!/usr/bin/env node")], [2, 2]);
    for path in
        ["a.test.js", "vendor/a.js", "a.min.js", "dist/a.js", "a.gen.ts", "yarn.lock", "bin/tool"]
    {
        assert_eq!(count(path, ""), 0, "{path}");
    }
    assert_eq!(count("a.js", "// Code generated by a tool. DO NOT EDIT."), 0);
    assert_eq!(count("a.js", &"f();".repeat(200)), 0);
}

#[test]
fn in_damaged_code_each_slip_still_changes_one_added_line() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut seen = 0;
    for &(extension, body, _) in OFFERED.iter().cycle().take(600) {
        let mut chars: Vec<char> = wrapped(extension, body).chars().collect();
        for _ in 0..2 {
            let noise = ['é', '\n', '\r', '(', '"', ' ', '\u{feff}', '\0'][rng.random_range(0..8)];
            chars.insert(rng.random_range(0..chars.len()), noise);
        }
        let (path, text) = (format!("a.{extension}"), String::from_iter(chars));
        let added: Vec<usize> = (0..9).filter(|_| rng.random_bool(0.8)).collect();
        for slip in slips(&[Changed { added: added.clone(), ..new_file(&path, &text) }]) {
            let line = text.split('\n').nth(slip.line - 1).unwrap().trim_end_matches('\r');
            assert!(added.contains(&slip.line) && slip.before == line, "{text:?} {slip:?}");
            assert!(slip.after != line && !slip.after.contains('\n'), "{text:?} {slip:?}");
            seen += 1;
        }
    }
    assert!(seen > 200, "{seen}");
}

#[test]
fn a_long_diff_takes_a_few_parses_and_not_one_for_each_slip() {
    let time = |functions: usize| -> Duration {
        let text = wrapped("js", "if (a < b && !c) {\n  await go(a - 1);\n}").repeat(functions);
        let start = Instant::now();
        assert_eq!(slips(&[new_file("a.js", &text)]).len(), 6 * functions);
        start.elapsed()
    };
    assert!((0..3).any(|_| time(400) < 48 * time(25)));
}
