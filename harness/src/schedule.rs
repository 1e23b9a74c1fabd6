//! A saved order, from which a failure can be replayed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use applyrace_engine::checker::OUTAGE;
use applyrace_engine::history::{Chance, Class, Outcome, Redactor, Reference};
use applyrace_engine::search::{ChoiceKind, Migration, Replay, SavedStep, Trace};
use applyrace_kubernetes::checkers::{kept_objects, rollouts};
use applyrace_model::words::PRINCIPAL_ACCESS;
use applyrace_model::{Place, Settings, Time};
use applyrace_reports::Engine;
use applyrace_scenarios::{Scenario, ScenarioOrigin};
use applyrace_terraform::dry::Breadth;
use applyrace_terraform::source::Folder;
use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::actors::terraform::Scoping;
use crate::checkers::declared_fields;
use crate::error::Result;
use crate::relay::{RecordedValues, SavedValues};
use crate::setup::{SavedScope, TerraformChange, TestCase};

const FORMAT: u64 = 1;

/// Raise it whenever a release changes which requests are steps, or what a step is called. A schedule with a lower
/// number is then [migrated](Migration) as it is replayed.
const STEPS_VERSION: u32 = 3;

/// How the names begin of the breaches that a schedule with a lower version of steps cannot have saved.
const CHECKED_SINCE_VERSION_2: [&str; 3] = [OUTAGE, rollouts::NAME, PRINCIPAL_ACCESS];

/// The steps and choices of one trial, and how it ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    format: u64,
    scenario: String,
    strategy: String,
    #[serde(default)]
    engine: Engine,
    /// For a scenario: where it is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    source: Option<ScenarioOrigin>,
    /// For a Terraform change: all that is needed to make it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<TerraformChange>,
    /// For a file: where it was, in case the schedule is replayed from another folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    absolute_path: Option<PathBuf>,
    /// For a change that has had a dry pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scope: Option<SavedScope>,
    /// For a change in a repository: the top of the working tree that its paths are in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checkout: Option<PathBuf>,
    /// Absent in the schedules of the first release, which is 0.
    #[serde(default)]
    steps_version: u32,
    /// The random names and the like that its steps were made with.
    #[serde(default, skip_serializing_if = "SavedValues::is_empty")]
    made_up: SavedValues,
    settings: Settings,
    pub(crate) ending: SavedEnding,
    durations: BTreeMap<String, Time>,
    /// Faults, and lapses of a cached token: whether each happened.
    mishaps: BTreeMap<String, bool>,
    steps: Vec<SavedStep>,
    /// For an order that is wrong because another ends differently: that other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reference: Option<SavedReference>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedReference {
    pub(crate) order: Order,
    pub(crate) chance: Chance,
}

/// The steps and choices of one trial. A schedule has the same three fields for its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    durations: BTreeMap<String, Time>,
    mishaps: BTreeMap<String, bool>,
    steps: Vec<SavedStep>,
}

impl Order {
    fn of(trace: &Trace, redactor: &Redactor) -> Self {
        let (mut durations, mut mishaps) = (BTreeMap::new(), BTreeMap::new());
        for (choice, value) in &trace.choices {
            let name = redactor.clean_names(&choice.name);
            match choice.kind {
                ChoiceKind::Duration(_) => durations.extend([(name, Time::millis(*value))]),
                ChoiceKind::Fault | ChoiceKind::Lapse => mishaps.extend([(name, *value == 1)]),
            }
        }
        Self { durations, mishaps, steps: SavedStep::all(trace, |name| redactor.clean_names(name)) }
    }

    /// Follows the order exactly.
    pub(crate) fn replay(&self) -> Replay<'_> {
        Replay::new(&self.steps, self.choices())
    }

    /// Follows the order of an earlier release as closely as today's steps allow.
    pub(crate) fn migration(&self) -> Migration<'_> {
        Migration::new(&self.steps, self.choices())
    }

    fn choices(&self) -> HashMap<&str, u64> {
        let durations = self.durations.iter().map(|(name, time)| (name.as_str(), time.as_millis()));
        let mishaps = self.mishaps.iter().map(|(name, happened)| (name.as_str(), u64::from(*happened)));
        durations.chain(mishaps).collect()
    }
}

