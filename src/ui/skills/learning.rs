//! What came of improving a skill, or of crystallizing an eval, as text.

use super::run::{sides, table, weakest};
use super::tokens;
use crate::skills::files::{PatternRow, Skill};
use crate::skills::learning::workflow::Finish;
use crate::skills::learning::{Round, Ruling, kept_pattern, revision};
use crate::skills::{Arm, Run};
use crate::text;
use crate::ui::Rows;

/// The tables. What they come to goes into `rows`.
pub(super) fn improvement(run: &Run, rows: &mut Rows) -> String {
    let (baseline, skill) = (run.tallies(Arm::WithSkill), &run.plan.subject().skill);
    let failing = || baseline.iter().filter(|tally| run.is_failing(tally));
    let mut weak = Rows::default();
    weak.add_all(
        "Weak",
        failing().filter_map(|it| Some(format!("{}: {}", it.eval.id, weakest(it)?))),
    );
    let mut tables = format!("{}{}{weak}", Rows::new("The skill as it was"), table(&baseline));
    let rounds = run.rounds();
    for round in &rounds {
        let heading = format!("Round {}", round.number);
        tables += &format!("\n{}", tried(run, round, &heading, "Rule", ["before", "revised"]));
    }
    rows.add(
        "Result",
        match run.kept() {
            Some(_) if run.is_applied => {
                format!("the revision is in place in {}", skill.file().display())
            }
            Some(_) => format!("proposed in {}", revision::proposal_file(skill).display()),
            None if !rounds.is_empty() => "no revision is kept, and the skill is as it was".into(),
            None if run.has_succeeded() => "nothing fails, so there is nothing to improve".into(),
            None => {
                "some trials crashed or are unjudged, so there is no baseline to improve on".into()
            }
        },
    );
    tables
}

/// The tables. What they come to goes into `rows`.
pub(super) fn crystal(run: &Run, finish: Finish, rows: &mut Rows) -> String {
    match kept_pattern(run, "") {
        Some(pattern) => describe(rows, &pattern, &run.plan.subject().skill, finish),
        None => _ = rows.add("Result", "no pattern is kept, and the skill is as it was"),
    }
    let rounds = run.rounds();
    rounds
        .iter()
        .map(|round| tried(run, round, "The pattern", "Title", ["without", "with"]))
        .collect()
}

/// For a trace that has been crystallized before.
pub fn known(pattern: &PatternRow, skill: &Skill, finish: Finish) -> String {
    let mut rows = Rows::new("It has its pattern already (--again draws another)");
    describe(&mut rows, pattern, skill, finish);
    rows.to_string()
}

fn describe(rows: &mut Rows, pattern: &PatternRow, skill: &Skill, finish: Finish) {
    rows.add("Pattern", pattern.path.display()).add("Tokens", saving(pattern));
    rows.add_all("Workflow", finish.promote.then(|| skill.workflow().display().to_string()));
    let commit =
        "git holds the skill's patterns and SKILL.md as they stand, with any edits of yours";
    rows.add_all("Commit", finish.commit.then_some(commit));
}

/// "saves 3.0k a trial (14k without, 11k with): inconclusive (p = 0.250)"
pub fn saving(pattern: &PatternRow) -> String {
    let effect = match pattern.tokens_saved {
        None => return "not measured: the agent reported no tokens".into(),
        Some(0.0) => "saves nothing".to_owned(),
        Some(saved @ 0.0..) => format!("saves {} a trial", tokens(Some(saved))),
        Some(saved) => format!("costs {} more a trial", tokens(Some(-saved))),
    };
    let conclusion = pattern.conclusion.iter().map(|it| format!(": {}", text::one_line(it)));
    let (without, with) = (tokens(pattern.tokens_without), tokens(pattern.tokens_with));
    format!("{effect} ({without} without, {with} with){}", conclusion.collect::<String>())
}

fn tried(run: &Run, round: &Round, heading: &str, label: &str, names: [&str; 2]) -> String {
    let mut rows = Rows::new(match &round.ruling {
        Ruling::Open => format!("{heading} is not finished"),
        Ruling::Kept => format!("{heading} is kept"),
        Ruling::ThrownAway(why) => format!("{heading} is thrown away: {}", text::excerpt(why, 300)),
    });
    let Some(draft) = round.draft else { return rows.to_string() };
    let grid = sides(names, &run.tallies(round.base), &run.tallies(Arm::Draft(round.number)));
    format!("{}{grid}", rows.add(label, &draft.summary))
}
