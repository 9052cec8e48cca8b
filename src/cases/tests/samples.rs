//! The sample set.

use super::*;
use crate::cases::samples;

fn installed() -> Set {
    let root = tempfile::tempdir().unwrap();
    samples::install(root.path()).unwrap();
    Set::load(root.path(), 10).unwrap()
}

#[test]
fn the_samples_are_ten_flawless_seeded_cases_in_five_languages_or_more() {
    let set = installed();
    assert!(set.entries.iter().all(|entry| entry.reading.problems.is_empty()), "{:?}", set.entries);
    let mut endings = std::collections::HashSet::new();
    for case in set.usable() {
        let (planted, twin) =
            (diff::lines(&case.diff), diff::lines(&case.twin.as_ref().unwrap().diff));
        let [slip] = diff::changes_beyond(&planted, &twin)[..] else { panic!("{}", case.name) };
        assert!(
            case.kind == Kind::Seeded
                && (30..=150).contains(&planted.len())
                && samples::contains(case)
        );
        endings.insert(planted[slip].path.rsplit('.').next());
    }
    assert!(set.usable().count() == 10 && endings.len() >= 5);
}

#[test]
fn a_case_is_public_if_it_has_the_context_and_either_diff_of_a_sample() {
    let sample = installed().usable().next().unwrap().clone();
    let with_diff =
        |diff: &str| Case { name: "missed-x".into(), diff: diff.into(), ..sample.clone() };
    assert!(samples::contains(&with_diff(&sample.twin.as_ref().unwrap().diff)));
    assert!(!samples::contains(&with_diff("+x\n")));
    assert!(!samples::contains(&Case {
        context: format!("{}\nMore.", sample.context),
        ..sample.clone()
    }));
    assert!(samples::has_name(&sample.name) && !samples::has_name("seeded-b"));
}
