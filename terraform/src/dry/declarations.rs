//! Where the user has written each resource, for a report to point at.

use std::collections::BTreeMap;
use std::path::Component;

use applyrace_reports::Declaration;

use super::AnalysedChange;
use crate::files::names::STUBS_FOLDER;
use crate::plan::{Plan, address};

/// By the address of each instance. One in a module that was downloaded has the place of the call.
pub(super) fn of(analysed: &AnalysedChange, plan: &Plan) -> BTreeMap<String, Declaration> {
    let mut all = BTreeMap::new();
    for change in plan.changes().iter().chain(plan.reads()) {
        let block = address::block(&change.address);
        let side = usize::from(analysed.trees[1].nodes.contains_key(&block));
        let tree = &analysed.trees[side];
        let Some(node) = tree.nodes.get(&block) else { continue };
        let nodes = [node].into_iter().chain(tree.calls_around(node).map(|(_, call)| call));
        let spans = nodes.filter_map(|node| node.blocks.first()?.1.as_ref());
        let is_not_the_users =
            |part: Component<'_>| part.as_os_str() == ".terraform" || part.as_os_str() == STUBS_FOLDER;
        if let Some(span) = { spans }.find(|span| !span.file.components().any(is_not_the_users)) {
            let (file, line) = (analysed.copies[side].scrub(&span.file.to_string_lossy()), *span.lines.start());
            all.insert(change.address.clone(), Declaration { file: file.into(), line, is_removed: side == 0 });
        }
    }
    all
}
