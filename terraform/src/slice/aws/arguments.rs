//! A resource's arguments, from its attributes. A plan has no schema, so what cannot be set is left for
//! [`super::prune`].

use std::collections::BTreeSet;

use applyrace_model::json::{items, text};
use serde_json::{Map, Value, json};

use super::references::References;
use super::{ReferenceSpelling, spelt};
use crate::object::marked::{Attribute, Marked};
use crate::plan::{Change, Plan, Side};
use crate::slice::placeholders::{Placeholders, word};
use crate::slice::schema::is_among;

const NEVER_SET: &str =
    "id arn tags_all timeouts connection count depends_on dynamic for_each lifecycle provider provisioner";
/// The provider fills these in with what other resources have made. Setting one would claim all of that.
const FILLED_IN: &str = "acl cors_rule egress grant ingress inline_policy lifecycle_rule load_balancers logging \
    managed_policy_arns object_lock_configuration propagating_vgws redrive_allow_policy redrive_policy \
    replication_configuration route server_side_encryption_configuration target_group_arns traffic_source versioning website";
/// The same, for the `policy` of these types.
const WITH_A_POLICY_APART: &str =
    "aws_s3_bucket aws_sqs_queue aws_sns_topic aws_kms_key aws_secretsmanager_secret aws_vpc_endpoint";
/// These look like blocks, and are lists of objects that must each have every attribute.
const WHOLE_OBJECTS: &str = "ingress egress route";
/// They name files, which a plan does not have.
const FILES: &str = "filename source zip_file";

const UNKNOWN: &str = "values known only after the apply were made up";
const GUESSED: &str = "an argument known only after the apply is taken to refer to the new resource before it";

pub(super) struct AwsArguments<'r, 'p> {
    change: &'r Change,
    /// What its block sets, unless that has left the configuration. A dynamic block is not among it.
    expressions: Option<&'r Value>,
    references: &'r mut References<'p>,
    placeholders: &'r mut Placeholders,
    pub(super) remarks: BTreeSet<&'static str>,
}

impl<'r, 'p> AwsArguments<'r, 'p> {
    pub(super) fn new(
        plan: &'r Plan,
        change: &'r Change,
        references: &'r mut References<'p>,
        placeholders: &'r mut Placeholders,
    ) -> Self {
        let expressions = plan.configuration().resource(&change.block()).map(|block| &block.expressions);
        Self { change, expressions, references, placeholders, remarks: BTreeSet::new() }
    }

    /// `None` if it needs something that cannot be made up.
    pub(super) fn of(&mut self, side: Side) -> Option<Value> {
        let resource = Marked::copy_of(self.change, side);
        if !resource.value.is_object() {
            return None;
        }
        let attributes = resource.view().entries();
        let (values, mut body) = (self.change.value(side), Map::new());
        for &(key, value) in attributes.iter().filter(|(key, _)| self.is_argument(key, side)).collect::<Vec<_>>() {
            if is_among(key, FILES) && !text(&values[key]).is_empty() {
                return None;
            }
            // What exists keeps its whole name.
            let named = key
                .strip_suffix("_prefix")
                .filter(|name| !text(&values[key]).is_empty() && !text(&values[name]).is_empty());
            let (key, value) =
                named.and_then(|name| attributes.iter().copied().find(|(own, _)| *own == name)).unwrap_or((key, value));
            let expression = self.expressions.map_or(&Value::Null, |all| &all[key]);
            let cleaned = self.clean(key, value, expression, is_among(key, WHOLE_OBJECTS))?;
            body.extend((!is_empty(&cleaned)).then(|| (key.clone(), cleaned)));
        }
        Some(body.into())
    }

