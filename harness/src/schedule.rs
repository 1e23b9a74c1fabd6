//! A saved order, from which a failure can be replayed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use applyrace_model::{Place, Settings, Time};
use applyrace_reports::Engine;
use applyrace_scenarios::{Origin, Scenario};
use applyrace_terraform::sandbox::Folder;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::history::{Class, Outcome};
use crate::search::{ChoiceKind, Replay, StepName, Trace};
use crate::setup::{Change, Subject};

const FORMAT: u64 = 1;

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
    source: Option<Origin>,
    /// For a Terraform change: all that is needed to make it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    change: Option<Change>,
    /// For a file: where it was, in case the schedule is replayed from another folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    absolute_path: Option<PathBuf>,
    settings: Settings,
    pub(crate) ending: Ending,
    durations: BTreeMap<String, Time>,
    /// Faults, and lapses of a cached token: whether each happened.
    mishaps: BTreeMap<String, bool>,
    steps: Vec<StepName>,
}

/// What a replay must come to. The text of errors is no part of it, as it varies with the server's version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ending {
    error: bool,
    broken: Vec<String>,
    outages: Vec<String>,
}

impl Ending {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        let sorted = |names: Vec<&String>| {
            names.into_iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
        };
        Self {
            error: outcome.class() == Class::Loud,
            broken: sorted(outcome.broken.iter().map(|breach| &breach.name).collect()),
            outages: sorted(outcome.outages.iter().map(|outage| &outage.breach.name).collect()),
        }
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let broken = self.broken.iter().map(|name| format!("\"{name}\" is broken"));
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
    pub(crate) fn new(subject: &Subject, trace: &Trace, outcome: &Outcome) -> Self {
        let strategy = &subject.strategy;
        let change = subject.change.as_ref().map(|change| change.self_contained(&strategy.manifests));
        let (mut durations, mut mishaps) = (BTreeMap::new(), BTreeMap::new());
        for (choice, value) in &trace.choices {
            match choice.kind {
                ChoiceKind::Duration(_) => durations.extend([(choice.name.clone(), Time::millis(*value))]),
                ChoiceKind::Fault | ChoiceKind::Lapse => mishaps.extend([(choice.name.clone(), *value == 1)]),
            }
        }
        Self {
            format: FORMAT,
            scenario: strategy.spec.name.clone(),
            strategy: strategy.name.clone(),
            absolute_path: if let Origin::File(path) = &strategy.origin {
                std::path::absolute(path).ok()
            } else {
                None
            },
            engine: subject.engine,
            source: change.is_none().then(|| strategy.origin.clone()),
            change,
            settings: strategy.settings.clone(),
            ending: Ending::of(outcome),
            durations,
            mishaps,
            steps: trace.events.iter().map(|event| event.step.name.clone()).collect(),
        }
    }

    /// Reads a schedule that this release or an earlier one saved.
    pub fn read(path: &Path) -> Result<Self> {
        let help = "give a file from the `schedules` folder of a report";
        Ok(applyrace_reports::read_saved(path, "schedule", FORMAT, help)?)
    }

    /// The file's content.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// `SCENARIO STRATEGY`.
    pub fn title(&self) -> String {
        format!("{} {}", self.scenario, self.strategy)
    }

    /// What it is an order of. A scenario is read again from its file, or from `instead`.
    pub fn subject(&self, instead: Option<Origin>) -> Result<Subject> {
        let place = Place::file(&self.title());
        if let Some(mut change) = self.change.clone() {
            if instead.is_some() {
                return Err(place
                    .error("this schedule is of a Terraform change, and has no scenario", "leave --scenario out")
                    .into());
            }
            // Leave to run commands was given for the user's own folders, never for text in a schedule.
            let has_text = |folder: &Folder| matches!(folder, Folder::Files(files) if !files.is_empty());
            change.inputs.allow_exec &= !has_text(&change.before) && !has_text(&change.after);
            return Ok(Subject::change(change)?);
        }
        let saved = match (&self.source, &self.absolute_path) {
            (Some(Origin::File(path)), absolute) => {
                [path].into_iter().chain(absolute).find(|path| path.exists()).cloned().map(Origin::File)
            }
            (source, _) => source.clone(),
        };
        let origin = instead.or(saved).ok_or_else(|| {
            place.error("the schedule's scenario is no longer where it was", "name it with --scenario FILE")
        })?;
        let strategy = Scenario::load(origin)?.strategy(&self.strategy, &self.settings)?;
        Ok(Subject::on(strategy, self.engine).map_err(|why| {
            place.error(format!("{} cannot run it: {why}", self.engine), "find a new schedule with `applyrace run`")
        })?)
    }

    /// What sent its requests.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    pub(crate) fn scheduler(&self) -> Replay<'_> {
        let durations = self.durations.iter().map(|(name, time)| (name.as_str(), time.as_millis()));
        let mishaps = self.mishaps.iter().map(|(name, happened)| (name.as_str(), u64::from(*happened)));
        Replay::new(&self.steps, durations.chain(mishaps).collect::<HashMap<_, _>>())
    }
}
