//! Checks the invariants along the way, and says how a trial ended.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use applyrace_scenarios::format::Verb;
use applyrace_terraform::sandbox::Leftover;
use serde_json::Value;

use super::history::steady;
use super::{Halt, Trial};
use crate::actors::{DEFAULT_GAP, Terraform};
use crate::change::NEXT_PLAN_IS_EMPTY;
use crate::check::{self, Outage, Outcome};
use crate::gate::part_name;
use crate::json::items;
use crate::lobby::Note;
use crate::search::{Footprint, digest};
use crate::subject::Driver;

fn is_release_write(label: &str) -> bool {
    !label.starts_with("destroy ") && label.contains("helm_release.")
}

impl<'a> Trial<'a> {
    /// Checks the `always` invariants and the triggers that a write bears on, or all of them at the
    /// start. None of them can read the time, so a move of the clock changes none.
    pub(super) async fn watch(&mut self, write: Option<&Footprint>) -> Result<(), Halt> {
        if self.gate.is_open {
            return Ok(());
        }
        let stage = self.stage;
        let mut affected = stage.watched.iter().map(|reads| write.is_none_or(|write| write.conflicts_with(reads)));
        let here = (self.account.trace.events.len(), self.now());
        for (name, always) in
            stage.plan().invariants.iter().filter_map(|(name, invariant)| Some((name, invariant.always.as_ref()?)))
        {
            if affected.next() != Some(true) {
                continue;
            }
            let truth = check::holds(stage, self.server, always).await?;
            match (truth, self.outages.iter_mut().find(|outage| outage.invariant == *name && outage.to.is_none())) {
                (Ok(true), Some(open)) => open.to = Some(here),
                (Ok(false), None) => self.outages.push(Outage { invariant: name.clone(), from: here, to: None }),
                (Err(why), _) => self.doubt = self.doubt.take().or(Some(format!("invariant \"{name}\": {why}"))),
                _ => {}
            }
        }
        for (trigger, ((_, operation, when), is_affected)) in stage.triggers.iter().zip(affected).enumerate() {
            if is_affected && !self.waiting.has_fired(trigger) {
                let truth = check::holds(stage, self.server, when).await?;
                if truth.map_err(|why| Halt::Unjudged(format!("the `when` of \"{operation}\": {why}")))? {
                    self.waiting.fire(trigger, here.0.checked_sub(1));
                    self.account.used.insert(part_name("operation", operation));
                }
            }
        }
        if write.is_none() {
            let notes: Vec<Note> = self.server.staged().filter_map(|(target, _)| self.blind_spot(target)).collect();
            self.account.notes.extend(notes);
        }
        Ok(())
    }

    pub(super) async fn judge(&mut self) -> Result<Outcome, Halt> {
        let runs = self.stage.plan().actors.keys().filter_map(|name| self.finished.iter().find(|run| run.name == name));
        let scrub = |text: String| self.venue.workshop.iter().fold(text, |text, workshop| workshop.scrub(&text));
        let errors = runs.flat_map(|run| &run.failures).map(|(operation, failure)| match operation.as_str() {
            "" => failure.to_string(),
            operation => format!("{operation}: {failure}"),
        });
        let mut outcome =
            Outcome { errors: errors.map(scrub).collect(), outages: self.outages.clone(), ..Outcome::default() };
        let mut doubt = self.doubt.take();
        for (name, finally) in self
            .stage
            .plan()
            .invariants
            .iter()
            .filter_map(|(name, invariant)| Some((name, invariant.finally.as_ref()?)))
        {
            match check::holds(self.stage, self.server, finally).await? {
                Ok(true) => {}
                Ok(false) => outcome.broken.push(name.clone()),
                Err(why) => doubt = doubt.or(Some(format!("invariant \"{name}\": {why}"))),
            }
        }
        let state: Value = self
            .venue
            .terraform()
            .and_then(|terraform| serde_json::from_slice(&terraform.state()?).ok())
            .unwrap_or_default();
        self.redactor.learn_state(&state);
        if let (Driver::Change(_), Some(terraform)) = (&self.subject.driver, self.venue.terraform()) {
            if !outcome.errors.is_empty() {
                let in_vain = |what| {
                    Halt::Unjudged(format!(
                        "the apply timed out waiting for {what}, which a controller might change on a real cluster"
                    ))
                };
                return self.dormant.waited_in_vain.take().map_or(Ok(outcome), |what| Err(in_vain(what)));
            }
            let leftover = self.leftover(terraform, &state).await?;
            outcome.leftover = leftover.from_cluster.clone();
            outcome.broken.extend((!outcome.leftover.is_empty()).then(|| NEXT_PLAN_IS_EMPTY.to_owned()));
            outcome.broken.extend(self.has_robbed_a_release().then(|| "a release keeps its objects".to_owned()));
            let caveat =
                |diff| Note::Caveat(format!("the configuration alone keeps the next plan from being empty ({diff})"));
            self.account.notes.extend(leftover.from_configuration.iter().take(3).map(caveat));
        }
        match doubt {
            Some(why) if !outcome.class().is_wrong() => Err(Halt::Unjudged(why)),
            _ => Ok(outcome),
        }
    }

    /// Whether an object that a helm release wrote was then deleted by another resource, for good.
    /// No plan would show that, as the helm provider does not refresh a chart's objects.
    fn has_robbed_a_release(&self) -> bool {
        let (mut writers, mut robbed) = (HashMap::new(), HashSet::new());
        for (event, record) in self.account.trace.events.iter().zip(&self.account.history) {
            let object = &event.step.name.object;
            if !record.is_write || record.failure.is_some() || record.label.is_empty() {
                continue;
            } else if event.step.name.verb != Some(Verb::Delete) {
                robbed.remove(object);
                writers.insert(object, &record.label);
            } else if writers.get(object).is_some_and(|writer| **writer != record.label && is_release_write(writer)) {
                robbed.insert(object);
            }
        }
        !robbed.is_empty()
    }

    /// The next plan depends only on the objects, their field owners and the state, and most orders end in the same.
    async fn leftover(&mut self, terraform: &'a Terraform, state: &Value) -> Result<Rc<Leftover>, Halt> {
        let mut end = vec![steady(&state["resources"]).to_string()];
        for target in self.server.touched() {
            let object = self.server.get(&target).await?;
            let owners = items(&object["metadata"]["managedFields"])
                .iter()
                .map(|owner| format!("{} {}", owner["manager"], owner["fieldsV1"]));
            let mut owners: Vec<String> = owners.collect();
            owners.sort();
            end.push(format!("{target} {} {} {owners:?}", steady(&object), crate::json::is_terminating(&object)));
        }
        let end = digest(&end);
        if let Some(known) = terraform.memory.borrow().leftovers.get(&end) {
            return Ok(known.clone());
        }
        let next_plan = self.aside(|venue| async move {
            // It is made later, with a new token.
            venue.thread_of_first_actor().sleep(DEFAULT_GAP).await;
            terraform.leftover(&mut venue.thread_of_first_actor()).await
        });
        let leftover =
            Rc::new(Box::pin(next_plan).await?.map_err(|flaw| Halt::Unjudged(format!("the next plan: {flaw}")))?);
        terraform.memory.borrow_mut().leftovers.insert(end, leftover.clone());
        Ok(leftover)
    }
}
