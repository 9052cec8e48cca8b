//! Case files and sets, read as a whole. Most tests edit [`CLEAN`] and look at what changes.

mod identity;
mod integrity;
mod noise;
mod properties;
mod reading;
mod samples;
mod set;
mod spoilers;
mod write;

use super::{Case, Defect, Kind, Paper, Reading, Set, Severity, Side, Twin, diff, markdown};

const CLEAN: &str = "\
# Free shipping starts late
Kind: seeded
Source: shop · run b · 1111111..2222222
Added: 2026-01-02 · planted by a model

## Context
Shipping is free from 50 upward.

## Diff
```diff
--- /dev/null
+++ b/shop/b.py
@@ -0,0 +1,4 @@
+def fee_b(total):
+    if total > 50:
+        return 0
+    return 5
```

## Clean diff
As shipped.
```diff
--- /dev/null
+++ b/shop/b.py
@@ -0,0 +1,4 @@
+def fee_b(total):
+    if total >= 50:
+        return 0
+    return 5
```

## Must name
- P1 · shop/b.py fee_b · an order of exactly 50 pays shipping, because the comparison is strict
";

/// One "line: message" a problem.
fn listed(reading: &Reading) -> String {
    reading
        .problems
        .iter()
        .map(|problem| format!("{}: {}\n", problem.line, problem.message))
        .collect()
}

/// Whether `file` is usable, and its problems.
fn problems(file: &str) -> (bool, String) {
    let reading = Reading::new("seeded-b", file);
    (reading.case.is_some(), listed(&reading))
}

/// The case in `file`, which must have no problem.
#[track_caller]
fn flawless(file: &str) -> Case {
    let reading = Reading::new("seeded-b", file);
    assert_eq!(listed(&reading), "", "{file}");
    reading.case.unwrap()
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
