//! The objects that a call names. Nothing in a model says which members do, so their names and values have to.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::LazyLock;

use regex::Regex;

use crate::action::AwsAction;
use crate::parameters::Parameter;

/// How the names of members that identify an object end, in lower case and the singular.
const ENDINGS: [&str; 5] = ["identifier", "name", "arn", "url", "id"];
/// The members that name something with no such ending.
const BARE: [&str; 5] = ["rule", "cluster", "service", "role", "family"];
/// What has such an ending, and is no object.
const NO_OBJECTS: [&str; 9] =
    ["x-", "attribute", "account", "owner", "region", "request", "availabilityzone", "metric", "displayname"];
/// The members that name another service's object with no ARN.
const FOREIGN: [(&str, &str); 6] = [
    ("bucket", "s3"),
    ("role", "iam"),
    ("instanceprofile", "iam"),
    ("loggroup", "logs"),
    ("kmskey", "kms"),
    ("kmsmasterkey", "kms"),
];
const IAM_CLASSES: [&str; 5] = ["role", "policy", "user", "group", "instanceprofile"];
const WITHOUT_REGIONS: [&str; 5] = ["iam", "s3", "route53", "cloudfront", "organizations"];

pub(crate) static EC2_ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\b(vpc|subnet|sg|sgr|rtb|rtbassoc|igw|nat|eni|eipalloc|acl|vpce|pcx|tgw|lt|vol|pl|i)-[0-9a-f]+\b").ok()
});
/// What the provider adds to a `name_prefix`: the time and a counter.
static UNIQUE_SUFFIX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9]{18}[0-9a-f]{8}").ok());

/// An object, in the one spelling that its name, its URL and its ARN share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct AwsName {
    pub(crate) service: String,
    pub(crate) region: String,
    /// Where a service's kinds each have names of their own. Elsewhere two kinds with one name are taken to conflict.
    class: Option<&'static str>,
    pub(crate) name: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Identifier<'a> {
    pub(crate) object: AwsName,
    pub(crate) parameter: &'a Parameter,
    /// The member's name without its ending, in lower case: the `role` of `RoleName`.
    pub(crate) stem: String,
}

impl AwsName {
    pub(crate) fn new(service: &str, region: &str, name: &str) -> Self {
        let region = if WITHOUT_REGIONS.contains(&service) { "" } else { region };
        Self { service: service.to_owned(), region: region.to_owned(), class: None, name: name.to_owned() }
    }

    pub(crate) fn of_role(name: &str) -> Self {
        Self::new("iam", "", name).of_kind("role")
    }

    pub(crate) fn is_a_role(&self) -> bool {
        self.class == Some("role")
    }

    fn of_kind(self, kind: &str) -> Self {
        Self { class: IAM_CLASSES.into_iter().find(|class| self.service == "iam" && kind.ends_with(class)), ..self }
    }

    /// The same in every trial.
    pub(crate) fn steady(&self) -> impl Hash {
        (&self.service, &self.region, self.class, steady(&self.name))
    }

    pub(crate) fn of_arn(arn: &str) -> Option<Self> {
        let ["arn", _, service, region, _, resource] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else { return None };
        let without_type = resource.split_once(['/', ':']).map_or(resource, |(_, rest)| rest);
        let name = match service {
            "iam" => resource.rsplit('/').next()?,
            "s3" => resource.split('/').next()?,
            _ => without_type.split(':').next()?,
        };
        Some(
            Self::new(service, region, name.trim_start_matches('/'))
                .of_kind(&resource.split('/').next()?.replace('-', "")),
        )
    }
}

/// The name in a URL or a path.
pub fn bare(value: &str) -> &str {
    if value.contains("://") || value.starts_with("/hostedzone/") {
        value.trim_end_matches('/').rsplit('/').next().unwrap_or(value)
    } else {
        value.trim_start_matches('/')
    }
}

/// The name of the object that an ARN, a URL or a name stands for.
pub(crate) fn object_name(value: &str) -> String {
    AwsName::of_arn(value).map_or_else(|| bare(value).to_owned(), |object| object.name)
}

/// Without what is new in every trial.
pub fn steady(name: &str) -> Cow<'_, str> {
    UNIQUE_SUFFIX.as_ref().map_or(name.into(), |suffix| suffix.replace_all(name, "*"))
}

pub(crate) fn is_ec2_id(value: &str) -> bool {
    EC2_ID.as_ref().and_then(|id| id.find(value)).is_some_and(|found| found.len() == value.len())
}

impl Identifier<'_> {
    pub(crate) fn is_top_level(&self) -> bool {
        self.parameter.path.len() == 1
    }

    /// Whether its member is called after the action's own noun, as `RoleName` is in `CreateRole`.
    pub(crate) fn is_of(&self, noun: &str) -> bool {
        noun.replace(' ', "").ends_with(&self.stem)
    }
}

/// Among the arguments of `action`, or the fields of its reply.
pub(crate) fn among<'a>(parameters: &'a [Parameter], action: &AwsAction) -> Vec<Identifier<'a>> {
    let noun = action.noun().replace(' ', "");
    parameters.iter().filter_map(|parameter| identifier(parameter, action, &noun)).collect()
}

fn identifier<'a>(parameter: &'a Parameter, action: &AwsAction, noun: &str) -> Option<Identifier<'a>> {
    let (member, value) = (parameter.member().to_lowercase(), parameter.value.as_str());
    let member = member.strip_suffix('s').unwrap_or(&member);
    let stem = ENDINGS.iter().find_map(|ending| member.strip_suffix(ending));
    let is_in_a_tag = parameter.path.iter().any(|step| step.to_lowercase().starts_with("tag"));
    let is_named = match stem {
        // A filter's or an attribute's `Name` is no object.
        Some("") => parameter.path.len() == 1 || !member.ends_with("name"),
        Some(stem) => !NO_OBJECTS.iter().any(|word| stem.ends_with(word) || member == *word),
        None => parameter.path.len() == 1 && (member == noun || BARE.contains(&member) || member.ends_with("bucket")),
    };
    let (stem, region) = (stem.unwrap_or(member), &action.place.region);
    let object = match AwsName::of_arn(value) {
        _ if is_in_a_tag || ["", "true", "false"].contains(&value) => return None,
        Some(object) => object,
        None if is_ec2_id(value) => AwsName::new("ec2", region, value),
        None if is_named => {
            let foreign = FOREIGN.iter().find(|(ending, _)| stem.ends_with(ending)).map(|(_, service)| *service);
            AwsName::new(foreign.unwrap_or(&action.service), region, bare(value)).of_kind(stem)
        }
        None => return None,
    };
    Some(Identifier { object, parameter, stem: stem.to_owned() })
}
