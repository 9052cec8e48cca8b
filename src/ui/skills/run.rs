//! A finished skill run, as text.

use super::{change, learning, passes, result, score, token_change, tokens};
use crate::skills::files::{EVALS_FILE, Side};
use crate::skills::{Arm, Comparison, Cycle, Fate, Grade, Purpose, Run, Shift, Tally, trace};
use crate::stats::{pass_at_k, pass_hat_k};
use crate::text::{self, count};
use crate::ui::{Grid, Rows};

/// The k of pass@k and pass^k in the table. `--json` has every k.
const K: usize = 3;
/// The fewest pairs from which the sign-flip test can conclude anything.
const TELLING_PAIRS: usize = 6;

pub fn report(run: &Run) -> String {
    let (with, mut rows) = (run.tallies(Arm::WithSkill), Rows::default());
    let tables = match &run.plan.purpose {
        Purpose::Gate { .. } => {
            let passed = with.iter().filter(|tally| tally.has_passed()).count();
            let of = count(with.len(), "eval");
            rows.add("Result", format!("{}: {passed} of {of} passed", result(run.has_passed())));
            format!("{}{}", table(&with), failures(&with))
        }
        Purpose::Compare => {
            let without = run.tallies(Arm::WithoutSkill);
            conclusions(&mut rows, &without, &with);
            sides(["without", "with"], &without, &with).to_string()
        }
        Purpose::Improve { .. } => learning::improvement(run, &mut rows),
        Purpose::Crystallize(request) => learning::crystal(run, request.finish, &mut rows),
    };
    let Cycle { tool_rag_hits, tool_rag_misses, .. } = Cycle::of(run, "");
    let ruled = tool_rag_hits.zip(tool_rag_misses);
    rows.add_all(
        "Tool rules",
        ruled.map(|(hits, misses)| {
            format!("{} kept to them, {misses} did not", count(hits, "step"))
        }),
    );
    rows.add("Agent", &run.costs.agent).add("Judge", &run.costs.judge);
    rows.add_all("Writer", (!run.rounds().is_empty()).then_some(&run.costs.writer));
    rows.add("Traces", run.folder.join(trace::FOLDER).display());
    format!("{tables}\n{rows}")
}

pub fn next_step(run: &Run) -> Option<String> {
    let id = &run.id;
    let improve = |name: &str| {
        let usual = run.plan.file == run.plan.root.join(EVALS_FILE);
        let file = run.plan.file.to_string_lossy();
        let words = ["evals", "skill", "improve", name, "--file", &file];
        shlex::try_join(words.into_iter().take(if usual { 4 } else { 6 })).unwrap_or_default()
    };
    match run.plan.purpose {
        _ if !run.is_recorded => None,
        _ if run.can_retry() => Some(format!(
            "The agent's work is kept. To have the unjudged trials judged:\n  evals skill resume \
             --run {id} --retry-failed"
        )),
        Purpose::Improve { apply: false, .. } if run.kept().is_some() && !run.is_applied => {
            Some(format!(
                "Read it, then put it in place with:\n  {} --apply",
                improve(&run.plan.subject().skill.name)
            ))
        }
        _ => None,
    }
}

pub(super) fn table(tallies: &[Tally]) -> Grid {
    let k = tallies.iter().map(|tally| tally.grades.len()).fold(K, usize::min);
    let (any, all) = (format!("pass@{k}"), format!("pass^{k}"));
    let mut grid = Grid::new(&["Eval", "Result", "Passes", "Score", "Needs", &any, &all, "Tokens"]);
    for tally in tallies {
        let (trials, passes) = (tally.grades.len(), tally.passes());
        grid.add([
            text::one_line(&tally.eval.id),
            result(tally.has_passed()).into(),
            super::passes(&tally.side()),
            score(tally.score()),
            tally.eval.threshold.to_string(),
            score(Some(pass_at_k(trials, passes, k))),
            score(Some(pass_hat_k(trials, passes, k))),
            tokens(tally.tokens()),
        ]);
    }
    grid
}

/// For each eval with a trial that did not pass: each reason once, with the trials that have it.
fn failures(tallies: &[Tally]) -> String {
    let of_eval = |tally: &Tally| {
        let mut reasons: Vec<(String, Vec<String>)> = Vec::new();
        for grade in &tally.grades {
            for reason in faults(tally, grade) {
                let number = grade.trial.number.to_string();
                match reasons.iter_mut().find(|(known, _)| *known == reason) {
                    Some((_, trials)) => trials.push(number),
                    None => reasons.push((reason, vec![number])),
                }
            }
        }
        let mut rows = Rows::new(text::one_line(&tally.eval.id));
        for (reason, trials) in &reasons {
            let noun = if trials.len() == 1 { "Trial" } else { "Trials" };
            rows.add(format!("{noun} {}", text::excerpt(&trials.join(", "), 16)), reason);
        }
        rows.add_all("Weakest", weakest(tally));
        format!("\n{rows}")
    };
    tallies.iter().filter(|tally| tally.passes() < tally.grades.len()).map(of_eval).collect()
}

