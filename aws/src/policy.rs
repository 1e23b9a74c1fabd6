//! Whether IAM policies allow a call. No model gives a call's resource or its condition keys, so the answer may be unsure.

use applyrace_model::json::{items, text};
use regex::RegexBuilder;
use serde_json::Value;

use crate::action::AwsAction;
use crate::identifiers::{self, bare};
use crate::parameters::Parameter;
use crate::terms::AccountRegion;

/// Their IAM actions are not all called after their calls.
const IRREGULAR: [&str; 4] = ["s3", "apigateway", "lambda", "cloudfront"];
/// A signing name, and its prefix in IAM.
const PREFIXES: [(&str, &str); 2] = [("monitoring", "cloudwatch"), ("tagging", "tag")];

/// In this order, `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PolicyAnswer {
    No,
    Unsure,
    Yes,
}

impl PolicyAnswer {
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unsure => Self::Unsure,
            Self::Yes => Self::No,
        }
    }
}

pub struct PolicyRequest<'a> {
    pub(crate) service: &'a str,
    pub(crate) action: &'a str,
    /// The names, ids and ARNs that it gives of its own service's objects.
    objects: Vec<&'a str>,
    /// Where it is made. `None` for a service's own request, whose action is spelled as IAM has it.
    place: Option<&'a AccountRegion>,
}

impl<'a> PolicyRequest<'a> {
    pub(crate) fn of(action: &'a AwsAction) -> Self {
        let named = identifiers::among(&action.parameters, action);
        let own = named.iter().filter(|it| it.is_top_level() && it.object.service == action.service);
        let objects = own.map(|it| it.parameter.value.as_str()).collect();
        Self { service: &action.service, action: &action.name, objects, place: Some(&action.place) }
    }

    /// A request of which only the IAM action is known.
    pub(crate) fn for_any_object(service: &'a str, action: &'a str) -> Self {
        Self { service, action, objects: Vec::new(), place: None }
    }

    /// Such as `logs:CreateLogGroup`.
    pub(crate) fn iam_action(&self) -> String {
        format!("{}:{}", self.prefix(), self.action)
    }

    fn prefix(&self) -> &str {
        PREFIXES.iter().find(|(name, _)| *name == self.service).map_or(self.service, |(_, prefix)| prefix)
    }

    /// `boundary` is the role's permissions boundary, if it has one.
    pub(crate) fn is_allowed(&self, policies: &[Value], boundary: Option<&Value>) -> PolicyAnswer {
        let allowed = |policies: &[Value]| self.any(policies, "Allow").min(self.any(policies, "Deny").not());
        allowed(policies).min(boundary.map_or(PolicyAnswer::Yes, |boundary| allowed(std::slice::from_ref(boundary))))
    }

    fn any(&self, policies: &[Value], effect: &str) -> PolicyAnswer {
        let statements = policies.iter().flat_map(|policy| each(&policy["Statement"]));
        statements.filter(|it| it["Effect"] == effect).map(|it| self.meets(it)).max().unwrap_or(PolicyAnswer::No)
    }

    fn meets(&self, statement: &Value) -> PolicyAnswer {
        let element = |name: &str, fits: &dyn Fn(&str) -> PolicyAnswer| {
            let any =
                |patterns: &Value| each(patterns).iter().map(|it| fits(text(it))).max().unwrap_or(PolicyAnswer::No);
            statement.get(name).map_or_else(|| any(&statement[format!("Not{name}")]).not(), any)
        };
        let condition = if statement["Condition"].as_object().is_some_and(|it| !it.is_empty()) {
            PolicyAnswer::Unsure
        } else {
            PolicyAnswer::Yes
        };
        element("Action", &|it| self.has_action(it))
            .min(element("Resource", &|it| self.has_resource(it)))
            .min(condition)
    }

    fn has_action(&self, pattern: &str) -> PolicyAnswer {
        if matches(&pattern.to_lowercase(), &self.iam_action().to_lowercase()) {
            PolicyAnswer::Yes
        } else if self.place.is_some()
            && IRREGULAR.contains(&self.service)
            && pattern.starts_with(&format!("{}:", self.prefix()))
        {
            PolicyAnswer::Unsure
        } else {
            PolicyAnswer::No
        }
    }

