//! The static check: finds ordering bugs in a plan, with no cluster.

mod accept;
mod claims;
pub(crate) mod clusters;
mod finding;
mod fix;
mod location;
mod order;
mod render;
mod report;
mod rules;
mod waits;

pub use self::accept::read_accepted;
use self::claims::{ClaimIndex, ObjectClaim};
use self::clusters::{ClustersAndAccounts, Sameness};
pub use self::finding::{CheckFinding, CheckRule, Party, Severity, SuggestedFix};
use self::order::OperationOrder;
pub use self::render::{to_json, to_markdown, to_text};
use self::report::CheckNotes;
pub use self::report::{CheckReport, CheckVerdict, Removal, Unjudged, UnjudgedReason};
use crate::graph::Graph;
use crate::input::Error;
use crate::object::table::ROLE;
use crate::plan::Plan;

/// What every rule reads.
struct CheckContext<'a> {
    plan: &'a Plan,
    order: OperationOrder<'a>,
    clusters_and_accounts: ClustersAndAccounts<'a>,
    claims: ClaimIndex<'a>,
}

impl CheckContext<'_> {
    /// Whether two are in one cluster or account. What the objects themselves say counts before their providers.
    fn sameness(&self, old: &ObjectClaim, other: &ObjectClaim) -> Sameness {
        let uids = if old.claim.object == other.claim.object { old.uid().zip(other.uid()) } else { None };
        let regions = old.change.before["region"].as_str().zip(other.change.after["region"].as_str());
        let is_role = old.claim.object.kind.name == ROLE;
        let arns = if is_role {
            old.change.before["arn"].as_str().zip(other.change.after["principal_arn"].as_str())
        } else {
            None
        };
        match (self.clusters_and_accounts.compare(old.cluster_or_account, other.cluster_or_account), uids, arns) {
            _ if regions.is_some_and(|(one, other)| one != other) => Sameness::Different,
            (_, _, Some((one, other))) if one != other => Sameness::Different,
            (Sameness::Same, ..) | (_, _, Some(_)) => Sameness::Same,
            (_, Some((one, other)), _) if one == other => Sameness::Same,
            (_, Some(_), _) => Sameness::Different,
            _ if old.change.address == other.change.address => Sameness::Same,
            (sameness, ..) => sameness,
        }
    }
}

/// Applies every rule. It fails only if the graph is not that of the plan.
pub fn check(plan: &Plan, graph: Option<&Graph>) -> Result<CheckReport, Error> {
    graph.map_or(Ok(()), |graph| graph.verify(plan))?;
    let mut notes = CheckNotes::default();
    let clusters_and_accounts = ClustersAndAccounts::new(plan, graph);
    let claims = ClaimIndex::new(plan, &clusters_and_accounts, &mut notes);
    let context = CheckContext { plan, order: OperationOrder::new(plan, graph), clusters_and_accounts, claims };
    rules::apply(&context, &mut notes);
    Ok(notes.into_report(plan, graph.is_some()))
}
