//! Writing a case, and naming its file.

use super::*;
use crate::text::slug;

#[test]
fn a_case_in_our_own_shape_is_written_back_byte_for_byte() {
    assert_eq!(markdown(&flawless(CLEAN)).unwrap(), CLEAN);
}

#[test]
fn a_case_that_would_not_read_back_is_refused() {
    let case = || flawless(CLEAN);
    let minor = Defect { severity: Severity::P2, ..case().defects[0].clone() };
    for (case, cause) in [
        (Case { diff: " x\n".into(), ..case() }, "a diff that changes a line"),
        (
            Case { twin: Some(Twin { note: String::new(), diff: " x\n".into() }), ..case() },
            "a diff that changes a line",
        ),
        (Case { defects: vec![case().defects[0].clone(), minor], ..case() }, "a P0 or P1 defect"),
        (Case { diff: "+\0\n".into(), ..case() }, "holds binary data"),
    ] {
        assert_holds(&markdown(&case).unwrap_err().to_string(), cause);
    }
}

#[test]
fn a_slug_is_short_and_holds_only_words() {
    assert_eq!(slug("Stale `cursor`: ../page 2!"), "stale-cursor-page-2");
    assert_eq!(slug(&"seventy ".repeat(9)), ["seventy"; 6].join("-"));
}