    fn has_resource(&self, pattern: &str) -> PolicyAnswer {
        match pattern.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["*"] => PolicyAnswer::Yes,
            ["arn", _, service, ..] if !matches(service, self.prefix()) => PolicyAnswer::No,
            _ if !self.objects.is_empty() && self.objects.iter().all(|it| self.surely_fits(pattern, it)) => {
                PolicyAnswer::Yes
            }
            _ => PolicyAnswer::Unsure,
        }
    }

    /// Whether the pattern's region, account, type and path are each wild, or known to be the object's.
    fn surely_fits(&self, pattern: &str, object: &str) -> bool {
        if object.starts_with("arn:") {
            return matches(pattern, object);
        }
        let (Some(place), ["arn", _, _, region, account, resource]) =
            (self.place, &pattern.splitn(6, ':').collect::<Vec<_>>()[..])
        else {
            return false;
        };
        let is_here = [(region, &place.region), (account, &place.account)]
            .iter()
            .all(|(part, own)| part.is_empty() || matches(part, own));
        let Some((kind, name)) = resource.split_once(['/', ':']).filter(|_| self.service != "s3") else {
            return is_here && matches(resource, bare(object));
        };
        // A call gives no type, so the type has to be in its name, as `log-group` is in `CreateLogGroup`.
        let is_its_type = self.action.to_lowercase().contains(&kind.replace('-', "").to_lowercase());
        // A call does not give the path of an object of IAM's, and any pattern but `*` depends on that.
        let has_a_path = self.service == "iam" && name != "*" && name.contains(['/', '*', '?']);
        is_here && is_its_type && !has_a_path && matches(name.trim_end_matches(":*"), object)
    }
}

/// The ARNs among the principals of the policies that a call gives.
pub(crate) fn principals_in(parameters: &[Parameter]) -> Vec<String> {
    arns_in(parameters, &["Principal", "AWS"])
}

/// The ARNs among the resources of the policies that a call gives.
pub(crate) fn resources_in(parameters: &[Parameter]) -> Vec<String> {
    arns_in(parameters, &["Resource"])
}

/// The ARNs at this path in the statements of a policy, which is in an argument or is the call's whole body.
fn arns_in(parameters: &[Parameter], path: &[&str]) -> Vec<String> {
    let (mut arns, members) = (Vec::new(), Vec::from_iter(path.iter().map(|&member| member.to_owned())));
    for parameter in parameters {
        if parameter.path.ends_with(&members) {
            arns.push(parameter.value.clone());
        } else if parameter.value.contains("Statement") {
            let policy: Value = serde_json::from_str(&parameter.value).unwrap_or_default();
            for statement in each(&policy["Statement"]) {
                let named = path.iter().fold(statement, |inner, member| &inner[member]);
                arns.extend(each(named).iter().map(|it| text(it).to_owned()));
            }
        }
    }
    arns.retain(|it| it.starts_with("arn:"));
    arns
}

/// Whether a policy surely lets everyone in. Any condition may keep it from being public.
pub(crate) fn is_public(document: &[u8]) -> bool {
    let policy: Value = serde_json::from_slice(document).unwrap_or_default();
    each(&policy["Statement"]).iter().any(|it| {
        let is_for_everyone = it["Principal"] == "*" || each(&it["Principal"]["AWS"]).iter().any(|who| who == "*");
        it["Effect"] == "Allow" && is_for_everyone && it["Condition"].as_object().is_none_or(|all| all.is_empty())
    })
}

/// A policy may give one thing in place of a list.
pub(crate) fn each(value: &Value) -> &[Value] {
    if value.is_array() || value.is_null() { items(value) } else { std::slice::from_ref(value) }
}

