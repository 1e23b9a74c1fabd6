//! What a unit takes from elsewhere: the outputs of other units, commands, the environment and encrypted files.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::placeholder::{Maker, Origin};
use applyrace_model::shape::Shape;

use crate::analysis::expression::{Expr, Lowering};
use crate::sandbox::syntax::{Document, parse_native, quoted, with_parser_stack};

/// A string for something with this name, in the native syntax.
pub(super) fn placeholder(name: &str, seed: &str) -> String {
    quoted(&Maker::new(Origin::Unknown, seed).text(name, &Shape::default()))
}

/// A placeholder that is sure to hold a token, by which it is later known to be one.
pub(super) fn token(seed: &str) -> String {
    quoted(&Maker::new(Origin::Unknown, seed).token())
}

/// What all the files of one unit use.
#[derive(Default)]
pub(super) struct Unknowns {
    /// By dependency: the outputs that are read.
    pub(super) outputs: BTreeMap<String, BTreeSet<String>>,
    /// The inputs whose values may not be the real ones.
    pub(super) inputs: BTreeSet<String>,
}

impl Unknowns {
    /// With `runs_commands`, what a command or the environment gives is real.
    pub(super) fn of(documents: &[&Document], runs_commands: bool) -> Self {
        let texts: Vec<&str> = documents.iter().map(|document| document.text()).collect();
        with_parser_stack(|| Self::read(&texts, runs_commands)).unwrap_or_default()
    }

    fn read(texts: &[&str], runs_commands: bool) -> Self {
        let (mut lowering, mut locals, mut inputs, mut all) = (Lowering::default(), Vec::new(), Vec::new(), Vec::new());
        for body in texts.iter().filter_map(|text| parse_native(text).ok()) {
            inputs.extend(body.get_attribute("inputs").map(|attribute| lowering.lower(&attribute.value)));
            for block in body.blocks() {
                for attribute in block.body.attributes() {
                    let value = lowering.lower(&attribute.value);
                    if block.has_ident("locals") {
                        locals.push((attribute.key.as_str().to_owned(), value));
                    } else {
                        all.push(value);
                    }
                }
            }
        }
        locals.append(&mut lowering.collections);
        let mut unknowns = Self::default();
        for used in all.iter().chain(&inputs).chain(locals.iter().map(|(_, value)| value)).flat_map(Expr::uses) {
            if let (Some(name), [_, output, ..]) = (used.address.strip_prefix("dependency."), &used.members[..]) {
                unknowns.outputs.entry(name.to_owned()).or_default().extend(output.as_text().map(str::to_owned));
            }
        }
        // A local is known by its name alone, whichever file has it.
        let mut guessed = BTreeSet::new();
        while let Some((name, _)) = locals
            .iter()
            .find(|(name, value)| !guessed.contains(name.as_str()) && is_guessed(value, &guessed, runs_commands))
        {
            guessed.insert(name.as_str());
        }
        for part in inputs.iter().flat_map(Expr::walk) {
            if let Expr::Object(entries) = part {
                let names = entries.iter().filter(|(_, value)| is_guessed(value, &guessed, runs_commands));
                unknowns.inputs.extend(names.filter_map(|(key, _)| key.as_text().map(str::to_owned)));
            }
        }
        unknowns
    }
}

fn is_guessed(value: &Expr, locals: &BTreeSet<&str>, runs_commands: bool) -> bool {
    let is_a_source = |part: &Expr| match part {
        Expr::Call(name, _) if ["get_env", "run_cmd"].contains(&name.as_str()) => !runs_commands,
        Expr::Call(name, _) => name == "sops_decrypt_file" || name.starts_with("get_aws_"),
        _ => false,
    };
    value.walk().any(is_a_source)
        || value.uses().iter().any(|used| {
            let names = used.members.iter().filter_map(|member| member.as_text());
            let mut names = names.chain([used.address.trim_start_matches("local.")]);
            used.address.starts_with("dependency.") || names.any(|name| locals.contains(name))
        })
}
