//! The trial loop and the verdict, over an API of numbered cells. It makes no claim about any real one.

mod cells;
mod groups;
mod script;
mod trials;
mod verdicts;

use applyrace_model::Kinds;
use applyrace_reports::Row;
use applyrace_scenarios::Strategy;
use serde_json::Value;

use self::cells::Cells;
use self::script::{Op, Script};
use crate::api::{Api, Apis};
use crate::checkers::invariant::Invariant;
use crate::explore::{Explorer, Helpers, Options, Tally};
use crate::gate::filters::faults::Faults;
use crate::gate::filters::rules::Rule;
use crate::search::Scheduler;
use crate::strategy::ResolvedStrategy;
use crate::trial::{Experiment, Runner, TrialResult};

struct Toy {
    cells: Cells,
    strategy: ResolvedStrategy,
    experiment: Experiment,
}

impl Toy {
    /// The cell `a` starts at 0. `keys` are a scenario's invariants, rules and faults, and each actor runs one script.
    async fn new(keys: Value, actors: &[(&'static str, &[Op])]) -> Self {
        let mut cells = Cells::default();
        cells.values.insert("a".to_owned(), 0);
        cells.snapshot().await.unwrap();
        let mut kinds = Kinds::default();
        kinds.add(cells::id("a").kind);
        let strategy = Strategy::of_spec("toy", serde_json::from_value(keys).unwrap(), Vec::new());
        let strategy = ResolvedStrategy::new(&strategy, &kinds).unwrap();

        let (apis, mut experiment) = (Apis::new(vec![&mut cells]), Experiment::default());
        experiment.filters.push(Box::new(Faults::new(&strategy)));
        for (name, rule) in &strategy.spec.rules {
            experiment.filters.push(Box::new(Rule::new(name, rule, &strategy, &apis)));
        }
        for (name, invariant) in &strategy.spec.invariants {
            experiment.checkers.push(Box::new(Invariant::new(name, invariant, &strategy, &apis)));
        }
        for (name, ops) in actors {
            experiment.actors.push(Box::new(Script::new(name, ops)));
        }
        experiment.allow_groups(None);
        Self { cells, strategy, experiment }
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
