//! What the rows of all the tables of rules have in common.

use serde::Deserialize;

use crate::action::AwsAction;
use crate::errors::Refused;
use crate::identifiers::object_name;
use crate::policy;

/// Which calls a row is about, and where it comes from.
#[derive(Deserialize)]
pub(crate) struct RowHead {
    /// AWS's rule, in one sentence.
    pub(crate) rule: String,
    /// See the head of the table of types' `uses.yaml`. Only a test reads it.
    #[cfg(test)]
    pub(crate) source: String,
    pub(crate) calls: Vec<String>,
    /// All of these must hold of the call. Each is `MEMBER`, `MEMBER=PATTERN`, or either after a `!`.
    #[serde(default)]
    when: Vec<String>,
}

impl RowHead {
    pub(crate) fn is_about(&self, action: &AwsAction) -> bool {
        self.calls.iter().any(|call| action.is(call)) && self.when.iter().all(|test| holds(test, action))
    }

    /// The row's error for this call. `cause` says how the change breaks the rule, and `values` fill the message in.
    pub(crate) fn refusal(&self, error: &Refused, action: &AwsAction, values: &[(&str, &str)], cause: &str) -> Refused {
        let mut message = error.message.replace("{account}", &action.place.account);
        for (name, value) in values {
            message = message.replace(&format!("{{{name}}}"), value);
        }
        Refused::new(error.status, &error.code, message).by_rule(with_cause(&self.rule, cause))
    }
}

/// A rule's sentence, and then one on how the change breaks it.
pub(crate) fn with_cause(rule: &str, cause: &str) -> String {
    if cause.is_empty() { rule.to_owned() } else { format!("{rule} Here, {cause}.") }
}

fn holds(test: &str, action: &AwsAction) -> bool {
    if let Some(opposite) = test.strip_prefix('!') {
        return !holds(opposite, action);
    }
    let (member, pattern) = test.split_once('=').unwrap_or((test, "?*"));
    action.values(member).any(|value| policy::matches(pattern, value))
}

/// A name such as `/aws/lambda/{FunctionName}`, once for each value of each member in it. An ARN gives its object's name.
pub(crate) fn expanded(template: &str, action: &AwsAction) -> Vec<String> {
    let Some((start, (member, rest))) =
        template.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)))
    else {
        return vec![template.to_owned()];
    };
    let mut names = Vec::new();
    for value in action.values(member) {
        names.extend(expanded(rest, action).iter().map(|end| format!("{start}{}{end}", object_name(value))));
    }
    names
}
