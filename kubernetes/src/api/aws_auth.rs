//! Reads aws-auth as aws-iam-authenticator does.

use std::collections::BTreeSet;

use applyrace_engine::api::Caller;
use applyrace_model::json::{entries, items, text};
use serde_json::Value;

const LISTS: [(&str, &str); 2] = [("mapRoles", "rolearn"), ("mapUsers", "userarn")];

/// A caller as STS names it: a session as its role, and a role without its path.
fn as_role(arn: &str) -> String {
    let ["arn", partition, _, _, account, resource] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else {
        return arn.to_owned();
    };
    match resource.split('/').collect::<Vec<_>>()[..] {
        ["assumed-role", .., role, _] | ["role", .., role] => format!("arn:{partition}:iam::{account}:role/{role}"),
        _ => arn.to_owned(),
    }
}

/// The same in lower case, as mappings are looked up.
pub fn canonical(arn: &str) -> String {
    as_role(&arn.to_lowercase())
}

/// A role with no session is taken to be assumed by whoever the mapping is meant for.
fn may_be_an_instance(principal: &str) -> bool {
    let is_id = |id: &str| [8, 17].contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric());
    match session_name(principal) {
        Some(session) => session.strip_prefix("i-").is_some_and(is_id),
        None => principal.contains(":role/"),
    }
}

/// The last part of an assumed role's ARN.
fn session_name(principal: &str) -> Option<&str> {
    if principal.contains(":assumed-role/") { principal.rsplit('/').next() } else { None }
}

/// A key that does not parse yields nothing, and the last good value is not kept.
fn list(data: &Value, key: &str) -> Value {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        leading_zero_numbers_as_strings: true,
    };
    serde_saphyr::from_str_with_options(text(&data[key]), options).unwrap_or_default()
}

/// Go's JSON decoder matches field names in any case.
fn field<'a>(entry: &'a Value, name: &str) -> &'a Value {
    entries(entry).filter(|(key, _)| key.eq_ignore_ascii_case(name)).last().map_or(&Value::Null, |(_, value)| value)
}

/// Fills in the templates, such as `{{SessionName}}`, that the name of a principal's user or group may have.
pub(crate) fn expanded(template: &str, principal: &str) -> String {
    let session = session_name(principal).unwrap_or("session");
    let values = [
        ("AccountID", principal.split(':').nth(4).unwrap_or_default()),
        ("SessionNameRaw", session),
        ("SessionName", &session.replace('@', "-")),
        ("EC2PrivateDNSName", "node.internal"),
        ("AccessKeyID", "key"),
    ];
    values.iter().fold(template.to_owned(), |text, (name, value)| text.replace(&format!("{{{{{name}}}}}"), value))
}

/// Returns the user that the map makes of a principal, if it lets them in.
pub fn caller(data: &Value, principal: &str) -> Option<Caller> {
    let arn = canonical(principal);
    let account = arn.split(':').nth(4).unwrap_or_default();
    let expand = |template: &Value| expanded(text(template), principal);
    let unnamed = Caller { user: as_role(principal), groups: Vec::new() };
    for (key, arn_field) in LISTS {
        // An ARN in the map is compared as written, so one with a path never matches. The last entry wins.
        if let Some(entry) =
            items(&list(data, key)).iter().rfind(|entry| text(field(entry, arn_field)).eq_ignore_ascii_case(&arn))
        {
            if entry.to_string().contains("{{EC2PrivateDNSName}}") && !may_be_an_instance(principal) {
                return None;
            }
            let user = Some(expand(field(entry, "username"))).filter(|user| !user.is_empty()).unwrap_or(unnamed.user);
            return Some(Caller { user, groups: items(field(entry, "groups")).iter().map(expand).collect() });
        }
    }
    items(&list(data, "mapAccounts"))
        .iter()
        .any(|listed| listed.to_string().trim_matches('"') == account)
        .then_some(unnamed)
}

/// The roles and users that the map lets in.
pub fn principals(data: &Value) -> BTreeSet<String> {
    let mut principals = BTreeSet::new();
    for (key, arn_field) in LISTS {
        let listed = list(data, key);
        let arns = items(&listed).iter().map(|entry| text(field(entry, arn_field)).to_lowercase());
        principals.extend(
            arns.filter(|arn| arn.starts_with("arn:") && *arn == canonical(arn) && caller(data, arn).is_some()),
        );
    }
    principals
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ROLE: &str = "arn:aws:iam::111122223333:role/ops";

    fn groups(map_roles: &str, principal: &str) -> Option<Vec<String>> {
        caller(&json!({"mapRoles": map_roles.replace("ROLE", ROLE)}), principal).map(|caller| caller.groups)
    }

    #[test]
    fn the_last_entry_wins_in_any_case() {
        let map = "- {rolearn: 'ROLE', groups: [a]}\n- {roleARN: 'arn:aws:iam::111122223333:role/OPS', groups: ['b-{{AccountID}}']}";
        assert_eq!(groups(map, ROLE).unwrap(), ["b-111122223333"]);
    }

    #[test]
    fn a_session_is_its_role_and_a_path_in_the_map_never_matches() {
        assert!(groups("- rolearn: ROLE", "arn:aws:sts::111122223333:assumed-role/ops/me").is_some());
        let with_path = "arn:aws:iam::111122223333:role/team/ops";
        assert!(groups("- rolearn: ROLE", with_path).is_some());
        assert!(groups(&format!("- rolearn: {with_path}"), with_path).is_none());
    }

    #[test]
    fn an_account_s_user_is_the_role_and_only_an_instance_is_let_in_as_a_node() {
        let session = |name| format!("arn:aws:sts::111122223333:assumed-role/ops/{name}");
        assert_eq!(caller(&json!({"mapAccounts": "- 111122223333"}), &session("me")).unwrap().user, ROLE);
        let node = "- {rolearn: 'ROLE', username: 'system:node:{{EC2PrivateDNSName}}'}";
        let callers = [session("me"), session("i-0123456789abcdef0"), ROLE.to_owned()];
        assert_eq!(callers.map(|principal| groups(node, &principal).is_some()), [false, true, true]);
    }

    #[test]
    fn a_syntax_error_empties_only_its_own_key() {
        assert!(groups("- rolearn: ROLE\n  groups: [a", ROLE).is_none());
        let data = json!({"mapRoles": "[", "mapAccounts": "- 111122223333"});
        assert_eq!(caller(&data, ROLE).unwrap().user, ROLE);
    }
}
