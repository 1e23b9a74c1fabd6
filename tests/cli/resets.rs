//! Objects that the API server acts on by itself, which a reset must put back all the same.

use crate::common::Folder;
use crate::hcl::{change, named};
use crate::in_process::Judge;

fn with_each_seed(judge: &mut Judge, folder: &Folder, verdict: &str) {
    for seed in 1..=3 {
        judge.options.seed = seed;
        judge.expect(folder, verdict, &[]);
    }
}

#[test]
#[ignore = "slow: each change with several seeds"]
fn slow_an_aggregated_api_and_a_default_class_do_not_trip_the_reset() {
    let mut judge = Judge::start();
    for name in ["apiservice-409", "priority-default-swap"] {
        with_each_seed(&mut judge, &Folder::copy_of(&format!("tests/cases/{name}")), "flaky");
    }
}

#[test]
#[ignore = "slow: each change with several seeds"]
fn slow_node_ports_that_trade_places_do_not_trip_the_reset() {
    let service = |name: &str, port: u16| {
        named(
            &format!("service.{name}"),
            name,
            &format!("spec {{\ntype = \"NodePort\"\nport {{\nport = 80\nnode_port = {port}\n}}\n}}"),
        )
    };
    let folder =
        change("", &(service("a", 30001) + &service("b", 30002)), &(service("a", 30002) + &service("b", 30003)));
    with_each_seed(&mut Judge::start(), &folder, "flaky");
}

#[test]
#[ignore = "slow: a change with the real tool"]
fn slow_an_address_that_no_service_has_is_free_and_one_that_a_service_has_is_not() {
    let left_over = "apiVersion: networking.k8s.io/v1\nkind: IPAddress\nmetadata: {name: 10.43.0.77}\n\
        spec: {parentRef: {group: '', resource: services, namespace: default, name: gone}}\n";
    let service = |name: &str| {
        named(&format!("service.{name}"), name, "spec {\ncluster_ip = \"10.43.0.77\"\nport {\nport = 80\n}\n}")
    };
    let mut judge = Judge::start();
    judge.expect(&change("", &service("a"), &(service("a") + &service("b"))), "fails", &["already allocated"]);
    let (_, judgement) = judge.judge(&change(left_over, "", &service("a")));
    assert_eq!(judgement.row.verdict.to_string(), "survives", "{:?}", judgement.row);
}
