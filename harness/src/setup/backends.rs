//! What each resource of a race runs on, and what follows from that for the verdict.

use std::collections::BTreeSet;

use applyrace_model::providers::{is_in_aws, is_modelled, stays_here};
use applyrace_model::words::some_of;
use applyrace_model::{Caveat, InconclusiveReason, MissingSetting, ObjectId, ReasonKind, resource_types};
use applyrace_reports::{Backend, Raced, RacedResource};
use applyrace_terraform::dry::StoreInsight;
use applyrace_terraform::succession::changing_prerequisites;
use applyrace_terraform::{Action, Change, Plan};

use crate::actors::terraform::{Scoping, Terraform, scoping};

pub(super) struct Backends<'b> {
    terraform: &'b Terraform,
    scoping: Option<&'b Scoping>,
    plan: &'b Plan,
    /// The addresses that are on the store before the change.
    stored: BTreeSet<String>,
}

impl<'b> Backends<'b> {
    pub(super) fn of(terraform: &'b Terraform, scoping: Option<&'b Scoping>, plan: &'b Plan) -> Self {
        Self { terraform, scoping, plan, stored: scoping::stored(terraform) }
    }

    fn backend(&self, change: &Change) -> Backend {
        let (kind, settings) = (&change.resource_type, self.terraform.store.settings());
        let findings = self.scoping.map(|scoping| &scoping.dry.findings);
        let lacks_chart =
            !settings.may_fetch_charts && findings.is_some_and(|it| it.missing_charts.contains(&change.address));
        let is_skipped = resource_types::is_a_command(kind, resource_types::Mode::Managed) && !settings.allows_commands;
        if findings.is_some_and(|it| it.stubs.contains(&change.address)) {
            Backend::Stub
        } else if is_modelled(kind)
            || scoping::is_on_the_store(self.terraform, &self.stored, change)
            || lacks_chart
            || is_skipped
            || scoping::has_kept(self.terraform, change)
        {
            Backend::Modelled
        } else if is_in_aws(kind) {
            Backend::Emulated
        } else {
            Backend::Real
        }
    }

    fn operations(&self) -> impl Iterator<Item = &'b Change> + use<'b> {
        self.plan.changes().iter().filter(|change| change.is_an_operation())
    }

    /// Returns what pods may need, of all that the race makes or removes on the real server.
    pub(super) fn changing_prerequisites(&self, whole_plan: Option<&Plan>) -> Vec<ObjectId> {
        let real = self.operations().filter(|change| self.backend(change) == Backend::Real);
        let real: BTreeSet<String> = real.map(|change| self.terraform.name(&change.address)).collect();
        let is_raced = |change: &Change| real.contains(&self.terraform.name(&change.address));
        // The race's plan has the real names, and the other has the charts and the custom resources outside the scope.
        let other = whole_plan.or(self.scoping.map(|scoping| &scoping.dry.findings.plan));
        changing_prerequisites([self.plan].into_iter().chain(other), is_raced).into_iter().collect()
    }

    pub(super) fn raced(&self) -> Raced {
        let resource = |change: &Change| {
            let action = match change.action {
                Action::Update => applyrace_reports::RacedAction::Update,
                Action::Delete => applyrace_reports::RacedAction::Destroy,
                _ if change.is_replaced() => applyrace_reports::RacedAction::Replace,
                _ => applyrace_reports::RacedAction::Create,
            };
            RacedResource { address: self.terraform.shown_name(&change.address), action, backend: self.backend(change) }
        };
        let (scope, whole) =
            (self.plan.changes().len(), self.scoping.map(|scoping| scoping.dry.findings.plan.changes().len()));
        let environment = match self.terraform.real_plan() {
            Some(_) => Some("the values of the real plan".to_owned()),
            None => {
                self.scoping.map(|it| it.dry.findings.assumptions.environment.to_string()).filter(|it| !it.is_empty())
            }
        };
        Raced {
            operations: self.operations().map(resource).collect(),
            scope: scope as u64,
            resources: whole.unwrap_or(scope).max(scope) as u64,
            environment,
        }
    }

    /// The resources that no server has.
    fn unserved(&self) -> BTreeSet<&'b String> {
        let is_unserved = |change: &&Change| {
            !stays_here(&change.resource_type) && matches!(self.backend(change), Backend::Modelled | Backend::Stub)
        };
        self.plan.changes().iter().filter(is_unserved).map(|change| &change.address).collect()
    }

    pub(super) fn caveat(&self) -> Option<Caveat> {
        let unserved = self.unserved();
        let changed: Vec<&String> =
            self.operations().map(|change| &change.address).filter(|it| unserved.contains(it)).collect();
        (!changed.is_empty()).then(|| Caveat::Modelled(some_of(changed)))
    }

    /// The store vouches only for operations whose order cannot matter, or that the table of types has rows for.
    pub(super) fn doubts(&self) -> Vec<InconclusiveReason> {
        let Some(findings) = self.scoping.map(|scoping| &scoping.dry.findings) else { return Vec::new() };
        let (unserved, unplanned, mut doubts) = (self.unserved(), self.terraform.store.report().unplanned, Vec::new());
        for change in self.operations().filter(|change| self.backend(change) == Backend::Modelled) {
            let address = &change.address;
            if change.resource_type == "helm_release" && findings.missing_charts.contains(address) {
                doubts.push(ReasonKind::ChartUnavailable.because(format!("the chart of {address} cannot be had here; give it with --chart RELEASE=PATH, or run without --offline")).settled_by([MissingSetting::Chart(address.clone())]));
            } else if change.resource_type == "helm_release" {
                doubts.push(ReasonKind::ChartUnavailable.because(format!("{address} cannot be installed here; give what it presupposes with --setup, and for a post-renderer, --allow-exec")).settled_by([MissingSetting::Setup]));
            } else if change.action == Action::Update
                && unplanned.contains(&change.resource_type)
                && !self.terraform.real_plan().is_some_and(|real| real.updates(address))
            {
                doubts.push(ReasonKind::MayBeReplacement.because(format!("{address} is updated, and its provider cannot plan that here, so it may be a replacement; give the real plan with --plan")));
            }
        }
        let mut told = BTreeSet::new();
        for hazard in findings.hazards.iter().filter(|hazard| hazard.insight != StoreInsight::Settles) {
            if let Some(party) = hazard.parties.iter().find(|party| unserved.contains(party))
                && told.insert(party)
            {
                let way_out = match &hazard.insight {
                    StoreInsight::Lacks(rows) => {
                        format!(
                            "mend this guess at what the table of types lacks, and give it in a file with --types: {rows}"
                        )
                    }
                    _ if hazard.parties.len() > 1 => "apply the two apart".to_owned(),
                    _ => "`applyrace check` reads a real plan".to_owned(),
                };
                doubts.push(
                    ReasonKind::NoServer
                        .because(format!("{}, and no server here can take {party}; {way_out}", hazard.what))
                        .settled_by(matches!(hazard.insight, StoreInsight::Lacks(_)).then_some(MissingSetting::Types)),
                );
            }
        }
        doubts
    }
}
