//! The grants in AWS that decide whether a raced call is allowed.

use std::collections::BTreeSet;

use applyrace_model::providers::is_in_aws;
use applyrace_model::type_table::{self, Serving};

use super::ScopeSearch;
use crate::dry::objects::{Depth, PlannedObject};

/// The arguments that name what may have several grants at once.
const HOLDERS: [&str; 2] = ["role", "function_name"];

/// The type whose grants are all the account's.
const LOG_POLICY: &str = "aws_cloudwatch_log_resource_policy";

impl<'o, 'p> ScopeSearch<'o, 'p> {
    /// The roles that the change is applied as, and their policies.
    pub(super) fn rights(&self) -> Vec<&'o PlannedObject<'p>> {
        let is_of_a_role = |it: &PlannedObject<'_>| {
            !it.names().is_disjoint(&self.roles) || !it.mentions(Depth::Strings).is_disjoint(&self.roles)
        };
        self.all(|object| {
            !self.roles.is_empty() && object.change.resource_type.starts_with("aws_iam_") && is_of_a_role(object)
        })
    }

    /// The buckets that a changing bucket policy names, as S3 refuses one that covers any but its own.
    pub(super) fn covered_buckets(&self) -> Vec<&'o PlannedObject<'p>> {
        let policies = self.changing().filter(|it| it.change.resource_type == "aws_s3_bucket_policy");
        let named = policies.flat_map(|policy| self.objects.named_by(policy, Depth::Words));
        named.filter(|it| it.change.resource_type == "aws_s3_bucket").collect()
    }

    /// The other grants of whatever gains or loses one, if anything changes that could need them.
    pub(super) fn other_grants(&self) -> Vec<&'o PlannedObject<'p>> {
        let is_iam = |it: &PlannedObject<'_>| it.change.resource_type.starts_with("aws_iam_");
        let is_a_grant = |it: &PlannedObject<'_>| {
            let serves = type_table::row(&it.change.resource_type).and_then(|row| row.serves);
            is_in_aws(&it.change.resource_type) && serves == Some(Serving::Grant)
        };
        let is_a_user = |it: &&PlannedObject<'_>| is_in_aws(&it.change.resource_type) && !is_iam(it) && !is_a_grant(it);
        if !self.changing().any(|it| is_a_user(&it)) {
            return Vec::new();
        }
        // A changing resource may reach a role through another, as a queue's mapping does through its function.
        let used: BTreeSet<String> =
            self.raced().filter(is_a_user).flat_map(|it| it.mentions(Depth::Strings)).collect();
        let holder = |it: &'o PlannedObject<'p>| {
            it.parents.iter().find(|parent| HOLDERS.contains(&parent.argument.as_str())).map(|parent| &parent.text)
        };
        let policies: BTreeSet<String> = self
            .changing()
            .filter(|it| it.change.resource_type == "aws_iam_policy")
            .flat_map(|it| it.names())
            .collect();
        let attaching = self.all(|it| {
            it.parents.iter().any(|parent| parent.argument == "policy_arn" && policies.contains(&parent.text))
        });
        let changing: Vec<&PlannedObject<'p>> = self.changing().filter(|it| is_a_grant(it)).chain(attaching).collect();
        let holders: BTreeSet<&String> =
            changing.iter().filter_map(|it| holder(it)).filter(|it| used.contains(*it)).collect();
        let has_log_policy = changing.iter().any(|it| it.change.resource_type == LOG_POLICY);
        let grants = self.all(is_a_grant).into_iter();
        grants
            .filter(|it| {
                holder(it).is_some_and(|own| holders.contains(own))
                    || has_log_policy && it.change.resource_type == LOG_POLICY
            })
            .collect()
    }
}
