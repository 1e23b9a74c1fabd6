//! The AWS part of a plan gets the verdict of its folders.

use super::{aws, network, renaming};
use crate::common::Folder;
use crate::hcl::{case, change};
use crate::in_process::Judge;

const PLAN: [&str; 5] = ["change", "--plan", "plan.json", "--graph", "plan.dot"];

fn both_give(judge: &mut Judge, folder: &Folder, verdict: &str, words: &str) {
    assert_eq!(judge.change(folder).verdict.to_string(), verdict);
    judge.save_plan(folder);
    let ran = folder.run(&PLAN).says(words);
    assert_eq!(folder.report().rows()[0]["verdict"], verdict, "{ran}");
}

#[test]
#[ignore = "slow: three changes with the aws provider, each twice"]
fn slow_ids_references_and_tokens_carry_over_from_a_plan() {
    let mut judge = Judge::start();
    let subnet = aws("subnet.it", "vpc_id = aws_vpc.main.id; cidr_block = \"10.0.0.0/24\"");
    both_give(&mut judge, &renaming(&network(), &subnet), "flaky", "destroy aws_subnet.old");

    let table = aws("route_table.a", "vpc_id = aws_vpc.main.id")
        + &aws("route_table_association.a", "route_table_id = aws_route_table.a.id; subnet_id = aws_subnet.it.id");
    both_give(&mut judge, &change("", &network(), &(network() + &subnet + &table)), "survives", "SURVIVES");
    both_give(&mut judge, &case("token-expires-in-upgrade"), "flaky", "Unauthorized");
}
