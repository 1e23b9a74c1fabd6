//! Changes with the real aws provider, against the emulator.

mod account;
mod confinement;
mod corrections;
mod duplicates;
mod eks;
mod eks_rules;
mod lockouts;
mod plans;
mod races;
mod refusals;
mod shortcuts;
mod types;

use crate::common::Folder;

/// A resource of the aws provider. `body` has its settings with `;` between them.
pub fn aws(address: &str, body: &str) -> String {
    let (resource_type, name) = address.split_once('.').unwrap();
    format!("resource \"aws_{resource_type}\" \"{name}\" {{\n{}\n}}\n", body.replace(';', "\n"))
}

/// `rest` stays, and each resource in `parts` that is called `it` gets another name with no `moved` block.
fn renaming(rest: &str, parts: &str) -> Folder {
    let side = |name: &str| rest.to_owned() + &parts.replace("\"it\" {", &format!("\"{name}\" {{"));
    crate::hcl::change("", &side("old"), &side("new"))
}

fn network() -> String {
    aws("vpc.main", "cidr_block = \"10.0.0.0/16\"")
        + &aws("security_group.web", "name = \"web\"; vpc_id = aws_vpc.main.id")
}
