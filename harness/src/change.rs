//! A user's own Terraform change, and what must hold for an order of it to be right.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use applyrace_scenarios::format::{Actor, Identity, Invariant};
use applyrace_scenarios::{Error, Expression, Manifest, Place, Plan, Strategy, Time, read_manifests};
use applyrace_terraform::sandbox::{Folder, Inputs, Tool};
use applyrace_terraform::{Action, Claim, Extent, Object, Side};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::gate::aws_auth;
use crate::json::{entries, remove};
use crate::server::known::AWS_AUTH;

pub(crate) const NEXT_PLAN_IS_EMPTY: &str = "the next plan is empty";
const RUNNER: &str = "terraform";
const RUNNER_ARN: &str = "arn:aws:iam::111122223333:role/applyrace";
/// An ARN may be long, and an expression's length is limited.
const PRINCIPALS_PER_INVARIANT: usize = 20;

/// Two configurations, and how to get from one to the other. A schedule holds all of this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// What applies it.
    pub tool: Tool,
    /// Applied once, to make the state that the change starts from.
    pub before: Folder,
    /// Planned once, and applied in every order.
    pub after: Folder,
    /// Whether the plan is a destroy.
    pub destroy: bool,
    /// Variables, and leave to run commands.
    pub inputs: Inputs,
    /// The objects that exist beforehand. It never holds a Secret.
    pub setup: Vec<Value>,
    /// A file with more of them.
    pub setup_file: Option<PathBuf>,
    /// The principal that runs it, let in by aws-auth alone. Without one it has an access entry.
    pub principal: Option<String>,
    /// The user's address for each generated one.
    pub names: BTreeMap<String, String>,
    /// What a verdict on it does not cover.
    pub caveats: Vec<String>,
    /// Why it can be found wrong, but never right.
    pub doubt: Option<String>,
}

impl Change {
    /// The first apply of `after`.
    pub fn new(tool: Tool, after: Folder) -> Self {
        Self {
            tool,
            before: Folder::Files(BTreeMap::new()),
            after,
            destroy: false,
            inputs: Inputs::default(),
            setup: Vec::new(),
            setup_file: None,
            principal: None,
            names: BTreeMap::new(),
            caveats: Vec::new(),
            doubt: None,
        }
    }

    /// The same change in a form that needs no set-up file, unless that holds a Secret.
    pub(crate) fn self_contained(&self, manifests: &[Manifest]) -> Self {
        if manifests.iter().any(|manifest| manifest.object["kind"] == "Secret") {
            return self.clone();
        }
        Self {
            setup: manifests.iter().map(|manifest| manifest.object.clone()).collect(),
            setup_file: None,
            ..self.clone()
        }
    }

    pub(crate) fn strategy(&self) -> Result<Strategy, Error> {
        let given = self.setup.iter().map(|object| Manifest {
            object: object.clone(),
            manager: None,
            place: Place::file("the set-up"),
        });
        let from_file = self.setup_file.as_deref().map(read_manifests).transpose()?;
        let runner = Identity {
            principal: Some(self.principal.clone().unwrap_or(RUNNER_ARN.to_owned())),
            access_entry: self.principal.is_none(),
            ..Identity::default()
        };
        let plan = Plan {
            name: "change".to_owned(),
            title: match &self.principal {
                Some(principal) => format!("run as {principal}, who is let in by aws-auth"),
                None => "run with an access entry, which aws-auth cannot take away".to_owned(),
            },
            identities: [(RUNNER.to_owned(), runner)].into(),
            actors: [(RUNNER.to_owned(), Actor { identity: Some(RUNNER.to_owned()), ..Actor::default() })].into(),
            // The tool polls for it in real time, and has no deadline in virtual time that a delay could break.
            namespace_deletion: Some(Time::ZERO.into()),
            ..Plan::default()
        };
        Ok(Strategy::of_plan(
            if self.destroy { "destroy" } else { "apply" },
            plan,
            given.chain(from_file.into_iter().flatten()).collect(),
        ))
    }
}

fn on_aws_auth(change: &applyrace_terraform::Change, side: Side) -> Option<Claim> {
    let is_aws_auth = |claim: &Claim| {
        claim.object.kind == AWS_AUTH.kind.name
            && claim.object.namespace == AWS_AUTH.namespace
            && claim.object.name == AWS_AUTH.name()
    };
    change.claims(side).into_iter().find(is_aws_auth)
}

