//! What cannot be raced without a dry pass, which a scenario's twin and an older schedule do not have.

use std::collections::BTreeMap;
use std::fs;

use applyrace_model::resource_types::{ARCHIVE_OUTPUT, CERTIFICATE, Mode, RELEASE_COMMANDS, is_a_command};

use crate::analysis::expression::Expr;
use crate::analysis::{Argument, BlockNode, BlockTree};
use crate::error::{FolderError, unwritable};
use crate::hcl::spliced;
use crate::sandbox::condition::{self, VALUE};
use crate::sandbox::policy::{UnsafePart, enforce};
use crate::sandbox::stubs::STATE_PROVIDER;
use crate::sandbox::{Inputs, WorkingCopy, additions};

const USE_THE_DRY_PASS: &str = "race it with `applyrace change`";
const ALLOW: &str = "pass --allow-exec if that may happen on this machine";

/// An error with a line for each such part of a working copy, if it has any. Modules often have one behind a switch, so
/// the tool is left to refuse those while it plans. `tree` no longer matches the copy afterwards.
pub fn refuse_what_needs_a_dry_pass(copy: &WorkingCopy, tree: &BlockTree, inputs: &Inputs) -> Result<(), FolderError> {
    let (mut refusals, mut splices) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for provider in copy.uninstalled().filter(|provider| *provider != STATE_PROVIDER) {
        refusals.push(UnsafePart {
            reason: format!("the provider {provider} is not one that runs here, or not at that version"),
            way_out: USE_THE_DRY_PASS,
        });
    }
    for provisioner in
        copy.facts.provisioners.iter().filter(|it| it.runs_at_destroy && !(it.is_local && inputs.allow_exec))
    {
        refusals.push(UnsafePart {
            reason: format!("{} has a provisioner", provisioner.block),
            way_out: if provisioner.is_local { ALLOW } else { USE_THE_DRY_PASS },
        });
    }
    for (address, node) in tree.nodes.iter().filter(|(_, node)| !additions::has_added(node)) {
        for DryPassNeed { what, way_out, unless } in obstacles(address, node, copy, inputs) {
            let reason = format!("{address} {what}");
            match unless
                .or_else(|| without_instances(node))
                .and_then(|(argument, condition)| Some((argument.place.as_ref()?, condition)))
            {
                Some((place, condition)) => {
                    let required = condition::require_at(&place.value, &condition, &format!("{reason}; {way_out}"));
                    splices.entry(&place.file).or_default().extend(required);
                }
                None => refusals.push(UnsafePart { reason, way_out }),
            }
        }
    }
    enforce(&copy.original(), &refusals)?;
    for (file, splices) in splices {
        fs::write(file, spliced(&tree.files[file], splices)).map_err(unwritable(file))?;
    }
    Ok(())
}

/// An argument, and the condition on its value under which an obstacle is none.
type Switch<'n> = (&'n Argument, String);

struct DryPassNeed<'n> {
    what: &'static str,
    way_out: &'static str,
    unless: Option<Switch<'n>>,
}

fn switch(argument: &Argument) -> Switch<'_> {
    let condition = match argument.name() {
        "count" => format!("tonumber({VALUE}) == 0"),
        "for_each" => format!("length({VALUE}) == 0"),
        _ => format!("{VALUE} == null || try(tobool({VALUE}) == false, false)"),
    };
    (argument, condition)
}

fn without_instances(node: &BlockNode) -> Option<Switch<'_>> {
    node.resource()?;
    node.arguments.iter().find(|argument| argument.repeats_block()).map(switch)
}

fn obstacles<'n>(address: &str, node: &'n BlockNode, copy: &WorkingCopy, inputs: &Inputs) -> Vec<DryPassNeed<'n>> {
    let always = |what, way_out| DryPassNeed { what, way_out, unless: None };
    let action = address[node.prefix.len()..].strip_prefix("action.").and_then(|rest| rest.split('.').next());
    if action.is_some_and(|kind| is_a_command(kind, Mode::Data)) && !inputs.allow_exec {
        return vec![always("runs a program", ALLOW)];
    }
    let Some(resource) = node.resource() else {
        return node
            .is_a_stub_module()
            .then(|| always("is not at hand", "give it with --module"))
            .into_iter()
            .collect();
    };
    let (kind, mut found) = (resource.type_name.as_str(), Vec::new());
    let own =
        copy.facts.provisioners.iter().filter(|it| it.dir == resource.dir && address[node.prefix.len()..] == it.block);
    for provisioner in own.filter(|it| !(it.runs_at_destroy || it.is_local && inputs.allow_exec)) {
        found.push(always("has a provisioner", if provisioner.is_local { ALLOW } else { USE_THE_DRY_PASS }));
    }
    if resource.provider == STATE_PROVIDER {
        found.push(always("reads remote state", USE_THE_DRY_PASS));
    }
    if kind == CERTIFICATE && node.sets("url") && !copy.confinement().is_cut_off() {
        found.push(always("connects to its url", USE_THE_DRY_PASS));
    }
    if inputs.allow_exec {
        return found;
    }
    if is_a_command(kind, resource.mode) || kind == ARCHIVE_OUTPUT.0 {
        found.push(always("runs a program or writes a file", ALLOW));
    }
    if kind.starts_with("helm_") {
        let [post_renderer, dependency_update] = RELEASE_COMMANDS;
        let is_set = |argument: &&Argument| !matches!(&argument.value, Expr::Literal(value) if value.is_null() || *value == false);
        let setting = |name: &str| node.arguments.iter().filter(is_set).find(|argument| argument.path[0] == name);
        // A nested block is there whatever its arguments are, unless it is dynamic.
        let is_one_block = node.blocks.iter().filter(|(path, _)| *path == [post_renderer]).count() == 1;
        let unless =
            |it: &'n Argument| (it.path.len() == 1 || it.name() == "for_each" && is_one_block).then(|| switch(it));
        found.extend(setting(post_renderer).map(|it| DryPassNeed {
            what: "runs a post-renderer",
            way_out: ALLOW,
            unless: unless(it),
        }));
        if !has_its_chart_in_the_copy(node) {
            found.extend(setting(dependency_update).map(|it| DryPassNeed {
                what: "may write dependencies into a chart outside the copy",
                way_out: ALLOW,
                unless: unless(it),
            }));
        }
    }
    found
}

fn has_its_chart_in_the_copy(release: &BlockNode) -> bool {
    release.arguments.iter().filter(|argument| argument.is("chart")).any(|chart| match &chart.value {
        Expr::Template(parts) => matches!(parts.first(), Some(Expr::Call(name, _)) if name.starts_with("path.")),
        other => other.as_text().is_some_and(|path| !path.starts_with('/')),
    })
}
