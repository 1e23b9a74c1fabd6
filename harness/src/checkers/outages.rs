//! Where one resource takes over a grant, a rule, a route, a record or a workload from another, the new object must be
//! there before the old one goes.

use std::collections::HashSet;
use std::rc::Rc;

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment, OUTAGE};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::history::{Breach, Detail, Halt, History, Label, LabelAction};
use applyrace_engine::search::{AccessMode, AccessReason, Decider, Footprint};
use applyrace_model::providers::is_in_cluster;
use applyrace_terraform::Plan;
use applyrace_terraform::succession::{self, Kinship, Successions};
use async_trait::async_trait;

/// One thing that serves, with the operation that removes it and the one that provides it again.
struct ServiceHandover {
    title: String,
    destroy: Label,
    create: Label,
}

/// Finds the handovers whose destroy came first.
pub(crate) struct ResourceOutages(Rc<[ServiceHandover]>);

/// Has the search try both orders of each handover, whose two objects may have nothing else in common. It refuses nothing.
pub(crate) struct HandoverOrder {
    handovers: Rc<[ServiceHandover]>,
    /// The operations that have sent a write. Only the first of each matters.
    begun: HashSet<Label>,
}

impl ResourceOutages {
    /// `plan` has the user's own addresses.
    pub(crate) fn of(plan: &Plan) -> (Self, HandoverOrder) {
        let mut handovers = Vec::new();
        for pair in Successions::of(plan).serving() {
            // The cluster's own checker sees an object that comes back under its name, whoever makes it.
            if pair.kinship != Kinship::SameObject || !is_in_cluster(&pair.old.resource_type) {
                handovers.push(ServiceHandover {
                    title: succession::title(pair.old),
                    destroy: Label { action: LabelAction::Destroy, address: pair.old.address.clone() },
                    create: Label {
                        action: LabelAction::Other("create".to_owned()),
                        address: pair.new.address.clone(),
                    },
                });
            }
        }
        let handovers: Rc<[ServiceHandover]> = handovers.into();
        (Self(handovers.clone()), HandoverOrder { handovers, begun: HashSet::new() })
    }
}

#[async_trait(?Send)]
impl Checker for ResourceOutages {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let records = history.race();
        let first_write = |label: &Label| {
            records.iter().position(|record| {
                record
                    .exchange
                    .as_ref()
                    .is_some_and(|it| it.is_write && it.error.is_none() && it.labels.contains(label))
            })
        };
        let mut findings = Vec::new();
        for ServiceHandover { title, destroy, create } in self.0.iter() {
            let Some((from, to)) = first_write(destroy).zip(first_write(create)).filter(|(from, to)| from < to) else {
                continue;
            };
            let mut breach =
                Breach { name: OUTAGE.to_owned(), details: vec![Detail::Down(title.clone())], ..Breach::default() };
            for position in [from, to] {
                breach.concerns.merge(&records[position].event.step.footprint);
            }
            findings.push(Finding::Down { breach, from, to });
        }
        Ok(findings)
    }
}

#[async_trait(?Send)]
impl Filter for HandoverOrder {
    async fn footprint(&self, held: &HeldCall, _: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut footprint = Footprint::default();
        for label in held.sending.labels.iter().filter(|label| held.call.is_write() && !self.begun.contains(label)) {
            for handover in self.handovers.iter().filter(|it| it.destroy == *label || it.create == *label) {
                footprint.add(&("handover", &handover.destroy), AccessMode::Write, AccessReason::Handover);
            }
        }
        Ok(footprint)
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        _: &mut FilterContext<'_, '_>,
        _: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        if held.call.is_write() {
            self.begun.extend(held.sending.labels.iter().cloned());
        }
        Ok(Decision::Pass)
    }

    fn reset(&mut self) {
        self.begun.clear();
    }
}