/// What a replay must come to. The text of errors is no part of it, as it varies with the server's version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SavedEnding {
    error: bool,
    broken: Vec<String>,
    outages: Vec<String>,
    /// Absent in the schedules of the first release, which did not look for what is lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    losses: Option<Vec<String>>,
}

impl SavedEnding {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        let sorted = |names: Vec<&String>| {
            names.into_iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        Self {
            error: outcome.class() == Class::Loud,
            broken: sorted(outcome.broken.iter().map(|breach| &breach.name).collect()),
            outages: sorted(outcome.outages.iter().map(|outage| &outage.breach.name).collect()),
            losses: Some(sorted(outcome.losses.iter().map(|breach| &breach.name).collect())),
        }
    }

    /// Whether this is how the schedule ended, in all that was looked at then.
    pub(crate) fn repeats(mut self, schedule: &Schedule) -> bool {
        let saved = &schedule.ending;
        if schedule.steps_version < 2 {
            let was_looked_for = |name: &String| !CHECKED_SINCE_VERSION_2.iter().any(|start| name.starts_with(start));
            self.broken.retain(was_looked_for);
            self.outages.retain(was_looked_for);
        }
        if saved.losses.is_none() {
            self.losses = None;
            self.broken.retain(|name| {
                saved.broken.contains(name) || ![kept_objects::NAME, declared_fields::NAME].contains(&name.as_str())
            });
        }
        self == *saved
    }
}

impl std::fmt::Display for SavedEnding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let broken = self.broken.iter().chain(self.losses.iter().flatten()).map(|name| format!("\"{name}\" is broken"));
        let outages = self
            .outages
            .iter()
            .filter(|name| !self.broken.contains(name))
            .map(|name| format!("\"{name}\" was broken on the way"));
        let parts: Vec<String> =
            self.error.then(|| "an apply fails".to_owned()).into_iter().chain(broken).chain(outages).collect();
        f.write_str(&if parts.is_empty() { "nothing breaks".to_owned() } else { parts.join(", and ") })
    }
}

impl Schedule {
    pub(crate) fn new(
        test_case: &TestCase,
        trace: &Trace,
        outcome: &Outcome,
        reference: Option<&Reference>,
        recorded_values: &RecordedValues,
        redactor: &Redactor,
    ) -> Self {
        let strategy = &test_case.strategy;
        let change = match &test_case.change {
            Some(change) if strategy.spec.change.is_none() => Some(change.self_contained()),
            _ => None,
        };
        let Order { durations, mishaps, steps } = Order::of(trace, redactor);
        let save = |reference: &Reference| SavedReference {
            order: Order::of(&reference.trace, redactor),
            chance: reference.chance.without(|object| redactor.clean_names(object) != object),
        };
        Self {
            format: FORMAT,
            scope: test_case.scoping.as_ref().map(|Scoping { dry, fallbacks, .. }| SavedScope {
                breadth: dry.findings.scope.breadth,
                environment: dry.findings.assumptions.environment.clone(),
                fallbacks: fallbacks.clone(),
            }),
            checkout: change.as_ref().and_then(|change| match &change.after {
                Folder::Dir(dir) => checkout_of(dir),
                _ => None,
            }),
            scenario: strategy.spec.name.clone(),
            strategy: strategy.name.clone(),
            absolute_path: if let ScenarioOrigin::File(path) = &strategy.origin {
                std::path::absolute(path).ok()
            } else {
                None
            },
            engine: test_case.engine,
            source: change.is_none().then(|| strategy.origin.clone()),
            change,
            steps_version: STEPS_VERSION,
            made_up: recorded_values.saved(|text| redactor.holds_a_secret(text)),
            settings: strategy.settings.clone(),
            ending: SavedEnding::of(outcome),
            durations,
            mishaps,
            steps,
            reference: reference.map(save),
        }
    }

    /// Reads a schedule that this release or an earlier one saved.
    pub fn read(path: &Path) -> Result<Self> {
        let help = "give a file from the `schedules` folder of a report";
        Ok(applyrace_reports::read_saved(path, "schedule", FORMAT, help)?)
    }

