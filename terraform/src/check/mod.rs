//! The static check: finds ordering bugs in a plan, with no cluster.

mod accept;
mod cover;
mod finding;
mod fix;
mod holding;
mod location;
mod order;
mod render;
mod report;
mod rules;
pub(crate) mod sites;

pub use self::accept::FindingId;
pub use self::finding::{Finding, Fix, Party, Rule, Severity};
use self::holding::{Holding, Holdings};
use self::order::Order;
use self::report::Notes;
pub use self::report::{Doubt, Report, Unjudged, Verdict};
use self::sites::{Sameness, Sites};
use crate::graph::Graph;
use crate::input::Error;
use crate::object::table::ROLE;
use crate::plan::Plan;

/// What every rule reads.
struct Context<'a> {
    plan: &'a Plan,
    order: Order<'a>,
    sites: Sites<'a>,
    holdings: Holdings<'a>,
}

impl Context<'_> {
    /// Whether two are in one cluster or account. What the objects themselves say counts before their providers.
    fn sameness(&self, old: &Holding, other: &Holding) -> Sameness {
        let uids = if old.claim.object == other.claim.object { old.uid().zip(other.uid()) } else { None };
        let regions = old.change.before["region"].as_str().zip(other.change.after["region"].as_str());
        let is_role = old.claim.object.kind.name == ROLE;
        let arns = if is_role {
            old.change.before["arn"].as_str().zip(other.change.after["principal_arn"].as_str())
        } else {
            None
        };
        match (self.sites.compare(old.site, other.site), uids, arns) {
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
pub fn check(plan: &Plan, graph: Option<&Graph>) -> Result<Report, Error> {
    graph.map_or(Ok(()), |graph| graph.verify(plan))?;
    let mut notes = Notes::default();
    let sites = Sites::new(plan, graph);
    let holdings = Holdings::new(plan, &sites, &mut notes);
    let context = Context { plan, order: Order::new(plan, graph), sites, holdings };
    rules::apply(&context, &mut notes);
    Ok(notes.into_report(plan, graph.is_some()))
}
