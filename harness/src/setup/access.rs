//! What a plan means for aws-auth, and who must keep their access throughout.

use applyrace_kubernetes::api::aws_auth;
use applyrace_model::json::{entries, remove, text};
use applyrace_model::known::AWS_AUTH;
use applyrace_model::words::AWS_AUTH_ACCESS;
use applyrace_scenarios::Expression;
use applyrace_scenarios::format::InvariantKeys;
use applyrace_terraform::{Action, Change, Claim, Extent, Plan, Side, object};
use serde_json::{Value, json};

/// An ARN may be long, and an expression's length is limited.
const PRINCIPALS_PER_INVARIANT: usize = 20;

pub(super) fn on_aws_auth(change: &Change, side: Side) -> Option<Claim> {
    object::claims(change, side).into_iter().find(|claim| claim.object == *AWS_AUTH)
}

/// Whether the plan writes into an aws-auth that it does not create.
pub(super) fn presupposes_aws_auth(plan: &Plan) -> bool {
    let extents: Vec<Extent> =
        plan.changes().iter().filter_map(|change| on_aws_auth(change, Side::After)).map(|claim| claim.extent).collect();
    !extents.is_empty() && !extents.contains(&Extent::Whole)
}

/// Whether the configuration before the change writes into an aws-auth that nothing of its own makes.
pub(super) fn patches_aws_auth_before(plan: &Plan) -> bool {
    let earlier = || plan.changes().iter().filter(|change| change.action != Action::Create);
    let extents: Vec<Extent> =
        earlier().filter_map(|change| on_aws_auth(change, Side::Before)).map(|claim| claim.extent).collect();
    // EKS makes it for the first nodes that join.
    let has_nodes = earlier()
        .any(|change| ["aws_eks_node_group", "aws_eks_fargate_profile"].contains(&change.resource_type.as_str()));
    !extents.is_empty() && !extents.contains(&Extent::Whole) && !has_nodes
}

/// The data that aws-auth is meant to end with: what is there, less what the plan lets go of, plus what it declares.
pub(super) fn intended(live: &Value, plan: &Plan) -> Value {
    let mut data = json!(live.as_object().cloned().unwrap_or_default());
    let claims =
        |side| plan.changes().iter().filter_map(move |change| Some((change, on_aws_auth(change, side)?.extent)));
    for (_, extent) in claims(Side::Before).filter(|(change, _)| change.action.destroys() || change.action.writes()) {
        match extent {
            Extent::Fields(fields) => {
                for field in fields.iter().filter(|field| field.section == "data") {
                    remove(&mut data, &field.key);
                }
            }
            _ => data = json!({}),
        }
    }
    // An unchanged whole object shows whatever is live, even where it ignores the data.
    let mut declared: Vec<_> = claims(Side::After)
        .filter(|(change, extent)| change.action != Action::NoOp || *extent != Extent::Whole)
        .collect();
    declared.sort_by_key(|(_, extent)| *extent != Extent::Whole);
    for (change, _) in declared {
        let yaml: Value = serde_saphyr::from_str(text(&change.after["yaml_body"])).unwrap_or_default();
        // What is not known yet is taken to stay as it is.
        let unknown = entries(live)
            .filter(|(key, _)| change.after_unknown["data"] == true || change.after_unknown["data"][key] == true);
        for (key, value) in [&change.after, &change.after["manifest"], &yaml]
            .into_iter()
            .flat_map(|side| entries(&side["data"]))
            .chain(unknown)
        {
            data[key] = value.clone();
        }
    }
    data
}

/// Whether who is to be in aws-auth is known only after the apply.
pub(super) fn has_unknown_mappings(plan: &Plan) -> bool {
    let is_unknown = |marks: &Value| *marks == true || entries(marks).any(|(_, mark)| *mark == true);
    plan.changes()
        .iter()
        .any(|change| on_aws_auth(change, Side::After).is_some() && is_unknown(&change.after_unknown["data"]))
}

/// Whether a cluster is to go by its access entries alone.
pub(super) fn stops_reading_aws_auth(plan: &Plan) -> bool {
    let is_api = |attributes: &Value| attributes["access_config"][0]["authentication_mode"] == "API";
    plan.changes().iter().any(|change| change.resource_type == "aws_eks_cluster" && is_api(&change.after))
}

/// Whether EKS itself is meant to shut this principal out, with its nodes or with its cluster.
pub(super) fn ends_access_of(principal: &str, change: &Change) -> bool {
    let is_its_role = |attribute: &str| aws_auth::canonical(text(&change.before[attribute])) == principal;
    match change.resource_type.as_str() {
        "aws_eks_cluster" => change.action.destroys(),
        _ => change.action.destroys() && (is_its_role("node_role_arn") || is_its_role("pod_execution_role_arn")),
    }
}

/// Whoever aws-auth lets in both before the change and after it must never be locked out.
pub(super) fn access_invariants(aws_auth: &Value, plan: &Plan) -> Result<Vec<(String, InvariantKeys)>, String> {
    if stops_reading_aws_auth(plan) {
        return Ok(Vec::new());
    }
    let mut after = aws_auth::principals(&intended(&aws_auth["data"], plan));
    after.retain(|principal| !plan.changes().iter().any(|change| ends_access_of(principal, change)));
    let kept: Vec<String> = aws_auth::principals(&aws_auth["data"])
        .intersection(&after)
        .map(|arn| format!("mapped({})", json!(arn)))
        .collect();
    let invariant = |(part, calls): (usize, &[String])| {
        let condition = Expression::try_from(calls.join(" && "))?;
        let name = format!("{AWS_AUTH_ACCESS}{}", if part == 0 { String::new() } else { format!(" ({})", part + 1) });
        // With unknown mappings someone may be dropped on purpose. A wipe still shows in the next plan.
        Ok((
            name,
            InvariantKeys {
                always: Some(condition.clone()),
                finally: (!has_unknown_mappings(plan)).then_some(condition),
            },
        ))
    };
    kept.chunks(PRINCIPALS_PER_INVARIANT).enumerate().map(invariant).collect()
}
