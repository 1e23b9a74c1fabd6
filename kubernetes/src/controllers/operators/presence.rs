//! Which workloads are an operator's, and whether one of them can work.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::json::{items, text};
use applyrace_model::{ObjectId, known};
use applyrace_scenarios::Operator;
use serde_json::Value;

use super::rights;
use crate::api::{helm, workload};
use crate::controllers::Objects;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OperatorHealth {
    Up,
    /// With the end of a sentence that says why.
    Down(&'static str),
    /// The trial has seen no workload of it.
    Absent,
}

/// Entries of the table with one of these are of one operator.
type OperatorName = (Option<String>, Option<String>, Option<String>);

fn name(operator: &Operator) -> OperatorName {
    (operator.image.clone(), operator.chart.clone(), operator.container.clone())
}

#[derive(Default)]
pub(super) struct Presence {
    /// Every workload that has been an operator's in the trial.
    workloads: BTreeMap<OperatorName, BTreeSet<ObjectId>>,
    /// The objects that the trial began with, if an operator was among them. They tell which rights it needs.
    at_start: Objects,
}

impl Presence {
    pub(super) fn at_start(table: &[Operator], objects: &Objects) -> Self {
        let mut presence = Self::default();
        for (id, object) in workload::kinds().into_iter().flat_map(|kind| objects.of_kind(kind)) {
            presence.note(table, id, object, objects);
        }
        if !presence.workloads.is_empty() {
            presence.at_start = objects.clone();
        }
        presence
    }

    pub(super) fn note(&mut self, table: &[Operator], id: &ObjectId, object: &Value, objects: &Objects) {
        for operator in table.iter().filter(|operator| runs(operator, id, object, objects)) {
            self.workloads.entry(name(operator)).or_default().insert(id.clone());
        }
    }

    fn workloads_of<'p>(&'p self, operator: &Operator, objects: &'p Objects) -> Vec<(&'p ObjectId, &'p Value)> {
        let known = self.workloads.get(&name(operator)).into_iter().flatten();
        known.filter_map(|id| Some((id, objects.get(id)?))).collect()
    }

    /// Whether it could write `target`.
    pub(super) fn standing(&self, operator: &Operator, target: &ObjectId, objects: &Objects) -> OperatorHealth {
        if operator.name().is_none() {
            return OperatorHealth::Up;
        }
        if !self.workloads.contains_key(&name(operator)) {
            return OperatorHealth::Absent;
        }
        let rights_in = |objects: &Objects, (id, object): (&ObjectId, &Value)| {
            rights::of(&workload::account(id, object), target, objects, &self.at_start)
        };
        let needed =
            self.workloads_of(operator, &self.at_start).into_iter().map(|it| rights_in(&self.at_start, it)).max();
        let ready = self.workloads_of(operator, objects).into_iter().filter(|(_, object)| workload::is_up(object));
        match ready.map(|it| rights_in(objects, it)).max() {
            None => OperatorHealth::Down("has no ready workload"),
            held if held < needed => OperatorHealth::Down("has lost its service account or its RBAC"),
            Some(_) => OperatorHealth::Up,
        }
    }

    /// Whether a write of this object, from this content or to it, could change the operator's standing.
    pub(super) fn depends_on(&self, operator: &Operator, id: &ObjectId, object: &Value, objects: &Objects) -> bool {
        if workload::is_workload(id) {
            return runs(operator, id, object, objects);
        }
        if !id.is(&known::SERVICE_ACCOUNT) && !known::rbac().contains(&&id.kind) {
            return false;
        }
        // One that comes in the trial has no rights to lose.
        let at_start = self.workloads_of(operator, &self.at_start);
        if at_start.is_empty() {
            return false;
        }
        let since = self.workloads_of(operator, objects);
        let mut accounts = at_start.iter().copied().chain(since).map(|(id, object)| workload::account(id, object));
        accounts.any(|account| [objects, &self.at_start].iter().any(|all| rights::rest_on(&account, id, object, all)))
    }
}

fn runs(operator: &Operator, id: &ObjectId, object: &Value, objects: &Objects) -> bool {
    if !workload::is_workload(id) {
        return false;
    }
    let is_named = |it: &&Value| operator.container.as_ref().is_none_or(|end| text(&it["name"]).ends_with(end));
    let containers: Vec<&Value> = items(&workload::pod(object)["spec"]["containers"]).iter().filter(is_named).collect();
    let has_image =
        |image: &String| containers.iter().any(|it| workload::image_name(text(&it["image"])).ends_with(image));
    let is_from = |chart: &String| {
        let version = text(&object["metadata"]["labels"]["helm.sh/chart"]).strip_prefix(&format!("{chart}-"));
        version.is_some_and(|version| version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
            // Reading a record takes long, and an image tells as much.
            || (operator.image.is_none() && chart_on_record(object, objects).as_ref() == Some(chart))
    };
    !containers.is_empty()
        && (operator.image.as_ref().is_some_and(has_image) || operator.chart.as_ref().is_some_and(is_from))
}

fn chart_on_record(object: &Value, objects: &Objects) -> Option<String> {
    helm::chart_of(object, objects.of_kind(&known::SECRET).map(|(_, record)| record))
}
