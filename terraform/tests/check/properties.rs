//! Random graphs, against the transitive closure and a comparison of all pairs.

use std::collections::BTreeSet;

use applyrace_terraform::Graph;
use applyrace_terraform::check::{CheckRule, Severity};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Case, change, named};

struct Drawn {
    case: Case,
    /// Whether one change waits for another.
    waits: Vec<Vec<bool>>,
    names: Vec<String>,
}

/// Each change may wait for those before it. The edges are listed in no order.
fn draw(random: &mut ChaCha8Rng, changes: Vec<Value>, density: f64) -> Drawn {
    let suffix = |entry: &Value| if entry["change"]["actions"][0] == "delete" { " (destroy)" } else { "" };
    let names: Vec<String> =
        changes.iter().map(|entry| format!("{}{}", entry["address"].as_str().unwrap(), suffix(entry))).collect();
    let mut waits = vec![vec![false; names.len()]; names.len()];
    let mut edges = Vec::new();
    for waiter in 0..names.len() {
        for awaited in 0..waiter {
            if !random.random_bool(density) {
                continue;
            }
            edges.push((waiter, awaited));
            waits[waiter] = (0..names.len()).map(|n| n == awaited || waits[waiter][n] || waits[awaited][n]).collect();
        }
    }
    edges.shuffle(random);
    let mut listed = changes;
    listed.shuffle(random);
    let case = edges.into_iter().fold(Case::new(listed), |case, (from, to)| case.waits(&names[from], &names[to]));
    Drawn { case, waits, names }
}

fn secret(number: usize, action: &str, name: usize) -> Value {
    change(&format!("kubernetes_secret.s[{number}]"), action, named("default", &format!("s{name}")))
}

#[test]
fn order_is_the_transitive_closure() {
    for seed in 0..60 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let density = random.random_range(0.02..0.2);
        let Drawn { case, waits, names } =
            draw(&mut random, (0..40).map(|n| secret(n, "create", n)).collect(), density);
        let graph = Graph::parse("graph", case.dot().as_bytes()).unwrap();
        let nodes: Vec<_> =
            names.iter().map(|name| graph.nodes().find(|&node| graph.name(node) == name).unwrap()).collect();
        let found: Vec<Vec<bool>> =
            nodes.iter().map(|&then| nodes.iter().map(|&first| graph.must_precede(first, then)).collect()).collect();
        assert!(found == waits, "seed {seed}");
    }
}

#[test]
fn findings_are_those_of_comparing_all_pairs() {
    let mut kinds_seen = BTreeSet::new();
    for seed in 0..100 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        // Each name is created at most once. A name of nothing is a grant, and those come late.
        let mut parts: Vec<(&str, Option<usize>)> = (0..12).map(|name| ("create", Some(name))).collect();
        parts.extend((0..12).map(|_| ("delete", Some(random.random_range(0..16)))));
        parts.shuffle(&mut random);
        parts.extend([("delete", None); 16]);
        let entry = |(n, &(action, name)): (usize, &(&str, Option<usize>))| match name {
            Some(name) => secret(n, action, name),
            None => change(
                &format!("aws_eks_access_entry.e[{n}]"),
                action,
                json!({ "cluster_name": "c", "principal_arn": n.to_string() }),
            ),
        };
        let density = random.random_range(0.03..0.3);
        let Drawn { case, waits, names } = draw(&mut random, parts.iter().enumerate().map(entry).collect(), density);

        let mut expected = BTreeSet::new();
        for (n, &(_, name)) in parts.iter().enumerate().filter(|(_, part)| part.0 == "delete") {
            let rule = match parts.iter().position(|&other| other == ("create", name)) {
                Some(heir) if waits[heir][n] => Some((CheckRule::HandoverGap, Severity::Warning)),
                Some(heir) if waits[n][heir] => Some((CheckRule::CreateBeforeDestroy, Severity::Error)),
                Some(_) => Some((CheckRule::DestroyRacesCreate, Severity::Error)),
                None if name.is_none() && waits[n][..24].contains(&false) => {
                    Some((CheckRule::GrantDestroyedEarly, Severity::Warning))
                }
                None => None,
            };
            kinds_seen.insert((name.is_some(), rule.map(|(rule, _)| rule.name())));
            expected.extend(rule.map(|(rule, severity)| (names[n].replace(" (destroy)", ""), rule.name(), severity)));
        }
        let findings = case.report().findings.into_iter();
        let found: BTreeSet<_> =
            findings.map(|found| (found.parties[0].address.clone(), found.rule.name(), found.severity)).collect();
        assert_eq!(found, expected, "seed {seed}");
    }
    assert_eq!(kinds_seen.len(), 6, "the draws must reach every outcome: {kinds_seen:?}");
}