/// Whether the plan writes into an aws-auth that it does not create.
pub(crate) fn presupposes_aws_auth(plan: &applyrace_terraform::Plan) -> bool {
    let extents: Vec<Extent> =
        plan.changes().iter().filter_map(|change| on_aws_auth(change, Side::After)).map(|claim| claim.extent).collect();
    !extents.is_empty() && !extents.contains(&Extent::Whole)
}

/// Whether anything that the plan writes could be, or lie in, an object that it destroys.
pub(crate) fn may_reuse_what_it_deletes(plan: &applyrace_terraform::Plan) -> bool {
    let objects = |side: Side| {
        let acts = |change: &&applyrace_terraform::Change| {
            match side {
                // An upgrade deletes what has left the chart.
                Side::Before => {
                    change.action.destroys()
                        || (change.action == Action::Update && change.resource_type == "helm_release")
                }
                Side::After => change.action.writes(),
            }
        };
        let in_cluster =
            plan.changes().iter().filter(acts).filter(|change| {
                ["kubernetes_", "kubectl_", "helm_"].iter().any(|p| change.resource_type.starts_with(p))
            });
        // `None` is an object that cannot be named, such as those of a chart.
        in_cluster
            .map(|change| {
                change.claims(side).pop().filter(|_| change.resource_type != "helm_release").map(|claim| claim.object)
            })
            .collect::<HashSet<_>>()
    };
    let (destroyed, written) = (objects(Side::Before), objects(Side::After));
    let holds_others = |object: &Option<Object>| {
        object.as_ref().is_none_or(|o| ["Namespace", "CustomResourceDefinition"].contains(&o.kind.as_str()))
    };
    !destroyed.is_empty()
        && !written.is_empty()
        && (written.contains(&None) || destroyed.iter().any(|object| holds_others(object) || written.contains(object)))
}

/// The data that aws-auth is meant to end with: what is there, less what the plan lets go of, plus what it declares.
fn intended(live: &Value, plan: &applyrace_terraform::Plan) -> Value {
    let mut data = json!(live.as_object().cloned().unwrap_or_default());
    let claims =
        |side| plan.changes().iter().filter_map(move |change| Some((change, on_aws_auth(change, side)?.extent)));
    for (_, extent) in claims(Side::Before).filter(|(change, _)| change.action.destroys() || change.action.writes()) {
        match extent {
            Extent::Fields(fields) => fields
                .iter()
                .filter(|field| field.section == "data")
                .for_each(|field| drop(remove(&mut data, &field.key))),
            _ => data = json!({}),
        }
    }
    // An unchanged whole object shows whatever is live, even where it ignores the data.
    let mut declared: Vec<_> = claims(Side::After)
        .filter(|(change, extent)| change.action != Action::NoOp || *extent != Extent::Whole)
        .collect();
    declared.sort_by_key(|(_, extent)| *extent != Extent::Whole);
    for (change, _) in declared {
        let yaml: Value = serde_saphyr::from_str(crate::json::text(&change.after["yaml_body"])).unwrap_or_default();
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
pub(crate) fn has_unknown_mappings(plan: &applyrace_terraform::Plan) -> bool {
    let is_unknown = |marks: &Value| *marks == true || entries(marks).any(|(_, mark)| *mark == true);
    plan.changes()
        .iter()
        .any(|change| on_aws_auth(change, Side::After).is_some() && is_unknown(&change.after_unknown["data"]))
}

/// Whoever aws-auth lets in both before the change and after it must never be locked out.
pub(crate) fn access_invariants(
    aws_auth: &Value,
    plan: &applyrace_terraform::Plan,
) -> Result<Vec<(String, Invariant)>, String> {
    let after = aws_auth::principals(&intended(&aws_auth["data"], plan));
    let kept: Vec<String> = aws_auth::principals(&aws_auth["data"])
        .intersection(&after)
        .map(|arn| format!("mapped({})", json!(arn)))
        .collect();
    let invariant = |(part, calls): (usize, &[String])| {
        let condition = Expression::try_from(calls.join(" && "))?;
        let name = format!(
            "everyone in aws-auth keeps access{}",
            if part == 0 { String::new() } else { format!(" ({})", part + 1) }
        );
        // With unknown mappings someone may be dropped on purpose. A wipe still shows in the next plan.
        Ok((
            name,
            Invariant { always: Some(condition.clone()), finally: (!has_unknown_mappings(plan)).then_some(condition) },
        ))
    };
    kept.chunks(PRINCIPALS_PER_INVARIANT).enumerate().map(invariant).collect()
}
