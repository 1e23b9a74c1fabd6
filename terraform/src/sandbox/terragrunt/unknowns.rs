//! What a unit takes from elsewhere: the outputs of other units, commands, the environment and encrypted files.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::placeholder::{Maker, ValueOrigin};
use applyrace_model::shape::Shape;

use crate::analysis::expression::{Expr, Lowering, ValueUse};
use crate::hcl::{HclDocument, literal, parse_native, quoted, with_parser_stack};

/// A string for something with this name, in the native syntax.
pub(super) fn placeholder(name: &str, seed: &str) -> String {
    quoted(&Maker::new(ValueOrigin::Unknown, seed).text(name, &Shape::default()))
}

/// A placeholder that is sure to hold a token, by which it is later known to be one.
pub(super) fn token(seed: &str) -> String {
    quoted(&Maker::new(ValueOrigin::Unknown, seed).token())
}

/// What a local gets if its expression fails on a placeholder, as `jsondecode(run_cmd(…))` does.
pub(super) fn fallback(name: &str, shape: &Shape, seed: &str) -> String {
    literal(&Maker::new(ValueOrigin::Unknown, seed).value(name, shape))
}

/// What all the files of one unit use.
#[derive(Default)]
pub(super) struct Unknowns {
    /// By dependency: the outputs that are read.
    pub(super) outputs: BTreeMap<String, BTreeSet<String>>,
    /// The inputs whose values may not be the real ones.
    pub(super) inputs: BTreeSet<String>,
    /// The same for the locals, each with what is read of it.
    pub(super) locals: BTreeMap<String, Shape>,
    /// Whether such a value says which file is read.
    pub(super) picks_files: bool,
}

impl Unknowns {
    /// With `runs_commands`, what a command or the environment gives is real.
    pub(super) fn of(documents: &[&HclDocument], runs_commands: bool) -> Self {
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
        unknowns.locals = guessed.iter().map(|name| ((*name).to_owned(), Shape::default())).collect();
        for expression in all.iter().chain(&inputs).chain(locals.iter().map(|(_, value)| value)) {
            for used in expression.uses() {
                unknowns.note_members(&used);
            }
            unknowns.picks_files |= expression.walk().any(|part| match part {
                Expr::Call(name, arguments) if name.contains("file") || name.starts_with("read_") => {
                    arguments.first().is_some_and(|path| is_guessed(path, &guessed, runs_commands))
                }
                _ => false,
            });
        }
        for part in inputs.iter().flat_map(Expr::walk) {
            if let Expr::Object(entries) = part {
                let names = entries.iter().filter(|(_, value)| is_guessed(value, &guessed, runs_commands));
                unknowns.inputs.extend(names.filter_map(|(key, _)| key.as_text().map(str::to_owned)));
            }
        }
        unknowns
    }

    /// In `include.root.locals.account.id`, the local `account` must have an `id`.
    fn note_members(&mut self, used: &ValueUse<'_>) {
        let first = used.address.strip_prefix("local.");
        let names: Vec<&str> =
            first.into_iter().chain(used.members.iter().map_while(|member| member.as_text())).collect();
        for (position, name) in names.iter().enumerate() {
            if let Some(shape) = self.locals.get_mut(*name) {
                let members = names[position + 1..].iter().rev();
                shape.merge(&members.fold(Shape::default(), |inner, member| Shape::with_field(member, inner)));
            }
        }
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
