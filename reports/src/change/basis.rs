//! What a verdict rests on: what was raced, on which backend, and what was assumed.

use std::path::Path;

use applyrace_model::providers::is_in_cluster;
use applyrace_model::words::some_of;
use applyrace_model::{Caveat, Verdict};

use super::{MAX_LINES, OperationLine, Passage, PassageBody};
use crate::words::{RATE_WARNING, count};
use crate::{Backend, Raced, RacedResource, Row};

/// The one line of a safe root.
pub(super) fn summary(row: &Row) -> String {
    match &row.raced {
        Some(raced) if raced.operations.is_empty() => {
            "The plan has no operations, so no order can go wrong.".to_owned()
        }
        Some(raced) => {
            let tried = if row.exhaustive { "no order" } else { "no order that was tried" };
            let operations = count(raced.operations.len() as u64, "operation");
            format!("Raced {operations} on {}, and {tried} goes wrong.", some_of(backends(raced)))
        }
        None => "No order that was tried goes wrong.".to_owned(),
    }
}

fn backend(resource: &RacedResource) -> &'static str {
    let block =
        resource.address.strip_suffix(']').and_then(|it| it.rsplit_once('[')).map_or(&*resource.address, |it| it.0);
    match resource.backend {
        Backend::Real if block.rsplit('.').nth(1).is_some_and(is_in_cluster) => "a real API server",
        Backend::Real => "a real provider that needs no server",
        Backend::Emulated => "an emulator of AWS",
        Backend::Modelled => "a model of the cloud",
        Backend::Stub => "a stub of the provider",
    }
}

fn backends(raced: &Raced) -> Vec<&'static str> {
    let mut all = Vec::new();
    for backend in raced.operations.iter().map(backend) {
        if !all.contains(&backend) {
            all.push(backend);
        }
    }
    all
}

pub(super) fn passages(row: &Row, folder: &Path) -> Vec<Passage> {
    let mut passages = Vec::new();
    if let Some(raced) = row.raced.as_ref().filter(|raced| !raced.operations.is_empty()) {
        passages.extend(what_was_raced(row, raced));
    }
    passages.extend(orders(row).map(Passage::sentence));
    if row.loses_data() || matches!(row.verdict, Verdict::Flaky | Verdict::Fails) {
        passages.push(Passage::sentence("It assumes that the configuration before the change is fully applied."));
    }
    let broken = row.explanation.iter().flat_map(|it| &it.broken).map(|name| format!("\"{name}\""));
    let broken = Some(some_of(broken)).filter(|names| !names.is_empty());
    passages.extend(broken.map(|names| Passage::sentence(format!("The order shown breaks {names}."))));
    // The headline has said that there is nothing to apply.
    let is_news = |caveat: &&String| row.verdict != Verdict::Survives || **caveat != Caveat::NothingToApply.to_string();
    let notes = [&row.title].into_iter().filter(|title| !title.is_empty()).chain(row.caveats.iter().filter(is_news));
    passages.extend(Passage::list("Assumed, or not covered:", notes.flat_map(|note| note.lines())));
    if let Some(command) = row.replay_command(folder) {
        let body = PassageBody::Code { language: "sh", lines: vec![command] };
        passages.push(Passage { lead: "To see it happen again:".to_owned(), body });
    }
    passages
}

fn what_was_raced(row: &Row, raced: &Raced) -> Vec<Passage> {
    let backends = backends(raced);
    let environment = raced.environment.as_ref().map(|it| format!(" and {it}")).unwrap_or_default();
    let (scope, all, servers) = (raced.scope, count(raced.resources, "resource"), some_of(&backends));
    let lead = format!("Raced {scope} of {all} on {servers}, with {}{environment}. The plan's operations:", row.engine);
    let operation = |resource: &RacedResource| OperationLine {
        label: format!("{} {} ({})", resource.action, resource.address, resource.backend),
        detail: String::new(),
        place: row.declarations.get(&resource.address).map(ToString::to_string).unwrap_or_default(),
    };
    let all = raced.operations.iter().take(MAX_LINES).map(operation).collect();
    let mut passages = vec![Passage { lead, body: PassageBody::Operations { all, are_in_order: false } }];
    if raced.operations.len() > MAX_LINES {
        passages.push(Passage::sentence(format!("{} more are in report.json.", raced.operations.len() - MAX_LINES)));
    }
    passages
}

fn orders(row: &Row) -> Option<String> {
    if row.trials == 0 || row.verdict == Verdict::Inconclusive {
        return None;
    }
    let mut sentence = match (row.groups, row.exhaustive) {
        (Some(groups), _) => format!("Covered all {groups}, in {}.", count(row.searched, "trial")),
        (None, true) if row.orders == 1 => "Tried the only order that there is.".to_owned(),
        (None, true) => format!("Tried all {} orders.", row.orders),
        (None, false) => format!("Tried {}, which may not be all.", count(row.orders, "order")),
    };
    if row.verdict == Verdict::Flaky {
        let verb = if row.failing_orders == 1 { "ends" } else { "end" };
        sentence += &format!(" {} of those tried {verb} wrong.", row.failing_orders);
    }
    if !row.exhaustive
        && let Some(rate) = row.rates.iter().max_by_key(|rate| rate.trials)
    {
        sentence += &format!(" Wrong ends: {rate}. {RATE_WARNING}");
    }
    Some(sentence)
}
