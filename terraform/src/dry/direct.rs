//! What cannot be raced without a dry pass, which a scenario's twin and `--no-relay` do not have.

use applyrace_model::resource_types::{ARCHIVE_OUTPUT, CERTIFICATE, RELEASE_COMMANDS, is_a_command};

use crate::analysis::expression::Expr;
use crate::analysis::{Node, Tree};
use crate::sandbox::policy::{Refusal, enforce};
use crate::sandbox::{Error, Inputs, WorkingCopy};

const USE_THE_DRY_PASS: &str = "race it with `applyrace change`, and without --no-relay";
const ALLOW: &str = "pass --allow-exec if that may happen on this machine";

/// An error with a line for each such part of a working copy, if it has any.
pub fn refuse_what_needs_a_dry_pass(copy: &WorkingCopy, tree: &Tree, inputs: &Inputs) -> Result<(), Error> {
    let mut refusals = Vec::new();
    let mut refuse = |reason, way_out| refusals.push(Refusal { reason, way_out });
    for provider in copy.uninstalled() {
        refuse(format!("the provider {provider} is not at hand at the version that is asked for"), USE_THE_DRY_PASS);
    }
    for provisioner in copy.facts.provisioners.iter().filter(|it| !(it.is_local && inputs.allow_exec)) {
        refuse(
            format!("{} has a provisioner", provisioner.block),
            if provisioner.is_local { ALLOW } else { USE_THE_DRY_PASS },
        );
    }
    for (address, node) in &tree.nodes {
        if node.is_a_stub_module() {
            refuse(format!("{address} is not at hand"), "give it with --module");
        } else if !inputs.allow_exec && acts_on_this_machine(node) {
            refuse(format!("{address} may run a program, write a file or open a connection"), ALLOW);
        }
    }
    enforce(&copy.original(), &refusals)
}

fn acts_on_this_machine(node: &Node) -> bool {
    let Some(resource) = node.resource() else { return false };
    let is_on =
        |name: &str| node.arguments.iter().any(|it| it.path[0] == name && it.value != Expr::Literal(false.into()));
    is_a_command(&resource.type_name, resource.mode)
        || resource.type_name == ARCHIVE_OUTPUT.0
        || resource.type_name == CERTIFICATE
            && is_on("url")
            && node.arguments.iter().all(|it| it.value.uses().is_empty())
        || resource.type_name.starts_with("helm_") && RELEASE_COMMANDS.into_iter().any(is_on)
}
