//! Takes out of a rebuilt configuration the AWS attributes that its provider says cannot be set.

use std::collections::{BTreeMap, HashMap};

use applyrace_model::json::{items, remove, text};
use serde_json::Value;

/// An argument that the provider rejects.
struct InvalidArgument {
    line: u64,
    /// Whether the argument is wrong only together with another one.
    is_a_conflict: bool,
}

impl InvalidArgument {
    /// Reads one diagnostic of `validate -json`. That has no error codes, so only its wording tells a conflict.
    fn read(diagnostic: &Value) -> Option<Self> {
        const CONFLICTS: [&str; 3] = ["Conflicting", "Invalid combination", "Invalid Attribute Combination"];
        if diagnostic["severity"] != "error" {
            return None;
        }
        let is_a_conflict = CONFLICTS.iter().any(|start| text(&diagnostic["summary"]).starts_with(start));
        Some(Self { line: diagnostic["range"]["start"]["line"].as_u64()?, is_a_conflict })
    }
}

/// `validation` is what `validate -json` has said of `configuration`. `None` if there is nothing to take out.
pub fn prune(configuration: &str, validation: &Value) -> Option<String> {
    let mut module: Value = serde_json::from_str(configuration).ok()?;
    let mut by_line = HashMap::new();
    number(&module, "", &mut 1, &mut by_line);
    let (mut doomed, mut rivals) = (Vec::new(), BTreeMap::<&str, Vec<&String>>::new());
    for InvalidArgument { line, is_a_conflict } in
        items(&validation["diagnostics"]).iter().filter_map(InvalidArgument::read)
    {
        let Some(pointer) = by_line.get(&line) else { continue };
        let resource_end = pointer.match_indices('/').nth(3).map(|(at, _)| at);
        let Some(resource) = resource_end.map(|at| &pointer[..at]).filter(|it| it.starts_with("/resource/aws_")) else {
            continue;
        };

        if is_a_conflict { rivals.entry(resource).or_default().push(pointer) } else { doomed.push(pointer) }
    }
    // Each of two arguments in conflict is named, and one has to stay.
    for mut all in rivals.into_values() {
        all.sort();
        let is_zero = |pointer: &&String| module.pointer(pointer).is_some_and(|it| *it == false || *it == 0);
        let zeros: Vec<_> = all.iter().copied().filter(is_zero).collect();
        doomed.extend(if zeros.is_empty() { all.pop().into_iter().collect() } else { zeros });
    }
    let mut take = |pointer: &str| {
        let (parent, key) = pointer.rsplit_once('/')?;
        remove(module.pointer_mut(parent)?, key)
    };
    let taken = doomed.into_iter().filter_map(|pointer| take(pointer)).count();
    (taken > 0).then(|| format!("{module:#}\n"))
}

/// Finds the line on which each member begins, when `value` is printed in the long form from `line` on.
fn number(value: &Value, pointer: &str, line: &mut u64, by_line: &mut HashMap<u64, String>) {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(all) => {
            all.iter().map(|(key, inner)| (key.replace('~', "~0").replace('/', "~1"), inner)).collect()
        }
        other => items(other).iter().enumerate().map(|(index, inner)| (index.to_string(), inner)).collect(),
    };
    for (key, inner) in &members {
        *line += 1;
        let own = format!("{pointer}/{key}");
        by_line.insert(*line, own.clone());
        number(inner, &own, line, by_line);
    }
    *line += u64::from(!members.is_empty());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn it_takes_out_what_is_named_and_keeps_one_side_of_a_conflict() {
        let rule = json!({"blocks": [{"empty": [], "state": "on"}], "cidr": ["a", "b"], "own": false, "name": "x", "name_prefix": "x"});
        let text = format!("{:#}", json!({"resource": {"aws_rule": {"a": rule}, "kubernetes_x": {"a": {"uid": 1}}}}));
        let error = |summary: &str, key: &str| {
            let line = text.lines().position(|line| line.contains(&format!("\"{key}\":"))).unwrap() + 1;
            json!({"severity": "error", "summary": summary, "range": {"start": {"line": line}}})
        };
        let left = |errors: Vec<Value>| {
            prune(&text, &json!({"diagnostics": errors}))
                .map(|it| serde_json::from_str::<Value>(&it).unwrap()["resource"]["aws_rule"]["a"].take())
        };
        let pruned =
            left(vec![error("Unconfigurable", "state"), error("Conflicting", "cidr"), error("Conflicting", "own")]);
        assert_eq!(
            pruned.unwrap(),
            json!({"blocks": [{"empty": []}], "cidr": ["a", "b"], "name": "x", "name_prefix": "x"})
        );
        let pruned = left(vec![error("Conflicting", "name_prefix"), error("Conflicting", "name")]).unwrap();
        assert_eq!((&pruned["name"], &pruned["name_prefix"]), (&json!("x"), &Value::Null));
        assert_eq!(left(vec![error("Unconfigurable", "uid")]), None);
    }
}
