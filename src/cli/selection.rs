//! From names on the command line to the strategies to run.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::{Settings, did_you_mean};
use applyrace_scenarios::{Scenario, ScenarioOrigin, Strategy, built_in_names};

use super::arguments::Setting;
use super::exit::CliFailure;

const MAX_COMBINATIONS: usize = 1000;

/// The named scenarios, or with no name, the whole library.
pub(super) fn scenarios(names: &[String]) -> Result<Vec<Scenario>, CliFailure> {
    let mut origins: Vec<ScenarioOrigin> = Vec::new();
    let names = if names.is_empty() { built_in_names() } else { names.iter().map(String::as_str).collect() };
    for name in names {
        let origin = ScenarioOrigin::of(name);
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
    let scenarios: Vec<Scenario> = origins.into_iter().map(Scenario::load).collect::<Result<_, _>>()?;
    let mut seen = BTreeSet::new();
    match scenarios.iter().find(|scenario| !seen.insert(scenario.name())) {
        Some(twin) => Err(CliFailure::input(
            format!("two scenarios are named `{}`", twin.name()),
            "give each file a `name` of its own",
        )),
        None => Ok(scenarios),
    }
}

pub(super) fn strategies(
    names: &[String],
    wanted: &[String],
    settings: &[Setting],
) -> Result<Vec<Strategy>, CliFailure> {
    let scenarios = scenarios(names)?;
    let combinations = combinations(settings)?;
    let mut selected: Vec<Strategy> = Vec::new();
    let mut offered = BTreeSet::new();
    for scenario in &scenarios {
        // A shared strategy that a scenario does not list runs only if both are asked for by name.
        let unlisted = scenario
            .shared_names()
            .filter(|name| !names.is_empty() && scenario.strategy_names().all(|listed| listed != *name));
        let choices: Vec<(&str, bool)> = scenario
            .strategy_names()
            .map(|name| (name, wanted.is_empty()))
            .chain(unlisted.map(|name| (name, false)))
            .collect();
        offered.extend(choices.iter().map(|(name, _)| *name));
        for (name, _) in
            choices.iter().filter(|(name, by_default)| *by_default || wanted.iter().any(|wanted| wanted == name))
        {
            let mut seen = BTreeSet::new();
            for settings in &combinations {
                selected.extend(
                    Some(scenario.strategy(name, settings)?).filter(|strategy| seen.insert(strategy.settings.clone())),
                );
            }
        }
    }
    if let Some(name) = wanted.iter().find(|name| !offered.contains(name.as_str())) {
        return Err(CliFailure::input(
            format!("--strategy: no selected scenario has a strategy `{name}`"),
            did_you_mean(name, offered),
        ));
    }
    let parameters: BTreeSet<&String> = selected.iter().flat_map(|strategy| strategy.spec.params.keys()).collect();
    if let Some(Setting { key, .. }) = settings.iter().find(|setting| !parameters.contains(&setting.key)) {
        return Err(CliFailure::input(
            format!("--set: no selected scenario has a parameter `{key}`"),
            did_you_mean(key, parameters),
        ));
    }
    Ok(selected)
}

fn combinations(settings: &[Setting]) -> Result<Vec<Settings>, CliFailure> {
    let mut values: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for setting in settings.iter() {
        values.entry(&setting.key).or_default().extend(&setting.values);
    }
    values.into_iter().try_fold(vec![Settings::new()], |so_far, (key, values)| {
        if so_far.len() * values.len() > MAX_COMBINATIONS {
            return Err(CliFailure::input(
                format!("--set: over the limit of {MAX_COMBINATIONS} combinations"),
                "give fewer values",
            ));
        }
        let with = |settings: &Settings, value: &String| {
            settings.clone().into_iter().chain([(key.clone(), value.clone())]).collect()
        };
        Ok(so_far.iter().flat_map(|settings| values.iter().map(move |value| with(settings, value))).collect())
    })
}
