//! Which of a plan's AWS resources belong in the slice.

use std::collections::{BTreeSet, HashMap, HashSet};

use applyrace_model::json::{entries, items};
use serde_json::Value;

use super::is_in_aws;
use crate::object;
use crate::plan::{Change, Plan, Side};

/// The attributes by which others refer to a resource.
pub(super) const HANDLES: [&str; 3] = ["id", "arn", "url"];

/// The strings in a resource's attributes that could name another.
fn mentions(value: &Value) -> Vec<&str> {
    let inner = entries(value).filter(|(key, _)| !key.starts_with("tags") && *key != "region").map(|(_, inner)| inner);
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .into_iter()
        .chain(inner.chain(items(value)).flat_map(mentions))
        .collect()
}

fn handles(change: &Change) -> impl Iterator<Item = &str> {
    HANDLES.iter().filter_map(|name| change.before[name].as_str())
}

/// Returns the AWS resources that change; those that a destroy could take something from; the policies of the `roles`
/// that providers assume; and whatever any of these refers to.
pub(super) fn select<'a>(plan: &'a Plan, roles: &[&str]) -> Vec<&'a Change> {
    let all: Vec<&Change> = plan.all().filter(|change| is_in_aws(change)).collect();
    let operates = |change: &Change| change.phases().next().is_some();
    let destroyed = || all.iter().filter(|change| change.action.destroys());
    let gone: HashSet<&str> = destroyed().flat_map(|change| handles(change)).collect();
    let objects = |change: &Change| object::claims(change, Side::Before).into_iter().map(|claim| claim.object);
    let released: HashSet<_> = destroyed().flat_map(|change| objects(change)).collect();
    let mut callers: HashSet<&str> = roles.iter().filter_map(|role| role.rsplit('/').next()).collect();
    // A service may need no more of a role than the policies that stay.
    let (policies, others): (Vec<&&Change>, Vec<_>) =
        all.iter().filter(|it| operates(it)).partition(|it| it.resource_type.starts_with("aws_iam_"));
    let sides = policies.iter().filter(|_| !others.is_empty()).flat_map(|change| [&change.before, &change.after]);
    callers.extend(sides.filter_map(|side| side["role"].as_str()));
    let bears = |change: &Change| {
        let is_named = |text: &&str| {
            gone.contains(text) || (change.resource_type.starts_with("aws_iam_") && callers.contains(text))
        };
        mentions(&change.before).iter().any(is_named) || objects(change).any(|object| released.contains(&object))
    };
    let mut open: Vec<usize> = (0..all.len()).filter(|&index| operates(all[index]) || bears(all[index])).collect();
    let mut holders: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, change) in all.iter().enumerate() {
        for handle in handles(change) {
            holders.entry(handle).or_default().push(index);
        }
    }
    let mut kept = BTreeSet::new();
    while let Some(index) = open.pop() {
        if kept.insert(index) {
            let named = [&all[index].before, &all[index].after].into_iter().flat_map(mentions);
            open.extend(named.filter_map(|text| holders.remove(text)).flatten());
        }
    }
    kept.into_iter().map(|index| all[index]).collect()
}
