//! Taking a skill run from its bill, through its calls, to its report.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::cli::calls::{self, Resumable, accept, halt, make_ready};
use crate::cli::exit::{Exit, Halt};
use crate::cli::worker::{self, Errand};
use crate::disk;
use crate::skills::cast::{Cast, Crew};
use crate::skills::files::{Project, RuleBook};
use crate::skills::learning::revision;
use crate::skills::{self, OpenRun, Order, Plan, Purpose, Run, Runs, Stage, Survey, record};
use crate::ui::skills::bill::Bill;
use crate::ui::{self, terminal};

pub struct Sitting {
    pub state: PathBuf,
    pub json: bool,
    pub detach: bool,
}

impl Sitting {
    /// Starts a run, or goes on with a like one.
    pub fn start(&self, project: &Project, order: Order) -> Result<Exit> {
        let cast = order.cast.clone();
        let (run, crew) = self.bill(project, order)?;
        self.go_on(run, &cast, Some(crew))
    }

    /// Everything up to the first call. Nothing is spent here.
    fn bill(&self, project: &Project, mut order: Order) -> Result<(OpenRun, Crew)> {
        let (yes, again, rules) = (order.yes, order.again, RuleBook::read(&project.root)?);
        for eval in order.evals.iter_mut().filter(|eval| eval.skill.is_some()) {
            eval.rules = rules.matching(&project.listing_of(eval)?.skill, &eval.task)?;
        }
        let secret = order.settings.secret_with(&self.state);
        let survey = Survey::new(project, &order.evals, &secret)?;
        let plan = Plan::new(project, &survey, order)?;
        record::ensure_possible(project, &plan)?;

        let crew = make_ready(plan.cast.prepare(&self.state))?;
        let runs = Runs::new(&self.state, &project.root);
        let like = runs.like(&plan).filter(|_| !again);
        let like = like.map(|like| OpenRun::claim(&like.folder)).transpose()?;
        let bill =
            Bill { plan: &plan, survey: &survey, crew: &crew, like: like.as_deref(), runs: &runs };
        bill.rows()
            .add_all("Warning", rules.strays(project).into_iter().chain(rules.warning))
            .note();
        accept(yes, !self.json && terminal::can_ask(), bill.calls())?;

        let mut run = like.map_or_else(|| runs.start(&plan, &survey, again), Ok)?;
        terminal::say(&format!("\nRun {}", run.id));
        run.settle(plan.settings);
        Ok((run, crew))
    }

    /// `crew` is for a run that has just prepared one for its bill.
    pub fn go_on(&self, mut run: OpenRun, cast: &Cast, crew: Option<Crew>) -> Result<Exit> {
        if self.detach && !run.open_calls().is_empty() {
            return self.detach(run, cast);
        }
        if self.detach && !run.is_recorded && !run.plan.purpose.sequels().is_empty() {
            let why = anyhow!("what follows from this run makes calls too, and cannot be detached");
            return Err(self.stop(&run, &why));
        }
        let run = &mut run;
        let (was_recorded, mut sequels) = (run.is_recorded, Vec::new());
        let finished = self.finish(run, cast, crew);
        // Also after a stop, so that an older report cannot pass for this run's.
        let junit = run.plan.settings.junit.as_deref();
        let reported = junit.map(|file| disk::replace(file, &ui::skills::junit::report(run)));
        let finished = finished.and(reported.transpose()).map_err(|error| halt(&**run, &error));
        let followed = finished.and_then(|_| match was_recorded {
            true => Ok(()),
            false => self.follow(run, &mut sequels),
        });
        if self.json || run.is_recorded {
            self.report(run, &sequels)?;
        }
        followed.map(|()| Exit::yes_if(run.has_succeeded()))
    }

    fn finish(&self, run: &mut OpenRun, cast: &Cast, crew: Option<Crew>) -> Result<()> {
        self.call(run, cast, crew)?;
        if run.is_recorded { Ok(()) } else { record::record(run) }
    }

