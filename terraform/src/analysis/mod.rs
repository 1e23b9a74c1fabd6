//! What can be told of a configuration without evaluating it: what refers to what, what each value is used as, and
//! where placeholders and edits end up.

mod constants;
mod demands;
mod dependencies;
mod emptiness;
pub(crate) mod expression;
mod flow;
mod json;
mod read;
mod real_results;
mod tree;

pub use self::demands::{Schemas, Shapes};
pub(crate) use self::dependencies::{direct_needs, reach_from};
pub(crate) use self::emptiness::sources_of_absence;
pub(crate) use self::flow::{ExtraSources, Flow, Influence, Taint, ValueSource};
pub(crate) use self::read::read_tree;
pub(crate) use self::real_results::RealResults;
pub use self::tree::BlockTree;
pub(crate) use self::tree::{Argument, BlockKind, BlockNode, FileSpan, WORKSPACE};
