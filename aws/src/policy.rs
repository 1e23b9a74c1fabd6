//! Whether IAM policies allow a call. No model gives a call's resource or its condition keys, so the answer may be unsure.

use applyrace_model::json::{items, text};
use regex::RegexBuilder;
use serde_json::Value;

use crate::identifiers::{AwsName, bare};

/// Their IAM actions are not all called after their calls.
const IRREGULAR: [&str; 3] = ["s3", "apigateway", "lambda"];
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
    pub(crate) objects: Vec<&'a str>,
}

impl PolicyRequest<'_> {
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
        } else if IRREGULAR.contains(&self.service) && pattern.starts_with(&format!("{}:", self.prefix())) {
            PolicyAnswer::Unsure
        } else {
            PolicyAnswer::No
        }
    }

    fn has_resource(&self, pattern: &str) -> PolicyAnswer {
        let named = AwsName::of_arn(pattern);
        let fits = |object: &&str| {
            let name = AwsName::of_arn(object).map_or(bare(object).to_owned(), |it| it.name);
            matches(pattern, object) || named.as_ref().is_some_and(|it| matches(&it.name, &name))
        };
        match &named {
            _ if pattern == "*" => PolicyAnswer::Yes,
            Some(it) if !matches(&it.service, self.prefix()) => PolicyAnswer::No,
            _ if !self.objects.is_empty() && self.objects.iter().all(fits) => PolicyAnswer::Yes,
            _ => PolicyAnswer::Unsure,
        }
    }
}

/// A policy may give one thing in place of a list.
fn each(value: &Value) -> &[Value] {
    if value.is_array() || value.is_null() { items(value) } else { std::slice::from_ref(value) }
}

fn matches(pattern: &str, text: &str) -> bool {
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
        PolicyRequest { service, action, objects: vec!["app"] }.is_allowed(&[json!({"Statement": statements})], None)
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
    fn a_call_of_s3_may_go_by_another_name() {
        let listing = json!({"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "*"});
        assert_eq!(truth("s3", "HeadBucket", listing), PolicyAnswer::Unsure);
    }

    #[test]
    fn a_boundary_only_takes_away() {
        let allow = |action: &str| json!({"Statement": {"Effect": "Allow", "Action": action, "Resource": "*"}});
        let request = PolicyRequest { service: "logs", action: "CreateLogGroup", objects: Vec::new() };
        assert_eq!(request.is_allowed(&[allow("*")], Some(&allow("s3:*"))), PolicyAnswer::No);
        assert_eq!(request.is_allowed(&[allow("s3:*")], Some(&allow("*"))), PolicyAnswer::No);
        assert_eq!(request.is_allowed(&[allow("*")], Some(&allow("logs:*"))), PolicyAnswer::Yes);
    }
}
