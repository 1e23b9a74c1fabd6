//! Reads a scenario's file, and those that it extends.

use std::path::{Path, PathBuf};

use crate::load::or_empty;
use crate::node::{Dialect, YamlNode, YamlShape};
use crate::source::FileSource;
use crate::{Error, FORMAT, Place, ScenarioOrigin, typed};

const MAX_EXTENDS: usize = 8;

/// Whether a file has to say its format.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Completeness {
    Whole,
    /// It has only the keys that it needs.
    Part,
}

pub(crate) fn read_one(source: &FileSource, named_at: &Place) -> Result<YamlNode, Error> {
    let mut documents = YamlNode::parse(&source.read(named_at)?, &source.place(), Dialect::Scenario)?
        .into_iter()
        .filter(|d| !d.is_null());
    match (documents.next(), documents.next()) {
        (Some(only @ YamlNode { shape: YamlShape::Map(_), .. }), None) => Ok(only),
        (_, Some(second)) => Err(second.place.error(
            "a scenario is one YAML document, and a second starts here",
            "put manifests under `setup`, as `- file: PATH` or `- yaml: |`",
        )),
        _ => Err(source.place().error("this is not a scenario", "start from `applyrace new NAME`")),
    }
}

pub(crate) fn check_format(file: &YamlNode, completeness: Completeness) -> Result<(), Error> {
    match file.get("format").map(|node| (node, node.to_value().as_u64())) {
        Some((_, Some(FORMAT))) => Ok(()),
        None if completeness == Completeness::Part => Ok(()),
        Some((node, _)) => {
            let cause = format!("format {} is not one that this release reads", node.to_value());
            Err(node.place.error(cause, format!("upgrade applyrace, or write `format: {FORMAT}`")))
        }
        None => Err(file.place.error(
            "the file has no `format`",
            format!("a scenario starts with `format: {FORMAT}`; see `applyrace new`"),
        )),
    }
}

/// Keys that start with `x-` are room for anchors.
pub(crate) fn drop_anchors(file: &mut YamlNode) {
    if let Some(top) = file.map_mut() {
        top.retain(|key, _| !key.starts_with("x-"));
    }
}

pub(crate) fn read_with_parents(
    source: &FileSource,
    named_at: &Place,
    depth: usize,
    completeness: Completeness,
) -> Result<YamlNode, Error> {
    let mut own = read_one(source, named_at)?;
    check_format(&own, completeness)?;
    drop_anchors(&mut own);
    let Some(extends) = own.take("extends") else { return Ok(own) };
    if depth == MAX_EXTENDS {
        return Err(extends.place.error(
            format!("`extends` goes in a cycle, or over {MAX_EXTENDS} files deep"),
            "extend a file that does not lead back here",
        ));
    }
    let parent_name: String = typed::read(&extends)?;
    let parent = if parent_name.contains(['.', '/']) {
        FileSource::beside(&extends.place, &parent_name)
    } else {
        ScenarioOrigin::BuiltIn(parent_name).source(&extends.place)?
    };
    let mut tree = read_with_parents(&parent, &extends.place, depth + 1, completeness)?;
    tree.take("name");
    // A variant has the strategies that it lists, each laid over its parent's of that name.
    if let Some(listed) = own.map_mut().and_then(|top| top.get_mut("strategies")).and_then(YamlNode::map_mut) {
        let mut inherited = tree.take("strategies").unwrap_or_default();
        for (name, node) in listed {
            let over = or_empty(std::mem::replace(node, inherited.take(name).unwrap_or_default()));
            lay_strategy(node, over);
        }
    }
    tree.merge(own);
    Ok(tree)
}

/// The files and folders that a file of scenario keys names, and those that its parents do. Of a path with a parameter
/// in it, the folder that is certain. A file that cannot be read names none.
pub fn files_named_by(file: &Path) -> Vec<PathBuf> {
    let (mut named, mut next) = (Vec::new(), Some(file.to_owned()));
    for _ in 0..=MAX_EXTENDS {
        let Some(source) = next.take().map(FileSource::Disk) else { break };
        let Ok(tree) = read_one(&source, &source.place()) else { break };
        let mut waiting = vec![&tree];
        while let Some(node) = waiting.pop() {
            waiting.extend(node.items().iter().chain(node.entries().map(|(_, inner)| inner)));
            for key in ["extends", "file", "folder"] {
                let Some(text) = node.get(key).and_then(YamlNode::as_str) else { continue };
                let certain = text.find("${").map_or(text, |at| &text[..text[..at].rfind('/').unwrap_or(0)]);
                if let FileSource::Disk(path) = FileSource::beside(&node.place, certain) {
                    if key == "extends" {
                        next = Some(path.clone());
                    }
                    named.push(path);
                }
            }
        }
    }
    named
}

/// Like a merge, but a `null` is kept: it is aimed at the scenario below both strategies.
fn lay_strategy(base: &mut YamlNode, over: YamlNode) {
    match (&mut base.shape, over.shape) {
        (YamlShape::Map(entries), YamlShape::Map(changes)) => {
            base.place = over.place;
            for (key, node) in changes {
                lay_strategy(entries.entry(key).or_default(), node);
            }
        }
        (_, shape) => *base = YamlNode { place: over.place, shape },
    }
}
