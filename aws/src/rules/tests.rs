//! The tables parse, and each row agrees with botocore's model of its calls.

use applyrace_model::type_table::{self, uses};
use applyrace_programs::Programs;

use super::{FILES, RuleTables};
use crate::models::Models;

/// The codes that botocore lists for a call, or `None` if no model has the call.
fn listed_codes(models: &Models, call: &str) -> Option<Vec<String>> {
    let (service, name) = call.split_once(' ')?;
    let mut found = None;
    for model in models.signing_as(service, None) {
        if let Some(operation) = model.operations.get(name) {
            let codes = operation
                .errors
                .iter()
                .map(|it| model.shapes[&it.shape].error.code.clone().unwrap_or(it.shape.clone()));
            found.get_or_insert(Vec::new()).extend(codes);
        }
    }
    found
}

#[tokio::test]
async fn every_row_has_a_source_and_its_calls_and_its_code_are_in_the_model() {
    let models = Models::open(&Programs::new().bundles().moto().await.unwrap().service_models());
    let tables: RuleTables = serde_saphyr::from_str(&FILES.concat()).unwrap();
    let mut rows: Vec<(&str, &str, Vec<&String>, Option<&String>)> = Vec::new();
    let mut heads = Vec::new();
    heads.extend(tables.coverage.iter().map(|it| (&it.head, Some(&it.error))));
    heads.extend(tables.needs.iter().map(|it| (&it.head, Some(&it.error))));
    heads.extend(tables.principals.iter().map(|it| (&it.head, Some(&it.error))));
    heads.extend(tables.scarce.iter().map(|it| (&it.head, Some(&it.error))));
    heads.extend(tables.states.iter().map(|it| (&it.head, Some(&it.error))));
    heads.extend(tables.service_roles.iter().map(|it| (&it.head, it.error.as_ref())));
    heads.extend(
        tables.made.iter().map(|it| &it.head).chain(tables.defaults.iter().map(|it| &it.head)).map(|it| (it, None)),
    );
    for (head, error) in heads {
        rows.push((&head.rule, &head.source, head.calls.iter().collect(), error.map(|it| &it.code)));
    }
    rows.extend(uses::table().in_use.values().map(|it| (&*it.rule, &*it.source, vec![&it.call], Some(&it.error.1))));
    rows.extend(tables.taken.values().map(|it| (".", "model", vec![&it.call], Some(&it.error.code))));
    rows.extend(
        uses::table().left_to_the_account.values().chain(&tables.slow).map(|call| (".", "model", vec![call], None)),
    );

    let report = regex::Regex::new(r"^([\w.-]+/[\w.-]+#\d+|https://\S+)$").unwrap();
    let mut faults = Vec::new();
    for (rule, source, calls, code) in rows {
        assert!(rule.ends_with('.') && (source.starts_with("model") || report.is_match(source)), "{rule} {source}");
        let listed: Vec<Option<Vec<String>>> = calls.iter().map(|call| listed_codes(&models, call)).collect();
        // The models of EC2 and S3 list next to no errors.
        let lists_none = ["ec2 ", "s3 "].iter().any(|service| calls[0].starts_with(service));
        let has_code = code.is_none_or(|code| lists_none || listed.iter().flatten().any(|all| all.contains(code)));
        if listed.contains(&None) || source == "model" && !has_code {
            faults.push(format!("{calls:?} {code:?}"));
        }
    }
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
fn every_row_names_types_and_kinds_that_exist() {
    let tables: RuleTables = serde_saphyr::from_str(&FILES.concat()).unwrap();
    for from in tables.needs.iter().flat_map(|row| &row.from) {
        assert!(type_table::knows(from.split('.').next().unwrap()), "{from}");
    }
    assert!(tables.made.iter().all(|row| tables.taken.contains_key(&row.makes)));
}
