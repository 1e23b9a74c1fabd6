//! Runs the steps that a scenario file lists.

use applyrace_engine::history::{Attempt, Failure};
use applyrace_model::json::{self, owner_references, text};
use applyrace_model::{ObjectId, Time};
use applyrace_scenarios::Expression;
use applyrace_scenarios::format::{COMPUTED, ScriptAction, ScriptCall, ScriptStep};
use kube::api::DeleteParams;
use serde_json::{Value, json};

use crate::strategy::ResolvedStrategy;
use crate::task::{Polling, Task};

const DEFAULT_GAP: Time = Time::seconds(5);

pub(super) async fn run(task: &mut Task, steps: &[ScriptStep]) -> Attempt {
    let mut it = Value::Null;
    for step in steps {
        if !step.condition.as_ref().map_or(Ok(true), |condition| holds(condition, &it))? {
            continue;
        }
        for action in step.actions() {
            match action {
                ScriptAction::Sleep(span) => task.context.sleep(span).await,
                ScriptAction::Fail(message) => return Err(Failure::GaveUp(message.to_owned())),
                ScriptAction::Call(call, object) => {
                    let target = task.strategy.target(object).clone();
                    match send(task, step, call, &target, &mut it).await {
                        Err(failure) if !failure.is_among(&step.tolerate) => return Err(failure),
                        _ => {}
                    }
                }
            }
        }
    }
    Ok(())
}

fn holds(condition: &Expression, it: &Value) -> Attempt<bool> {
    condition.holds(&[], it).map_err(Failure::scenario_error)
}

async fn send(task: &mut Task, step: &ScriptStep, call: ScriptCall, target: &ObjectId, it: &mut Value) -> Attempt {
    let manager = step.field_manager.clone().unwrap_or_else(|| task.context.requester.actor.clone());
    let mut body = json!(step.body);
    compute(&task.strategy, &mut body, it)?;
    if !body.is_object() {
        return Err(Failure::scenario_error(format!(
            "the body for {target} is not a map; `{COMPUTED}` must give one here"
        )));
    }
    name_owners(task, target, &mut body).await?;
    match call {
        ScriptCall::Get => {
            *it = Value::Null;
            *it = task.find(target).await?;
        }
        ScriptCall::Wait => {
            let is_done = |seen: Attempt<Value>| match seen {
                Err(failure) if failure.is_among(&step.tolerate) => Ok(false),
                seen => {
                    *it = seen?;
                    step.until.as_ref().map_or(Ok(!it.is_null()), |until| holds(until, it))
                }
            };
            task.poll(target, Polling::every(step.every.unwrap_or(DEFAULT_GAP), step.timeout), is_done).await?;
        }
        ScriptCall::Create => drop(task.post(target, &target.manifest(body), &manager).await?),
        ScriptCall::Apply => drop(task.apply(target, &target.manifest(body), &manager, step.force).await?),
        ScriptCall::Patch => drop(task.patch(target, &body, &manager).await?),
        ScriptCall::Update | ScriptCall::Overwrite => {
            // With nothing read, the name must still be sent, so that the answer is a 404.
            let mut manifest = target.manifest(if it.is_null() { json!({}) } else { it.clone() });
            json::overlay(&mut manifest, body);
            if call == ScriptCall::Overwrite {
                for key in ["resourceVersion", "uid", "managedFields"] {
                    json::remove(&mut manifest["metadata"], key);
                }
            }
            task.put(target, &manifest, &manager).await?;
        }
        ScriptCall::Delete => drop(task.delete(target, &DeleteParams::default()).await?),
    }
    Ok(())
}

fn compute(strategy: &ResolvedStrategy, value: &mut Value, it: &Value) -> Attempt {
    if let Some(source) = value[COMPUTED].as_str() {
        let expression = strategy.computed(source).ok_or_else(|| format!("`{source}` is not valid CEL"));
        *value = expression.and_then(|expression| expression.value(&[], it)).map_err(Failure::scenario_error)?;
        return Ok(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| compute(strategy, item, it)),
        Value::Object(entries) => entries.values_mut().try_for_each(|entry| compute(strategy, entry, it)),
        _ => Ok(()),
    }
}

/// A file cannot know an owner's UID, so the owner is read for it, as any client would have to.
async fn name_owners(task: &mut Task, target: &ObjectId, body: &mut Value) -> Attempt {
    for (index, reference) in
        owner_references(&body.clone()).iter().enumerate().filter(|(_, r)| r.is_object() && r["uid"].is_null())
    {
        let kind = task
            .strategy
            .kinds
            .of_manifest(reference)
            .map_err(|unresolved| Failure::scenario_error(unresolved.cause))?
            .clone();
        let owner = task.get(&ObjectId::one(&kind, target.namespace.as_deref(), text(&reference["name"]))).await?;
        body["metadata"]["ownerReferences"][index]["uid"] = json!(json::uid(&owner));
    }
    Ok(())
}
