//! The trial loop and the verdict, over an API of numbered cells. It makes no claim about any real one.

mod cells;
mod groups;
mod migration;
mod script;
mod trials;
mod verdicts;

use applyrace_model::{Code, FaultEffect};
use applyrace_reports::Row;

use self::cells::Cells;
use self::script::{Op, Script};
use crate::api::{Apis, Query};
use crate::checker::invariant::Invariant;
use crate::condition::{Condition, Truth};
use crate::explore::{Explorer, Helpers, Options, Tally};
use crate::gate::filters::Matcher;
use crate::gate::filters::faults::{Fault, Faults};
use crate::gate::filters::rules::Rule;
use crate::history::World;
use crate::search::Scheduler;
use crate::trial::{Experiment, Runner, TrialResult};

/// The values of some cells. One that is absent has none.
type Values<'v> = &'v [Option<i64>];

struct Toy {
    cells: Cells,
    experiment: Experiment,
}

impl Toy {
    /// The cell `a` starts at 0, and each actor runs one script.
    fn new(actors: &[(&'static str, &[Op])]) -> Self {
        let mut experiment = Experiment::default();
        for (name, ops) in actors {
            experiment.actors.push(Box::new(Script::new(name, ops)));
        }
        experiment.allow_groups(None);
        Self { cells: Cells::starting_with("a", 0), experiment }
    }

    fn condition(&mut self, cells: &[&str], holds: impl Fn(Values<'_>) -> Truth + 'static) -> Condition {
        let queries = cells.iter().map(|cell| Query::Object(cells::id(cell))).collect();
        Condition::new(queries, &Apis::new(vec![&mut self.cells]), move |answers| {
            holds(&answers.iter().map(|answer| answer.as_i64()).collect::<Vec<_>>())
        })
    }

    /// The invariant is named after its cells.
    fn with_invariant(mut self, cells: &[&str], always: Option<Condition>, finally: Option<Condition>) -> Self {
        self.experiment.checkers.push(Box::new(Invariant { name: cells.join(" "), always, finally }));
        self.experiment.allow_groups(None);
        self
    }

    fn always(mut self, cells: &[&str], holds: impl Fn(Values<'_>) -> bool + 'static) -> Self {
        let condition = self.condition(cells, move |values| Ok(holds(values)));
        self.with_invariant(cells, Some(condition), None)
    }

    fn finally(mut self, cells: &[&str], holds: impl Fn(Values<'_>) -> bool + 'static) -> Self {
        let condition = self.condition(cells, move |values| Ok(holds(values)));
        self.with_invariant(cells, None, Some(condition))
    }

    /// The rule refuses its requests while the cell `when_present` is there.
    fn with_rule(mut self, name: &str, requests: Matcher, when_present: &str) -> Self {
        let when = Some(self.condition(&[when_present], |values| Ok(values[0].is_some())));
        let (name, message) = (name.to_owned(), name.to_owned());
        self.experiment.filters.push(Box::new(Rule { name, requests, when, code: Code::Status(403), message }));
        self
    }

    fn with_fault(mut self, requests: Matcher, effect: FaultEffect, budget: u32) -> Self {
        let fault = Fault { name: "f".to_owned(), requests, effect, calls_for_rerun: false };
        self.experiment.filters.push(Box::new(Faults::new(vec![fault], budget, World::Closed)));
        self
    }

    fn runner(&mut self) -> Runner<'_> {
        Runner::new(&mut self.experiment, Apis::new(vec![&mut self.cells]))
    }

    async fn trial(&mut self, scheduler: &mut dyn Scheduler) -> TrialResult {
        self.runner().run(scheduler, &|_, _| false).await.unwrap()
    }

    async fn judge_with(&mut self, options: &Options) -> Row {
        self.judge_beside(&mut [], options).await
    }

    async fn judge_beside(&mut self, helpers: &mut [Self], options: &Options) -> Row {
        let (mut runner, mut tally) = (self.runner(), Tally::default());
        let helpers = Helpers::new(helpers.iter_mut().map(Self::runner).collect());
        let mut explorer =
            Explorer { runner: &mut runner, tally: &mut tally, helpers, options, on_progress: &mut |_| {} };
        explorer.explore().await.unwrap();
        let mut row = Row { explanation: explorer.explain().await.unwrap(), ..Row::default() };
        tally.fill(&mut row, &runner.experiment.redactor);
        row
    }

    async fn judge(&mut self) -> Row {
        self.judge_with(&Options::default()).await
    }
}
