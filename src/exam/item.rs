//! The things that a human marks: each defect in each reply to its diff, and each alarm.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::Call;
use super::run::Reply;
use crate::cases::{Case, Defect, Severity};
use crate::score::{self, Doubt, Fate, Finding, ItemId, Mark, Review, Target};
use crate::text;

/// A finding and its number, which is unique in the run, so that a mistyped mark is refused.
#[derive(Clone, Copy, Debug)]
pub struct Numbered<'a> {
    pub number: usize,
    pub finding: &'a Finding,
}

/// A reply, as it is marked.
#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    pub reply: &'a Reply,
    pub(super) first_number: usize,
}

impl<'a> Script<'a> {
    /// Its findings, then any P0 or P1 that its body holds and its list lacks.
    pub fn findings(self) -> impl Iterator<Item = Numbered<'a>> {
        let all = self.reply.review.findings.iter().chain(self.unlisted());
        all.zip(self.first_number..).map(|(finding, number)| Numbered { number, finding })
    }

    pub fn unlisted(self) -> &'a [Finding] {
        match &self.reply.review.doubt {
            Some(Doubt::Unlisted(findings)) => findings,
            _ => &[],
        }
    }

    /// The finding that `mark` points at, by its number or by its line.
    pub fn finding(self, mark: Mark) -> Option<&'a Finding> {
        let is_it = |found: &Numbered| {
            mark == Mark::Finding(found.number) || mark == Mark::Line(found.finding.line)
        };
        self.findings().find(is_it).map(|found| found.finding)
    }

    /// How the reply rates the line `number`, if that opens a finding or lies in the body of one.
    fn rating(self, number: usize) -> Option<Severity> {
        // Read only so far, the line is the end of the finding that it belongs to.
        let so_far: Vec<&str> = self.reply.text.lines().take(number).collect();
        let last = Review::read(&so_far.join("\n")).findings.pop()?;
        let whole = text::spaced_words(&format!("{} {}", last.text, last.detail));
        let is_within = whole.contains(&text::spaced_words(so_far.last()?));
        (last.line == number || is_within).then_some(last.severity)
    }

    /// The words that `mark` points at.
    pub fn quote(self, mark: Mark) -> Option<String> {
        match (self.finding(mark), mark) {
            (Some(finding), _) => Some(finding.to_string()),
            (None, Mark::Line(number)) => {
                let line = self.reply.text.lines().nth(number.checked_sub(1)?)?;
                Some(text::one_line(line)).filter(|line| !line.is_empty())
            }
            (None, _) => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    Awaited,
    /// With the second failure's reason.
    FailedTwice(&'a str),
    Script(Script<'a>),
}

impl<'a> Answer<'a> {
    pub fn script(self) -> Option<Script<'a>> {
        match self {
            Self::Script(script) => Some(script),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DefectItem<'a> {
    pub id: ItemId,
    pub call: &'a Call,
    pub case: &'a Case,
    pub defect: &'a Defect,
    pub answer: Answer<'a>,
    /// A call that failed twice needs no human: it is marked none.
    pub mark: Option<Mark>,
}

/// What is known of each defect, so that its diffs are compared once, and not once a trial.
#[derive(Default)]
pub struct Targets<'a>(HashMap<*const Defect, Target<'a>>);

impl<'a> DefectItem<'a> {
    /// The reply's findings, likeliest first, and the suggestion.
    /// There is none where the human must read the reply.
    pub fn ranked(&self, targets: &mut Targets<'a>) -> (Vec<Numbered<'a>>, Option<Mark>) {
        let Answer::Script(script) = self.answer else { return (Vec::new(), self.mark) };
        let numbered: Vec<Numbered> = script.findings().collect();
        let findings: Vec<Finding> = numbered.iter().map(|found| found.finding.clone()).collect();
        let target =
            targets.0.entry(self.defect).or_insert_with(|| Target::new(self.case, self.defect));
        let ranking = score::rank(target, &findings);
        let ranked: Vec<Numbered> = ranking.order.iter().map(|&at| numbered[at]).collect();
        let likeliest = ranked.first().filter(|_| ranking.names_it);
        let suggestion = likeliest.map_or(Mark::None, |found| Mark::Finding(found.number));
        (ranked, self.doubt().is_none().then_some(suggestion))
    }

    /// Why the human must read the reply.
    pub fn doubt(&self) -> Option<&'a Doubt> {
        self.answer.script()?.reply.review.doubt.as_ref()
    }

    /// What `mark` would make of the defect.
    pub fn fate(&self, mark: Mark) -> Fate {
        let Answer::Script(script) = self.answer else { return Fate::FailedTwice };
        match (script.finding(mark), mark) {
            (Some(finding), _) => Fate::rated(finding.severity),
            (None, Mark::Line(number)) => script.rating(number).map_or(Fate::Named, Fate::rated),
            (None, _) => Fate::Missed,
        }
    }
}

/// A P0 or P1 on a clean twin, or a reply to one that cannot be taken as clean.
#[derive(Clone, Copy, Debug)]
pub struct AlarmItem<'a> {
    pub id: ItemId,
    pub call: &'a Call,
    pub case: &'a Case,
    pub script: Script<'a>,
    /// `None` where the item is the reply's [`Doubt`].
    pub finding: Option<&'a Finding>,
    /// The case that an earlier run made of this same defect.
    pub deposited_as: Option<&'a str>,
    pub mark: Option<Mark>,
}

impl AlarmItem<'_> {
    pub fn text(&self) -> String {
        match (self.finding, &self.script.reply.review.doubt) {
            (Some(finding), _) => finding.text.clone(),
            (None, doubt) => doubt.as_ref().map(Doubt::to_string).unwrap_or_default(),
        }
    }

    pub fn suggestion(&self) -> Option<Mark> {
        self.deposited_as.map(|_| Mark::Real)
    }

    pub fn is_real(&self) -> bool {
        matches!(self.mark, Some(Mark::Real | Mark::Line(_)))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Defect(DefectItem<'a>),
    Alarm(AlarmItem<'a>),
}

impl<'a> Item<'a> {
    pub fn id(&self) -> ItemId {
        match self {
            Self::Defect(DefectItem { id, .. }) | Self::Alarm(AlarmItem { id, .. }) => *id,
        }
    }

    pub fn mark(&self) -> Option<Mark> {
        match self {
            Self::Defect(DefectItem { mark, .. }) | Self::Alarm(AlarmItem { mark, .. }) => *mark,
        }
    }

    pub fn case(&self) -> &'a Case {
        match self {
            Self::Defect(DefectItem { case, .. }) | Self::Alarm(AlarmItem { case, .. }) => case,
        }
    }

    pub fn call(&self) -> &'a Call {
        match self {
            Self::Defect(DefectItem { call, .. }) | Self::Alarm(AlarmItem { call, .. }) => call,
        }
    }

    pub fn script(&self) -> Option<Script<'a>> {
        match self {
            Self::Defect(item) => item.answer.script(),
            Self::Alarm(item) => Some(item.script),
        }
    }

    /// Refuses a mark that this item cannot take.
    pub fn check(&self, mark: Mark) -> Result<()> {
        let id = self.id();
        let Some(script) = self.script() else {
            ensure!(
                mark == Mark::None,
                "{id}'s call failed twice, so it is a miss; `evals resume --retry-failed` calls \
                 it again"
            );
            return Ok(());
        };
        match (self, mark) {
            (Self::Defect(_), Mark::False | Mark::Real) => {
                bail!(
                    "{id} is a defect: give the finding that names it (F4), a line of the reply \
                     (L12), or none"
                )
            }
            (Self::Alarm(_), Mark::Finding(_))
            | (Self::Alarm(AlarmItem { finding: Some(_), .. }), Mark::Line(_)) => {
                bail!("{id} is an alarm: mark it false, real or none")
            }
            (Self::Alarm(AlarmItem { finding: None, .. }), Mark::Real)
                if script.unlisted().is_empty() && script.reply.text.trim().contains('\n') =>
            {
                bail!(
                    "{id} is a whole reply, and a new case needs the defect in one line; give \
                     that line, as in {id}=L12"
                )
            }
            (_, Mark::Finding(_)) if script.finding(mark).is_none() => {
                bail!("{mark} is not in the reply for {id}; `evals show {id}` lists its findings")
            }
            (_, Mark::Line(number)) if script.quote(mark).is_none() => {
                bail!(
                    "the reply for {id} has no text on line {number}; `evals show {id}` numbers \
                     its lines"
                )
            }
            _ => Ok(()),
        }
    }
}