    /// Leads a change's paths into the working tree around `dir`, if that is another checkout of its repository.
    pub fn move_to<'f>(&'f mut self, dir: &'f Path) -> LocalBoxFuture<'f, ()> {
        Box::pin(async move {
            let (Some(change), Some(from), Some(to)) = (&self.change, &self.checkout, checkout_of(dir)) else { return };
            let mut moved = serde_json::to_value(change).unwrap_or_default();
            move_paths(&mut moved, from, &to);
            let Ok(moved) = serde_json::from_value::<TerraformChange>(moved) else { return };
            // A commit tells one repository from another. With none, the folders have to have gone from where they were.
            let is_the_same =
                matches!(moved.before, Folder::Git { .. }) || change.after.clone().pinned().await.is_err();
            if is_the_same && moved.before.clone().pinned().await.is_ok() && moved.after.clone().pinned().await.is_ok()
            {
                self.change = Some(moved);
            }
        })
    }

    /// The file's content.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// `SCENARIO STRATEGY`.
    pub fn title(&self) -> String {
        format!("{} {}", self.scenario, self.strategy)
    }

    /// What it is an order of, with no leave to run commands. A scenario is read again from its file, or from `instead`.
    pub fn test_case(&self, instead: Option<ScenarioOrigin>) -> Result<TestCase> {
        let mut test_case = self.source_test_case(instead)?;
        test_case.saved_values = self.made_up.clone();
        // The first release had no dry pass, and raced all of the root.
        let whole_root = SavedScope { breadth: Breadth::WholeRoot, ..SavedScope::default() };
        test_case.saved_scope = Some(self.scope.clone().unwrap_or(whole_root));
        Ok(test_case)
    }

    fn source_test_case(&self, instead: Option<ScenarioOrigin>) -> Result<TestCase> {
        let place = Place::file(&self.title());
        if let Some(mut change) = self.change.clone() {
            if instead.is_some() {
                return Err(place
                    .error("this schedule is of a Terraform change, and has no scenario", "leave --scenario out")
                    .into());
            }
            change.inputs.allow_exec = false;
            return Ok(TestCase::change(change)?);
        }
        let saved = match (&self.source, &self.absolute_path) {
            (Some(ScenarioOrigin::File(path)), absolute) => {
                [path].into_iter().chain(absolute).find(|path| path.exists()).cloned().map(ScenarioOrigin::File)
            }
            (source, _) => source.clone(),
        };
        let origin = instead.or(saved).ok_or_else(|| {
            place.error("the schedule's scenario is no longer where it was", "name it with --scenario FILE")
        })?;
        let strategy = Scenario::load(origin)?.strategy(&self.strategy, &self.settings)?;
        Ok(TestCase::on(strategy, self.engine).map_err(|why| {
            place.error(format!("{} cannot run it: {why}", self.engine), "find a new schedule with `applyrace run`")
        })?)
    }

    /// What sent its requests.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// For a change that ran commands of its own: the change. Only the user can allow that again.
    pub fn change_that_ran_commands(&self) -> Option<&TerraformChange> {
        self.change.as_ref().filter(|change| change.inputs.allow_exec)
    }

    pub(crate) fn is_of_an_earlier_release(&self) -> bool {
        self.steps_version < STEPS_VERSION
    }

    pub(crate) fn order(&self) -> Order {
        Order { durations: self.durations.clone(), mishaps: self.mishaps.clone(), steps: self.steps.clone() }
    }
}

fn checkout_of(dir: &Path) -> Option<PathBuf> {
    dir.ancestors().find(|above| above.join(".git").exists()).map(Path::to_owned)
}

fn move_paths(value: &mut Value, from: &Path, to: &Path) {
    match value {
        Value::String(text) => {
            if let Ok(within) = Path::new(text).strip_prefix(from) {
                *text = to.iter().chain(within).collect::<PathBuf>().to_string_lossy().into_owned();
            }
        }
        Value::Array(items) => {
            for item in items {
                move_paths(item, from, to);
            }
        }
        Value::Object(entries) => {
            for entry in entries.values_mut() {
                move_paths(entry, from, to);
            }
        }
        _ => {}
    }
}
