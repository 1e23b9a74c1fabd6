//! What can be told of a configuration without evaluating it: what refers to what, what each value is used as, and
//! where placeholders and edits end up.

mod constants;
mod demands;
mod dependencies;
pub(crate) mod expression;
mod flow;
mod json;
mod read;
mod tree;

pub use self::demands::{Schemas, Shapes};
pub(crate) use self::flow::{Flow, Reach, Source, Sources, Taint};
pub use self::tree::Tree;
pub(crate) use self::tree::{Argument, Kind, Node, Place, WORKSPACE};
