//! The operations that one of AWS's own rules may be about. Those rules judge calls, and a resource on the store makes
//! none, so the store must not vouch for these.

use std::collections::BTreeSet;

use applyrace_model::providers::is_in_aws;
use applyrace_model::type_table::{self, Serving};

use super::objects::{Depth, PlannedObject, PlannedObjects};
use crate::plan::Side;

const IAM: &str = "aws_iam_";
const EKS: &str = "aws_eks_";

/// How the types end that allow or forbid something, besides those that the table calls grants.
const GRANT_ENDINGS: [&str; 3] = ["_policy", "_permission", "_public_access_block"];

/// What these grant is for people who sign in, so no call of an apply can need it.
const FOR_PEOPLE: [&str; 2] = ["aws_ssoadmin_", "aws_identitystore_"];

pub(super) fn is_of_iam(object: &PlannedObject<'_>) -> bool {
    object.change.resource_type.starts_with(IAM)
}

pub(super) fn is_a_grant(object: &PlannedObject<'_>) -> bool {
    let kind = &object.change.resource_type;
    type_table::row(kind).is_some_and(|row| row.serves == Some(Serving::Grant))
        || GRANT_ENDINGS.iter().any(|ending| kind.ends_with(ending)) && !object.parents.is_empty()
}

/// The names of what a resource refers to, in one spelling for all the handles of a declared object.
fn subjects(objects: &PlannedObjects<'_>, object: &PlannedObject<'_>) -> BTreeSet<String> {
    let declared = objects.named_by(object, Depth::Strings).map(|other| other.change.address.clone());
    let parents = object.parents.iter().filter_map(|it| it.text.rsplit(['/', ':']).next()).map(str::to_owned);
    declared.chain(parents).collect()
}

/// Returns the address of each such operation, with what it is about it. `roles` are the ARNs that the change is applied as.
pub(super) fn suspects<'p>(objects: &PlannedObjects<'p>, roles: &BTreeSet<String>) -> Vec<(&'p String, String)> {
    let acted_on: Vec<&PlannedObject<'p>> =
        objects.acted_on().filter(|it| is_in_aws(&it.change.resource_type)).collect();
    let is_for_people =
        |it: &PlannedObject<'_>| FOR_PEOPLE.iter().any(|start| it.change.resource_type.starts_with(start));
    let grants: Vec<_> = acted_on
        .iter()
        .filter(|it| is_a_grant(it) && !is_for_people(it))
        .map(|it| (*it, subjects(objects, it)))
        .collect();
    let new_roles: Vec<_> = acted_on
        .iter()
        .filter(|it| {
            is_of_iam(it)
                && it.side == Side::After
                && it.change.action.creates()
                && it.change.resource_type.ends_with("_role")
        })
        .collect();
    let roles: BTreeSet<String> =
        roles.iter().filter_map(|arn| arn.rsplit('/').next()).map(str::to_lowercase).collect();

    let mut suspects = Vec::new();
    for object in acted_on.iter().filter(|it| !is_of_iam(it)) {
        let (address, own) = (&object.change.address, subjects(objects, object));
        if object.change.resource_type.starts_with(EKS) {
            suspects.push((address, "bears on who can use a cluster".to_owned()));
        }
        let bears_on_it = |(grant, holders): &&(&PlannedObject<'p>, BTreeSet<String>)| {
            // A bucket's settings do not need that bucket's policy, as the applier has its rights from IAM.
            let is_beside_it = !is_of_iam(grant)
                && !is_a_grant(object)
                && grant.parents.iter().any(|one| {
                    object.parents.iter().any(|other| one.argument == other.argument && one.text == other.text)
                });
            let shares_one = grant.side == object.side && !holders.is_disjoint(&own) && !is_beside_it;
            grant.position != object.position && (shares_one || is_of_iam(grant) && !holders.is_disjoint(&roles))
        };
        if let Some((grant, _)) = grants.iter().find(bears_on_it) {
            suspects.push((address, format!("may need what {} grants", grant.change.address)));
        }
        let names_a_role = object.side == Side::After
            && object.change.after["policy"].as_str().is_some_and(|it| it.contains(":role/"));
        if let Some(role) = new_roles.iter().find(|role| names_a_role && !objects.depends_on(object, role)) {
            suspects.push((address, format!("may name, and does not wait for, {}", role.change.address)));
        }
    }
    suspects
}
