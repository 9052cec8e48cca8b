//! The exam's bill: what will be called, what it may cost, and anything to know before paying.

use std::collections::HashSet;

use super::{Rows, advice};
use crate::cases::{Kind, Set};
use crate::exam::{Plan, Summary};
use crate::git::{self, Change, Concern, Standing, Version};
use crate::runner::Caller;
use crate::text::{self, count, rounded, spaced_words};

pub struct Bill<'a> {
    pub set: &'a Set,
    pub change: Option<Change>,
    /// Cases whose prompt is more than the CLI takes.
    pub too_long: Vec<String>,
    /// This candidate's last run.
    pub last: Option<Summary>,
    /// Whether a public remote would be refused.
    pub needs_private_remote: bool,
}

impl Bill<'_> {
    /// `live` is `None` in a dry run, which starts no CLI and asks no remote.
    pub fn rows(&self, plan: &Plan, live: Option<(&Caller, &Standing)>) -> Rows {
        let set = self.set;
        let mut rows = Rows::new("The bill");
        rows.add("Candidate", plan.identity());
        match live {
            Some((caller, _)) => {
                caller.bill().into_iter().for_each(|(label, value)| _ = rows.add(label, value))
            }
            None => _ = rows.add("CLI", plan.candidate.server.name()),
        }
        self.instructions(plan, &mut rows);
        self.cases(plan, &mut rows);

        let jobs = plan.settings.jobs.or(live.map(|(caller, _)| caller.default_jobs()));
        let at_once = jobs
            .map(|jobs| format!(", {} at once", jobs.min(plan.calls.len())))
            .unwrap_or_default();
        let arms = plan.arms.iter().count();
        let factors = [
            (plan.calls.len() / arms / plan.settings.trials, "diff"),
            (arms, "arm"),
            (plan.settings.trials, "trial"),
        ];
        let factors: Vec<String> = factors
            .iter()
            .filter(|&&(n, noun)| n > 1 || noun == "diff")
            .map(|&(n, noun)| count(n, noun))
            .collect();
        let each = if factors.len() == 1 { "one a diff".into() } else { factors.join(" × ") };
        rows.add(
            "Calls",
            format!("{} ({each}; no grader model){at_once}", count(plan.calls.len(), "call")),
        );
        rows.add("Input", format!("about {} tokens", rounded(plan.estimated_tokens() as f64)));
        if let Some(Summary { id, calls, spend, .. }) = &self.last {
            rows.add(
                "Last run",
                format!(
                    "{} · {} · for {} ({id})",
                    spend.price(),
                    spend.tokens(),
                    count(*calls, "call")
                ),
            );
        }
        rows.add("Set", set.root.display());
        if let Some((_, Standing { destination, concerns })) = live {
            let is_detached = concerns.contains(&Concern::Detached);
            let concerns = concerns.iter().filter(|concern| {
                self.needs_private_remote
                    || !matches!(concern, Concern::Public(_) | Concern::MaybePublic(_))
            });
            rows.add_all("Pushes to", destination.iter().filter(|_| !is_detached))
                .add_all("Note", concerns.map(|concern| git::addressed(concern, &set.root)));
        }
        rows
    }

    fn instructions(&self, plan: &Plan, rows: &mut Rows) {
        let head = &plan.arms.head;
        let Some(change) = &self.change else {
            rows.add("Instructions", head);
            return;
        };
        rows.add("Instructions", &head.origin);
        for ((arm, instructions), Version { subject, .. }) in
            plan.arms.iter().zip([&change.head, &change.parent])
        {
            let version = instructions.version.as_deref().unwrap_or_default();
            let subject = Some(text::excerpt(subject, 50)).filter(|subject| !subject.is_empty());
            let subject = subject.map(|subject| format!(" ({subject})")).unwrap_or_default();
            rows.add(format!("Arm {arm}"), format!("{version}{subject} @ {}", instructions.hash()));
        }
        let since = change
            .revision
            .iter()
            .map(|(id, subject)| format!(", from commit {id} ({}) on", text::excerpt(subject, 50)));
        rows.add(
            "Change",
            format!("+{} -{} lines{}", change.added, change.removed, since.collect::<String>()),
        );
        if change.uncommitted_edits && change.head.commit.is_some() {
            rows.add(
                "Note",
                "The file has uncommitted edits, which neither arm holds. \
                 --uncommitted examines them.",
            );
        }
    }

    fn cases(&self, plan: &Plan, rows: &mut Rows) {
        let set = self.set;
        let of_kind = |kind| plan.cases.iter().filter(|case| case.kind == kind).count();
        let twins = plan.cases.iter().filter(|case| case.twin.is_some()).count();
        let (missed, seeded) = (of_kind(Kind::Missed), of_kind(Kind::Seeded));
        rows.add(
            "Cases",
            format!(
                "{} ({missed} missed, {seeded} seeded), {twins} with a clean twin",
                plan.cases.len()
            ),
        );
        if plan.settings.is_top_up {
            let examined = set.current().count() - plan.cases.len() - self.too_long.len();
            rows.add(
                "Top-up",
                format!("the other {} already have a result", count(examined, "case")),
            );
        }
        if set.current().all(|case| case.twin.is_none()) {
            rows.add("Note", "No case has a clean twin, so the bar cannot be met.");
        }

        let unusable = set.entries.iter().filter(|entry| entry.reading.case.is_none());
        let reason = |entry: &crate::cases::Entry| {
            let problem = entry.reading.problems.last().map_or("", |problem| &problem.message);
            format!("{}: {}", entry.name, problem.split(';').next().unwrap_or_default())
        };
        let too_long = self
            .too_long
            .iter()
            .map(|name| format!("{name}: its prompt is longer than this CLI takes"));
        rows.add_all("Skipped", unusable.map(reason).chain(too_long));

        let names = |names: Vec<&str>| (!names.is_empty()).then(|| names.join(", "));
        let over = set.entries.iter().filter(|entry| entry.is_over_cap).map(|entry| &*entry.name);
        rows.add_all(
            "Over the cap",
            names(over.collect()).map(|names| format!("{names} (not run; the cap is {})", set.cap)),
        );
        let flagged = set
            .entries
            .iter()
            .filter(|entry| plan.case(&entry.name).is_some() && !entry.reading.problems.is_empty());
        rows.add_all(
            "Flagged",
            names(flagged.map(|entry| &*entry.name).collect()).map(|names| {
                advice::completed(&format!("{names} (run all the same; see `evals list`)"))
            }),
        );

        let instructions: HashSet<String> =
            plan.arms.iter().map(|(_, arm)| spaced_words(&arm.text)).collect();
        let is_quoted = |what: String| {
            what.matches(' ').count() >= 4 && instructions.iter().any(|text| text.contains(&what))
        };
        let quoted = plan
            .cases
            .iter()
            .filter(|case| case.defects.iter().any(|defect| is_quoted(spaced_words(&defect.what))));
        rows.add_all(
            "Given away",
            names(quoted.map(|case| &*case.name).collect())
                .map(|names| format!("the instructions quote a Must name line of {names}")),
        );
    }
}