    fn is_argument(&self, key: &str, side: Side) -> bool {
        let Change { before, after, after_unknown, resource_type, .. } = self.change;
        let is_filled_in =
            is_among(key, FILLED_IN) || (key == "policy" && is_among(resource_type, WITH_A_POLICY_APART));
        let is_rewritten = self.change.action.writes()
            && !self.change.action.creates()
            && before[key] != after[key]
            && after_unknown[key] != true;
        let is_a_block = items(&self.change.value(side)[key]).first().is_some_and(Value::is_object);
        match self.expressions {
            _ if is_among(key, NEVER_SET) && self.expressions.is_none_or(|all| all[key].is_null() || key != "arn") => {
                false
            }
            Some(all) => !all[key].is_null() || is_rewritten || key == "region" || (is_a_block && !is_filled_in),
            None => !is_filled_in,
        }
    }

    fn clean(&mut self, key: &str, value: Attribute, expression: &Value, keeps_all: bool) -> Option<Value> {
        Some(match value.value {
            _ if value.is_unknown() => self.unknown(key, expression)?,
            Value::String(_) if value.is_sensitive() && key.ends_with("policy") => return None,
            Value::String(secret) if value.is_sensitive() && !secret.is_empty() => {
                word(self.placeholders.number(secret)).into()
            }
            Value::Number(_) if value.is_sensitive() => return None,
            Value::String(given) => {
                self.references.earlier_reference(self.change, given).unwrap_or(value.value.clone())
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value.value.clone(),
            Value::Array(_) => {
                let mut cleaned = Vec::new();
                for (index, item) in value.elements().enumerate() {
                    match self.clean(key, item, expression.get(index).unwrap_or(expression), keeps_all)? {
                        Value::Array(several) if item.is_unknown() => cleaned.extend(several),
                        one => cleaned.push(one),
                    }
                }
                cleaned.dedup_by(|a, b| a == b && spelt(a, ReferenceSpelling::After).is_some());
                cleaned.into()
            }
            Value::Object(_) => {
                let mut cleaned = Map::new();
                for (name, inner) in value.entries() {
                    let inner = if inner.is_unknown() && (key == "tags" || expression.get("references").is_some()) {
                        self.made_up()
                    } else {
                        self.clean(name, inner, &expression[name], keeps_all)?
                    };
                    let is_a_secret_key = value.is_sensitive() && expression.get(name).is_none();
                    let name = if is_a_secret_key {
                        word(self.placeholders.number(name)).replace('-', "_")
                    } else {
                        name.clone()
                    };
                    cleaned.extend((keeps_all || !is_empty(&inner)).then_some((name, inner)));
                }
                cleaned.into()
            }
        })
    }

    fn made_up(&mut self) -> Value {
        self.remarks.insert(UNKNOWN);
        word(self.placeholders.fresh()).into()
    }

    /// `null` if the provider computes it.
    fn unknown(&mut self, key: &str, expression: &Value) -> Option<Value> {
        if expression.is_null() {
            return Some(Value::Null);
        }
        if key.ends_with("policy") {
            self.remarks.insert(UNKNOWN);
            return Some(policy(key, &self.change.resource_type, self.placeholders.fresh()).to_string().into());
        }
        match self.references.to_new(self.change, key, expression) {
            _ if key == "description" => Some(self.made_up()),
            Some(mut meant) => {
                self.remarks.insert(GUESSED);
                if key.ends_with('s') { Some(meant.into()) } else { meant.pop() }
            }
            None => None,
        }
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == json!([]) || *value == json!({})
}

/// One that differs from every other.
fn policy(key: &str, resource_type: &str, number: usize) -> Value {
    let mut statement = json!({"Sid": format!("MadeUp{number}"), "Effect": "Allow", "Action": "*", "Resource": "*"});
    if key == "assume_role_policy" {
        statement = json!({"Sid": statement["Sid"], "Effect": "Allow", "Action": "sts:AssumeRole"});
    }
    if key == "assume_role_policy" || !resource_type.starts_with("aws_iam_") {
        statement["Principal"] = json!({"AWS": "*"});
    }
    json!({"Version": "2012-10-17", "Statement": [statement]})
}