/// "error_recovery 0.40, plan_coherence 0.60"
pub(super) fn weakest(tally: &Tally) -> Option<String> {
    let weak = tally.weak().into_iter().map(|(it, figure)| format!("{it} {}", score(Some(figure))));
    weak.reduce(|all, next| format!("{all}, {next}"))
}

/// Why a trial did not pass, one reason a line.
pub(super) fn faults(tally: &Tally, grade: &Grade) -> Vec<String> {
    let (trouble, threshold) =
        (text::excerpt(grade.trouble.unwrap_or_default(), 300), tally.eval.threshold);
    let overall = match (grade.fate, grade.total) {
        (Fate::Open, _) => Some("not finished".to_owned()),
        (Fate::Crashed, _) => Some(format!("the agent failed twice: {trouble}")),
        (Fate::Unjudged, _) => Some(format!("unjudged: {trouble}")),
        (_, total) => total
            .filter(|&it| it < threshold)
            .map(|it| format!("scored {it:.4}, under {threshold}")),
    };
    let broken = grade.assertions.iter().filter_map(|(assertion, finding)| {
        let evidence = text::excerpt(&finding.filter(|finding| !finding.passed)?.evidence, 200);
        Some(format!("does not hold: {assertion} · {evidence}"))
    });
    overall.into_iter().chain(broken).collect()
}

/// Two arms, eval by eval.
pub(super) fn sides(names: [&str; 2], old: &[Tally], new: &[Tally]) -> Grid {
    let mut grid = Grid::new(&["Eval", "", "Passes", "Score", "Tokens"]).ruled();
    for (old, new) in old.iter().zip(new) {
        let Comparison { score: scores, pass_rate, tokens: spent } = Comparison::of_eval(old, new);
        let delta = |shift: Option<Shift>| shift.map(|shift| shift.delta);
        let column = |cell: fn(&Side) -> String, last| {
            [cell(&old.side()), cell(&new.side()), last].join("\n")
        };
        grid.add([
            text::one_line(&new.eval.id),
            format!("{}\n{}\ndifference", names[0], names[1]),
            column(passes, change(delta(pass_rate))),
            column(|it| score(it.score), change(delta(scores))),
            column(|it| tokens(it.tokens), token_change(delta(spent))),
        ]);
    }
    grid
}

fn conclusions(rows: &mut Rows, without: &[Tally], with: &[Tally]) {
    let evals: Vec<Comparison> =
        without.iter().zip(with).map(|(a, b)| Comparison::of_eval(a, b)).collect();
    let whole = Comparison::of_skill(&evals);
    let lines = |Comparison { score, pass_rate, tokens }: &Comparison| {
        let line = |name, shift: &Option<Shift>, show: fn(Option<f64>) -> String| match shift {
            Some(shift) => format!("{name} {}: {}", show(Some(shift.delta)), shift.conclusion),
            None => format!("{name} not measured"),
        };
        [
            line("score", score, change),
            line("pass rate", pass_rate, change),
            line("tokens", tokens, token_change),
        ]
    };
    for (tally, comparison) in with.iter().zip(&evals) {
        rows.add_all(&tally.eval.id, lines(comparison));
    }
    if evals.len() > 1 {
        rows.add_all("The skill", lines(&whole));
    }
    let left_out = |fate, noun| {
        let mut grades = without.iter().chain(with).flat_map(|it| &it.grades);
        let first = grades.find(|grade| grade.fate == fate)?;
        let all = count(1 + grades.filter(|grade| grade.fate == fate).count(), noun);
        let trouble = text::excerpt(first.trouble.unwrap_or_default(), 300);
        Some(format!("The differences leave out {all}. One said: {trouble}"))
    };
    let notes = [
        with.iter().any(|tally| tally.grades.len() < TELLING_PAIRS).then(|| {
            format!(
                "Under {TELLING_PAIRS} trials no difference can be told from chance; raise \
                 --trials."
            )
        }),
        (2..TELLING_PAIRS).contains(&evals.len()).then(|| {
            format!("To conclude about the skill as a whole takes {TELLING_PAIRS} evals.")
        }),
        left_out(Fate::Crashed, "crashed trial"),
        left_out(Fate::Unjudged, "unjudged trial"),
        evals.iter().any(|eval| eval.score.is_none()).then(|| {
            "Where an arm has no judged trial, nothing is compared or recorded as a comparison."
                .into()
        }),
    ];
    rows.add_all("Note", notes.into_iter().flatten());
}