    /// Makes the calls that are open, if any is.
    pub fn call(&self, run: &mut OpenRun, cast: &Cast, crew: Option<Crew>) -> Result<()> {
        if run.open_calls().is_empty() {
            return Ok(());
        }
        let crew = &crew.map_or_else(|| make_ready(cast.prepare(&self.state)), Ok)?;
        let stage = Stage::new(&run.plan.settings, cast, crew, &self.state);
        let mut progress = calls::progress(&**run);
        calls::make(async |interrupt| {
            skills::call(run, &stage, interrupt, |notice| progress.show(notice)).await
        })
    }

    /// Hands the calls of `run` to a worker.
    /// Whoever resumes it records it, and so gets its verdict.
    fn detach(&self, run: OpenRun, cast: &Cast) -> Result<Exit> {
        let (folder, settings) = (run.folder.clone(), run.plan.settings.clone());
        drop(run);
        let errand = Errand::Skill { cast: Box::new(cast.clone()), settings };
        let started = worker::start(&folder, &errand);
        let run = Run::read(&folder)?;
        started.map_err(|error| self.stop(&run, &error))?;
        self.leave(&run)
    }

    /// For a run whose calls go on without us. It has passed no gate yet, so this is never exit 0.
    pub fn leave(&self, run: &Run) -> Result<Exit> {
        if self.json {
            self.report(run, &[])?;
        }
        let way_on = run.way_on();
        terminal::say(&format!(
            "Its calls are under way. Wait for them, and get the result:\n  {way_on}"
        ));
        Ok(Exit::Stopped)
    }

    /// The error for calls that ended early. A program still gets its JSON.
    pub fn stop(&self, run: &Run, error: &anyhow::Error) -> anyhow::Error {
        let printed = if self.json { self.report(run, &[]) } else { Ok(()) };
        printed.err().unwrap_or_else(|| halt(run, error))
    }

    /// What was asked for should the run go well: applying its revision, or crystallizing its
    /// evals.
    fn follow(&self, run: &mut OpenRun, sequels: &mut Vec<OpenRun>) -> Result<()> {
        match run.plan.purpose.clone() {
            Purpose::Improve { apply: true, .. } => revision::apply(run, &self.state)
                .map_err(|error| Halt(Exit::No, format!("{error:#}")).into()),
            Purpose::Gate { sequels: wanted } if run.has_passed() => {
                for sequel in wanted {
                    let billed = run.plan.project().and_then(|project| {
                        self.bill(
                            &project,
                            sequel.order(run, &project, &Runs::new(&self.state, &project.root))?,
                        )
                    });
                    match billed {
                        Ok((mut next, crew)) => {
                            let finished = self.finish(&mut next, &run.cast, Some(crew));
                            finished.map_err(|error| halt(&*next, &error))?;
                            sequels.push(next);
                        }
                        Err(error) if Exit::of(&error) == Exit::Interrupted => return Err(error),
                        // The gate has been passed, whatever becomes of this.
                        Err(error) => terminal::say(&format!("Nothing is crystallized: {error:#}")),
                    }
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Reports an earlier run in place of a new one, which would also have written `junit`.
    pub fn recall(&self, run: &Run, junit: Option<&Path>) -> Result<Exit> {
        if let Some(file) = junit {
            disk::replace(file, &ui::skills::junit::report(run))?;
        }
        self.report(run, &[]).map(|()| Exit::Done)
    }

    /// Prints a run, with those that followed from it, and what comes next.
    fn report(&self, run: &Run, sequels: &[OpenRun]) -> Result<()> {
        let sequels = sequels.iter().map(|sequel| &**sequel);
        if self.json {
            terminal::out_json(&ui::skills::json::run(run, sequels))?;
        } else {
            let reports = [run].into_iter().chain(sequels).map(ui::skills::run::report);
            terminal::out(&Vec::from_iter(reports).join("\n"))?;
        }
        ui::skills::run::next_step(run).iter().for_each(|step| terminal::say(&format!("\n{step}")));
        Ok(())
    }
}
