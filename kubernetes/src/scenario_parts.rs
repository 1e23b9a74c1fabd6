//! Turns a scenario's expressions, faults, rules and invariants into the engine's own parts.

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::checker::invariant::Invariant;
use applyrace_engine::condition::Condition;
use applyrace_engine::gate::filters::Matcher;
use applyrace_engine::gate::filters::faults::{Fault, Faults};
use applyrace_engine::gate::filters::rules::Rule;
use applyrace_model::System;
use applyrace_scenarios::format::{self, Match};
use applyrace_scenarios::{CelFunction as Function, Expression};
use serde_json::Value;

use crate::strategy::ResolvedStrategy;

/// A CEL expression as a condition. The objects that it names must be among those of `strategy`.
pub fn condition(expression: &Expression, strategy: &ResolvedStrategy, apis: &Apis<'_>) -> Condition {
    let query = |function: &Function| match function {
        Function::Present(object) | Function::Object(object) | Function::List(object) => {
            Query::Object(strategy.target(object).clone())
        }
        Function::Terminating(object) => Query::Terminating(strategy.target(object).clone()),
        Function::Mapped(who) => Query::Accepts(System::Kubernetes, strategy.credential(who)),
        Function::Can(who, verb, object) => {
            Query::Allows(strategy.credential(who), verb.clone(), strategy.target(object).clone())
        }
    };
    let (queries, expression) = (expression.queries().iter().map(query).collect(), expression.clone());
    Condition::new(queries, apis, move |answers| {
        let mut values = Vec::new();
        for (function, answer) in expression.queries().iter().zip(answers) {
            values.push(match function {
                Function::Present(_) => (!answer.is_null()).into(),
                _ => Value::clone(answer),
            });
        }
        expression.holds(&values, &Value::Null)
    })
}

fn matcher(written: &Match, strategy: &ResolvedStrategy) -> Matcher {
    Matcher {
        actor: written.actor.clone(),
        verb: written.verb,
        only_writes: written.writes,
        object: written.object.as_ref().map(|object| strategy.target(object).clone()),
        occurrence: written.occurrence,
    }
}

/// The filter for all of the strategy's faults.
pub fn faults(strategy: &ResolvedStrategy) -> Faults {
    let mut faults = Vec::new();
    for (name, fault) in &strategy.spec.faults {
        for effect in fault.effects() {
            let requests = matcher(&fault.requests, strategy);
            faults.push(Fault { name: name.clone(), requests, effect, calls_for_rerun: fault.then_rerun });
        }
    }
    Faults::new(faults, strategy.spec.fault_budget.unwrap_or(1), strategy.surroundings.world)
}

/// The filter for one of the strategy's rules.
pub fn rule(name: &str, rule: &format::RuleKeys, strategy: &ResolvedStrategy, apis: &Apis<'_>) -> Rule {
    Rule {
        name: name.to_owned(),
        requests: matcher(&rule.requests, strategy),
        when: rule.when.as_ref().map(|when| condition(when, strategy, apis)),
        code: rule.refuse,
        message: rule.message.as_deref().unwrap_or(name).to_owned(),
    }
}

/// The checker for one invariant.
pub fn invariant(
    name: &str,
    written: &format::InvariantKeys,
    strategy: &ResolvedStrategy,
    apis: &Apis<'_>,
) -> Invariant {
    let [always, finally] = [&written.always, &written.finally]
        .map(|expression| expression.as_ref().map(|expression| condition(expression, strategy, apis)));
    Invariant { name: name.to_owned(), always, finally }
}
