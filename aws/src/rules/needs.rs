//! A write is refused while a permission or a setting that AWS checks has yet to be made. What no resource of the apply
//! provides is taken to be there.

use applyrace_model::json;
use serde::Deserialize;
use serde_json::Value;

use super::progress::{Existence, ResourceVersion, Version, Viewpoint};
use super::row::RowHead;
use super::{Assessment, Objection, tables};
use crate::action::{ActionEffect, AwsAction};
use crate::errors::Refused;
use crate::identifiers::{self, object_name};
use crate::ledger::Ledger;
use crate::policy;

/// The arguments that say whom a resource grants something to.
const GRANTING: [&str; 3] = ["policy", "policy_document", "principal"];

#[derive(Deserialize)]
pub(crate) struct NeedRow {
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The member that names the object which must have the thing. With none, the account must.
    names: Option<String>,
    /// Which object that is.
    #[serde(default)]
    target: NeedTarget,
    /// What provides the thing: each is `TYPE.ARGUMENT`, with the argument that names the object, or only a type.
    pub(crate) from: Vec<String>,
    #[serde(default)]
    how_many: HowMany,
    /// Such a resource provides it only if it has one of these texts, such as a service's principal.
    #[serde(default)]
    saying: Vec<String>,
    /// The member that names the sender. A grant that is limited to some senders must have it.
    sender: Option<String>,
    pub(crate) error: Refused,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NeedTarget {
    /// The object that the member names.
    #[default]
    Named,
    /// The same, if this apply has made it. An older one may have got the thing in another way.
    NamedIfNew,
    /// What that object was made in, as a subnet is in a VPC.
    ItsParent,
    /// The part of the member's value before its last slash, as a scope begins with its server.
    BeforeTheSlash,
    /// The bucket that has the member's value as its domain name.
    BucketOfDomain,
}

/// How many of the resources that provide the thing must be there.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum HowMany {
    #[default]
    One,
    /// Every one that the apply creates.
    All,
}

impl NeedRow {
    /// False only if the resource surely does not provide it.
    fn is_provided_by(&self, version: &ResourceVersion<'_>, action: &AwsAction) -> bool {
        if self.saying.is_empty() || GRANTING.iter().any(|argument| version.is_unknown(argument)) {
            return true;
        }
        let resource = version.resource;
        let text = without_denials(if version.version == Version::Old { &resource.before } else { &resource.after });
        let is_a_service = |words: &str| words.ends_with(".amazonaws.com");
        if !self.saying.iter().any(|words| text.contains(words) || is_a_service(words) && is_for_anyone(&text)) {
            return false;
        }
        let has_a_source = version.value("source_arn").as_str().is_some_and(|arn| !arn.is_empty());
        let is_limited = has_a_source || text.to_lowercase().contains("sourcearn");
        let sender = self.sender.as_deref().and_then(|member| action.get(member));
        !is_limited || sender.is_none_or(|sender| text.contains(sender) || has_a_wild_bucket(&text))
    }

    fn targets(&self, view: Viewpoint<'_>, action: &AwsAction, ledger: &Ledger) -> Vec<Option<String>> {
        let Some(member) = &self.names else { return vec![None] };
        let named = action.values(member).map(object_name);
        match self.target {
            NeedTarget::Named => named.map(Some).collect(),
            NeedTarget::NamedIfNew => named.filter(|name| view.maker_of(name).is_some()).map(Some).collect(),
            NeedTarget::BeforeTheSlash => action
                .values(member)
                .filter_map(|it| it.rsplit_once('/'))
                .map(|(name, _)| Some(object_name(name)))
                .collect(),
            NeedTarget::BucketOfDomain => action
                .values(member)
                .filter_map(|it| it.split_once(".s3."))
                .map(|(name, _)| Some(name.to_owned()))
                .collect(),
            NeedTarget::ItsParent => {
                let named: Vec<String> = named.collect();
                let objects = identifiers::among(&action.parameters, action).into_iter().map(|it| it.object);
                let entries = objects.filter(|it| named.contains(&it.name)).filter_map(|it| ledger.get(&it));
                entries.flat_map(|entry| &entry.uses).map(|parent| Some(parent.name.clone())).collect()
            }
        }
    }
}

/// The attributes as text, with only those statements of a policy that allow something.
fn without_denials(attributes: &Value) -> String {
    let mut attributes = attributes.clone();
    for argument in GRANTING {
        if let Ok(policy) = serde_json::from_str::<Value>(json::text(&attributes[argument])) {
            let allowing: Vec<&Value> =
                policy::each(&policy["Statement"]).iter().filter(|it| it["Effect"] == "Allow").collect();
            attributes[argument] = serde_json::json!(allowing).to_string().into();
        }
    }
    attributes.to_string()
}

/// Whether the attributes have a policy for every principal. The one that SNS gives a new topic is for no service.
fn is_for_anyone(text: &str) -> bool {
    text.contains(r#"\"Principal\":\"*\""#) || text.contains(r#"{\"AWS\":\"*\"}"#) && !text.contains("SourceOwner")
}

/// Whether a grant names buckets by a pattern.
fn has_a_wild_bucket(text: &str) -> bool {
    text.split('"').any(|part| part.contains(":s3:") && part.rsplit(':').next().is_some_and(|name| name.contains('*')))
}

pub(super) fn assess(view: Viewpoint<'_>, action: &AwsAction, ledger: &Ledger, assessment: &mut Assessment) {
    for row in tables().needs.iter().filter(|row| row.head.is_about(action)) {
        for target in row.targets(view, action, ledger) {
            let mut providers = Vec::new();
            for from in &row.from {
                let (resource_type, argument) = from.split_once('.').unwrap_or((from, ""));
                let is_for_it =
                    |it: &ResourceVersion<'_>| target.as_ref().is_none_or(|name| view.names(it, argument, name));
                providers.extend(view.versions(resource_type).into_iter().filter(is_for_it));
            }
            // What the account has once, it has once in each region.
            let is_here =
                |it: &ResourceVersion<'_>| it.value("region").as_str().is_none_or(|own| own == action.place.region);
            providers.retain(|it| row.is_provided_by(it, action) && (target.is_some() || is_here(it)));
            if row.how_many == HowMany::All {
                providers.retain(|it| it.operation.is_some_and(|(_, effect)| effect == ActionEffect::Adds));
            } else if providers.iter().any(|it| it.operation.is_none()) {
                continue;
            }
            for provider in &providers {
                assessment.depend_on(view, provider);
            }
            let is_there = |it: &ResourceVersion<'_>| {
                it.may_be_present()
                    || it.version == Version::New && it.operation.is_some_and(|key| view.is_far_ahead(key))
            };
            let is_met = row.how_many == HowMany::One && providers.iter().any(is_there);
            let late = providers.iter().find(|it| it.presence == Existence::Coming && !is_there(it));
            if let Some(late) = late.and_then(|it| it.operation).filter(|_| !is_met) {
                let values = [("name", target.as_deref().unwrap_or_default())];
                let refusal = row.head.refusal(&row.error, action, &values, &view.lateness_of(late));
                assessment.objections.push(Objection::Refusal(refusal));
            }
        }
    }
}
