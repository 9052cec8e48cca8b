//! A skill run's bill: who will be called and how often, what will be run, and what agents will
//! see.

use std::path::{Path, PathBuf};

use crate::runner::{ATTEMPTS, Candidate};
use crate::skills::cast::{Crew, spelling};
use crate::skills::{Plan, Purpose, Run, Runs, Sequel, Survey};
use crate::text::{self, count, rounded};
use crate::ui::{Rows, advice};

pub struct Bill<'a> {
    pub plan: &'a Plan,
    pub survey: &'a Survey,
    pub crew: &'a Crew,
    /// The unfinished run that is taken up.
    pub like: Option<&'a Run>,
    pub runs: &'a Runs,
}

impl Bill<'_> {
    /// The most that are still to be paid for, retries aside.
    pub fn calls(&self) -> usize {
        let own = self.plan.most_calls() - self.like.map_or(0, Run::finished_calls);
        self.plan.purpose.sequels().iter().map(Sequel::calls).fold(own, usize::saturating_add)
    }

    pub fn rows(&self) -> Rows {
        let Self { plan, survey, crew, .. } = self;
        let mut rows = Rows::new("The bill");
        let skills =
            plan.skills.iter().map(|it| format!("{} ({})", it.skill.name, it.skill.path.display()));
        rows.add_all("Skill", skills);
        rows.add_all(
            "Evals",
            plan.evals.iter().map(|eval| {
                let (trials, weights) = (count(eval.trials, "trial"), eval.weights.sum());
                let passes = eval.required_passes.map_or("all".into(), |passes| passes.to_string());
                let scaled = (weights != 1.0)
                    .then(|| format!("; its weights add up to {weights}, and are scaled to 1"));
                let (id, threshold) = (text::one_line(&eval.id), eval.threshold);
                format!(
                    "{id}: {trials}, {passes} to reach {threshold}{}",
                    scaled.unwrap_or_default()
                )
            }),
        );
        role(&mut rows, "Agent", &plan.cast.agent, crew.agent.bill());
        role(&mut rows, "Judge", &plan.cast.judge, crew.judge.bill());
        if let Some((writer, caller)) = plan.cast.writer.as_ref().zip(crew.writer.as_ref()) {
            role(&mut rows, "Writer", writer, caller.bill());
        }
        let ruled = plan.evals.iter().filter(|eval| eval.rules.count() > 0);
        rows.add_all(
            "Tool rules",
            ruled.map(|it| format!("{} for {}", it.rules.count(), text::one_line(&it.id))),
        );
        self.add_calls(&mut rows);
        self.add_commands(&mut rows);
        if let Purpose::Crystallize(request) = &plan.purpose {
            let own = request.finish.uncommitted(&plan.root, &plan.subject().skill);
            let told =
                |file: PathBuf| format!("takes along your uncommitted edits to {}", file.display());
            rows.add_all("The commit", own.map(told));
        }

        let files = count(survey.file_count(), "file");
        rows.add("Copies", format!("one a trial, of {files} from {}", plan.root.display()));
        rows.add_all("Withheld", listed(survey.withheld.iter()));
        let unlinked = listed(survey.unlinked.iter());
        rows.add_all("Links cut", unlinked.map(|it| format!("{it} (to nothing that is copied)")));
        let giving_away = listed(survey.giving_away.iter());
        rows.add_all("Given away", giving_away.map(|it| format!("an assertion is quoted in {it}")));
        rows
    }

    fn add_calls(&self, rows: &mut Rows) {
        let Self { plan, crew, .. } = self;
        let each_arm: usize = plan.evals.iter().map(|eval| eval.trials).sum();
        let trials = format!("the agent and the judge for each of {}", count(each_arm, "trial"));
        let (most, each) = match plan.purpose {
            Purpose::Gate { .. } => ("", trials),
            Purpose::Compare => ("", format!("{trials}, with the skill and without")),
            Purpose::Crystallize(_) => {
                ("", format!("the writer, then {trials}, with the pattern and without"))
            }
            Purpose::Improve { rounds, .. } => (
                "up to ",
                format!(
                    "{trials}, then up to {} of the writer and those again",
                    count(rounds, "round")
                ),
            ),
        };
        let jobs = plan.settings.jobs.unwrap_or(crew.default_jobs()).min(plan.trials.len());
        rows.add(
            "Calls",
            format!("{most}{} ({each}), {jobs} at once", count(plan.most_calls(), "call")),
        );
        rows.add_all(
            "On a pass",
            plan.purpose.sequels().iter().map(|sequel| {
                format!(
                    "up to {} more, to crystallize {}",
                    count(sequel.calls(), "call"),
                    text::one_line(&sequel.eval_id)
                )
            }),
        );
        rows.add(
            "Retries",
            format!(
                "come on top: a call that fails, or whose verdict or draft is refused, is made \
                 once more, so at worst {}",
                count(self.calls().saturating_mul(ATTEMPTS), "call")
            ),
        );
        if let Some(like) = self.like {
            let (id, made) = (&like.id, like.finished_calls());
            rows.add(
                "Goes on",
                format!("with run {id}, which has made {made} of them (--again starts afresh)"),
            );
        } else if let Some(Run { id, .. }) = self.runs.unfinished().next() {
            let other = "is unfinished, but its files or settings differ";
            rows.add(
                "Note",
                advice::completed(&format!(
                    "Run {id} {other}. `evals skill resume --run {id}` goes on with it."
                )),
            );
        }
        let tokens = self.runs.last_tokens(&plan.cast.agent).map(|each| {
            let all = rounded(each * plan.trials.len() as f64);
            format!("about {all}, at the {} that a trial took in the last run", rounded(each))
        });
        rows.add(
            "Tokens",
            tokens.unwrap_or("unknown: an agent takes as many turns as it likes".into()),
        );
    }

    fn add_commands(&self, rows: &mut Rows) {
        let mut lines: Vec<String> = Vec::new();
        for (at, eval) in self.plan.evals.iter().enumerate() {
            for (position, command) in eval.commands().enumerate() {
                let restored = listed(self.survey.scripts_of(at, position)).unwrap_or(
                    "nothing, as it names no script that exists: the agent can change \
                     whatever it runs"
                        .into(),
                );
                let line = format!("$ {}  (restoring {restored})", text::one_line(command));
                lines.extend((!lines.contains(&line)).then_some(line));
            }
        }
        if !lines.is_empty() {
            lines.insert(0, "these run unconfined in each copy, on what the agent wrote:".into());
        }
        rows.add_all("Commands", lines);
    }
}

fn role(rows: &mut Rows, role: &str, candidate: &Candidate, details: Vec<(&str, String)>) {
    let details = details.into_iter().map(|(label, value)| format!("{label}: {value}"));
    rows.add_all(role, spelling(candidate).into_iter().chain(details));
}

fn listed(paths: impl Iterator<Item = impl AsRef<Path>>) -> Option<String> {
    text::first_few(paths.map(|path| path.as_ref().display().to_string()))
}