/// Whether a text fits a pattern with IAM's wildcards.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern == text;
    }
    let pattern = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".");
    RegexBuilder::new(&format!("^{pattern}$")).build().is_ok_and(|pattern| pattern.is_match(text))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn truth(service: &str, action: &str, statements: Value) -> PolicyAnswer {
        let place = AccountRegion { account: "1".to_owned(), region: "eu-west-1".to_owned() };
        let request = PolicyRequest { service, action, objects: vec!["app"], place: Some(&place) };
        request.is_allowed(&[json!({"Statement": statements})], None)
    }

    #[test]
    fn a_pattern_fits_only_with_its_region_account_type_and_path() {
        for (service, action, pattern, expected) in [
            ("logs", "CreateLogGroup", "arn:aws:logs:eu-west-1:1:log-group:app", PolicyAnswer::Yes),
            ("logs", "CreateLogGroup", "arn:aws:logs:us-east-1:1:log-group:app", PolicyAnswer::Unsure),
            ("logs", "CreateLogGroup", "arn:aws:logs:*:2:log-group:*", PolicyAnswer::Unsure),
            ("logs", "CreateLogGroup", "arn:aws:logs:*:*:destination:*", PolicyAnswer::Unsure),
            ("iam", "DeleteRole", "arn:aws:iam::1:role/*", PolicyAnswer::Yes),
            ("iam", "DeleteRole", "arn:aws:iam::1:role/protected/*", PolicyAnswer::Unsure),
            ("iam", "DeleteRole", "arn:aws:iam::1:user/*", PolicyAnswer::Unsure),
            ("s3", "PutBucketPolicy", "arn:aws:s3:::app", PolicyAnswer::Yes),
            ("s3", "PutBucketPolicy", "arn:aws:s3:::app/*", PolicyAnswer::Unsure),
        ] {
            let statement = json!({"Effect": "Allow", "Action": "*", "Resource": pattern});
            assert_eq!(truth(service, action, statement), expected, "{pattern}");
        }
    }

    #[test]
    fn only_a_policy_that_allows_everyone_with_no_condition_is_public() {
        let of = |statement: Value| is_public(json!({"Statement": [statement]}).to_string().as_bytes());
        assert!(
            of(json!({"Effect": "Allow", "Principal": "*"}))
                && of(json!({"Effect": "Allow", "Principal": {"AWS": ["*"]}}))
        );
        assert!(!of(json!({"Effect": "Deny", "Principal": "*"})));
        assert!(!of(json!({"Effect": "Allow", "Principal": {"Service": "logging.s3.amazonaws.com"}})));
        assert!(!of(
            json!({"Effect": "Allow", "Principal": "*", "Condition": {"StringEquals": {"aws:SourceVpc": "vpc-1"}}})
        ));
    }

    #[test]
    fn a_policy_decides_only_where_it_surely_does() {
        let all = json!({"Effect": "Allow", "Action": "*", "Resource": "*"});
        let group = |name: &str| format!("arn:aws:logs:*:*:log-group:{name}:*");
        for (statements, expected) in [
            (json!([]), PolicyAnswer::No),
            (all.clone(), PolicyAnswer::Yes),
            (json!({"Effect": "Allow", "Action": ["LOGS:create*"], "Resource": "*"}), PolicyAnswer::Yes),
            (json!({"Effect": "Allow", "Action": "logs:Delete*", "Resource": "*"}), PolicyAnswer::No),
            (json!({"Effect": "Allow", "NotAction": "iam:*", "Resource": "*"}), PolicyAnswer::Yes),
            (json!({"Effect": "Allow", "Action": "*", "Resource": group("a*")}), PolicyAnswer::Yes),
            (json!({"Effect": "Allow", "Action": "*", "Resource": group("other")}), PolicyAnswer::Unsure),
            (json!({"Effect": "Allow", "Action": "*", "Resource": "arn:aws:s3:::app"}), PolicyAnswer::No),
            (
                json!({"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {"Bool": {}}}),
                PolicyAnswer::Unsure,
            ),
            (json!([all, {"Effect": "Deny", "Action": "logs:*", "Resource": "*"}]), PolicyAnswer::No),
            (
                json!([all, {"Effect": "Deny", "Action": "*", "Resource": "*", "Condition": {"Bool": {}}}]),
                PolicyAnswer::Unsure,
            ),
        ] {
            assert_eq!(truth("logs", "CreateLogGroup", statements.clone()), expected, "{statements}");
        }
    }

    #[test]
    fn a_call_of_s3_or_cloudfront_may_go_by_another_name() {
        let making = json!({"Effect": "Allow", "Action": "cloudfront:CreateDistribution", "Resource": "*"});
        assert_eq!(truth("cloudfront", "CreateDistributionWithTags", making), PolicyAnswer::Unsure);
        let listing = json!({"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "*"});
        assert_eq!(truth("s3", "HeadBucket", listing), PolicyAnswer::Unsure);
    }

    #[test]
    fn a_boundary_only_takes_away() {
        let allow = |action: &str| json!({"Statement": {"Effect": "Allow", "Action": action, "Resource": "*"}});
        let request = PolicyRequest::for_any_object("logs", "CreateLogGroup");
        assert_eq!(request.is_allowed(&[allow("*")], Some(&allow("s3:*"))), PolicyAnswer::No);
        assert_eq!(request.is_allowed(&[allow("s3:*")], Some(&allow("*"))), PolicyAnswer::No);
        assert_eq!(request.is_allowed(&[allow("*")], Some(&allow("logs:*"))), PolicyAnswer::Yes);
    }
}
