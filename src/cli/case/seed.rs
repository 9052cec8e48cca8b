//! `evals case seed`

use anyhow::{Context, Result, bail, ensure};

use super::CaseArgs;
use super::interview::Interview;
use super::proposal::Proposal;
use super::verify::VerifyArgs;
use crate::cases::{Kind, Twin};
use crate::cli::Exit;
use crate::cli::args::at_least_one;
use crate::git::source::Source;
use crate::seed::{self, Change, Planting};
use crate::text::{self, count};
use crate::ui::{preview, terminal};

/// How many slips fit on a screen.
const PAGE: usize = 5;

/// Plant one slip in a change that shipped
///
/// The shipped diff is the clean twin, and the planted diff differs from it on one added line.
/// The title, topic and Must name line are drafted from the slip.
/// On a terminal it asks for what is missing.
#[derive(clap::Args)]
pub struct Seed {
    /// List the slips, best first, and write nothing
    #[arg(long, conflicts_with = "pick")]
    list: bool,

    /// Print the list as JSON
    #[arg(long, requires = "list")]
    json: bool,

    /// The slip's number in --list, under the same flags [default: 1]
    #[arg(long, value_name = "N", value_parser = at_least_one::<usize>)]
    pick: Option<usize>,

    #[command(flatten)]
    verify: VerifyArgs,

    #[command(flatten)]
    case: CaseArgs,
}

impl Seed {
    pub fn run(self) -> Result<Exit> {
        if self.list { self.list() } else { Interview::hold(|interview| self.plant(interview)) }
    }

    fn list(&self) -> Result<Exit> {
        let source = Source::open(&self.case.repo)?;
        let range = self.case.range.as_ref().context("name the change with --range BASE..HEAD")?;
        let change = Change::read(&source, range, &self.case.paths)?;
        let all = seed::plantings(&change);
        let none = if all.is_empty() { no_slip(&change) } else { NONE_CAUGHT.into() };
        let plantings = self.verify.keep(&source, &change, all, usize::MAX)?;
        match (self.json, plantings.is_empty()) {
            (true, _) => terminal::out_json(&preview::slips_json(&plantings))?,
            (false, true) => terminal::say(&none),
            (false, false) => {
                preview::print_slips(&plantings)?;
                terminal::say("\nTo plant one, give --pick N in place of --list.");
            }
        }
        Ok(Exit::Done)
    }

    fn plant(&self, interview: &mut Interview) -> Result<Exit> {
        let args = &self.case;
        let (set, source) = (args.set.load()?, Source::open(&args.repo)?);
        interview.needs(&[
            ("--range BASE..HEAD", args.range.is_some()),
            ("--context FILE", args.context.is_some()),
        ])?;
        let question = "A change that shipped and is sound (BASE..HEAD, or one commit):";
        let change = interview.answer("--range", args.range.as_deref(), question, |range| {
            Change::read(&source, range, &args.paths)
        })?;
        // All that can be refused without a slip is, before any test suite runs.
        let mut proposal = Proposal::new(&set, &source, &change, Kind::Seeded);
        proposal.ensure_room(args)?;
        args.topic.iter().try_for_each(|topic| proposal.name(topic))?;
        interview.read_context(args)?;

        let planting = self.choose(&source, &change, interview)?;
        proposal.case.twin = Some(Twin { note: "As shipped.".into(), diff: change.diff() });
        proposal.case.diff = planting.diff();
        proposal.ensure_welcome(args)?;
        proposal.case.credit = "planted by evals".into();
        proposal.case.title =
            interview.title(args.title.as_deref().or(Some(&planting.slip.title)))?;
        proposal.case.defects = Some(args.defects())
            .filter(|given| !given.is_empty())
            .unwrap_or(vec![planting.defect()]);
        if args.topic.is_none() {
            proposal.name(&proposal.free_topic(&topic(&planting)))?;
        }
        if !self.verify.is_asked() {
            proposal.warnings.push(
                "nothing has shown that this slip compiles and changes behaviour; check that, or \
                 give --verify CMD"
                    .into(),
            );
        }
        proposal.settle(args, interview)
    }

    fn choose<'a>(
        &self,
        source: &Source,
        change: &'a Change,
        interview: &mut Interview,
    ) -> Result<Planting<'a>> {
        let all = seed::plantings(change);
        ensure!(!all.is_empty(), no_slip(change));
        let is_open = self.pick.is_none() && !self.case.yes && !self.verify.is_asked();
        let number = match is_open && all.len() > 1 && terminal::can_ask() {
            true => ask(&all, interview)?,
            false => self.pick.unwrap_or(1),
        };
        let beyond = |found| {
            format!("there is no slip {number}: --list shows only {}", count(found, "slip"))
        };
        ensure!(number <= all.len(), beyond(all.len()));
        let mut kept = self.verify.keep(source, change, all, number)?;
        match kept.len() {
            0 => bail!(NONE_CAUGHT),
            found if found < number => bail!(beyond(found)),
            _ => Ok(kept.swap_remove(number - 1)),
        }
    }
}

const NONE_CAUGHT: &str = "\
    The command passes with every slip. Check that it tests the changed code in the folder where \
    it runs, and no installed copy; or leave out --verify.";

fn no_slip(change: &Change) -> String {
    format!(
        "No slip fits the added lines of {}. Choose a change that adds logic outside its tests, \
         in Go, Java, JavaScript, PHP, Python, Rust, shell or TypeScript.",
        change.span
    )
}

fn ask(all: &[Planting], interview: &mut Interview) -> Result<usize> {
    let more = if all.len() > PAGE { ", or m for more" } else { "" };
    let question = format!("Which slip (1 to {}{more})? [1]", all.len());
    for (page, first) in all.chunks(PAGE).zip((1..).step_by(PAGE)).cycle() {
        preview::note_slips(page, first);
        let number = interview.answer("", None, &question, |answer| match answer {
            "" => Ok(Some(1)),
            "m" => Ok(None),
            _ => answer
                .parse()
                .ok()
                .filter(|number| (1..=all.len()).contains(number))
                .map(Some)
                .context("that is no slip's number"),
        })?;
        if let Some(number) = number {
            interview.remember("--pick", &number.to_string());
            return Ok(number);
        }
    }
    Ok(1)
}

/// The slip's own function, without its class, after its file where one word would say too little.
fn topic(Planting { slip, .. }: &Planting) -> String {
    let file = text::base_name(&slip.path).split('.').next();
    match slip.symbol.rsplit(['.', ':']).next().unwrap_or_default() {
        name if name.trim_matches('_').contains('_') => name.into(),
        name => format!("{} {name}", file.unwrap_or_default()),
    }
}
