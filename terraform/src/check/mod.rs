//! The static check: finds ordering bugs in a plan, with no cluster.

mod accept;
mod cover;
mod finding;
mod fix;
mod holding;
mod order;
mod render;
mod report;
mod rules;
mod sites;

pub use self::accept::FindingId;
pub use self::finding::{Finding, Fix, Party, Rule, Severity};
use self::holding::Holdings;
use self::order::Order;
use self::report::Notes;
pub use self::report::{Doubt, Report, Unjudged, Verdict};
use self::sites::Sites;
use crate::{Error, Graph, Plan};

/// What every rule reads.
struct Context<'a> {
    plan: &'a Plan,
    order: Order<'a>,
    sites: Sites<'a>,
    holdings: Holdings<'a>,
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
